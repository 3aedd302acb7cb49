"""Clusters of any shape, split where the density falls further than chance allows."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.cluster.base import Clusterer, Clustering
from app.core.errors import Message, ParameterError, TooFewRowsError, counted
from app.core.neighbors.density_estimate import FEWEST_ROWS, DensityEstimate, coarsest_scale
from app.core.neighbors.graph import kneighbors
from app.core.neighbors.sample import Sample
from app.core.parameters import (
    DensityScale,
    Neighbors,
    Seed,
)
from app.core.points import Points
from app.core.statistics import count_distinct, renumber
from app.core.types import Ints, Progress

_DEFAULT_SCALE = 16


@dataclass(frozen=True)
class Valleys(Clusterer):
    n_neighbors: DensityScale | None = None
    random_state: Seed = 0
    neighbors: Neighbors = "auto"
    """Its sample is small, so the search is always exact."""

    def memory(self, points: Points) -> int:
        return Sample.memory(points) + 3 * points.values.nbytes + 80 * len(points)

    def _check(self, points: Points) -> None:
        distinct = count_distinct(points.values, FEWEST_ROWS)
        if distinct < FEWEST_ROWS:
            cause = f"Cannot measure density from {counted(distinct, 'distinct row')}."
            advice = f"Send {FEWEST_ROWS} or more, or use method `agglomerative`."
            raise TooFewRowsError(Message(cause, advice))
        if (self.n_neighbors or 0) > (most := coarsest_scale(len(points))):
            cause = f"{counted(len(points), 'row')} show no valleys at this scale."
            advice, remedy = f"Lower `n_neighbors` to {most} or less.", {"n_neighbors": most}
            raise ParameterError(Message(cause, advice, remedy=remedy), "n_neighbors")

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        scale = self.n_neighbors or min(_DEFAULT_SCALE, coarsest_scale(len(points)))
        progress(0, "measuring density")
        sample = Sample.of(points, self.random_state)
        density = DensityEstimate.of(sample.points, [min(scale, coarsest_scale(len(sample.rows)))])
        modes = density.by_scale[0].modes() if density else np.zeros(len(sample.rows), np.int64)
        return replace(self, n_neighbors=scale, neighbors="exact").extend(
            points, sample, modes, progress
        )

    def extend(self, points: Points, sample: Sample, modes: Ints, progress: Progress) -> Clustering:
        """Give each point the mode of the nearest row in the sample."""
        progress(0.5, "labelling rows")
        nearest = kneighbors(points.subset(sample.rows), points.unique().values, 1).indices[:, 0]
        return Clustering(self, points, renumber(modes[nearest][points.distinct.inverse])[0])
