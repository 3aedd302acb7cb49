"""Clusters of any shape, parted where the density falls further than chance allows."""

from dataclasses import dataclass

from app.core.cluster.base import Clustering, Method
from app.core.groups import DistinctRows, count_distinct, renumber
from app.core.neighbors.density_estimate import FEWEST_ROWS, DensityEstimate, coarsest_scale
from app.core.neighbors.search import nearest_among
from app.core.points import Metric, Points
from app.core.progress import Progress
from app.core.sample import Sample
from app.errors import InvalidRequestError, counted

_DEFAULT_SCALE = 16


@dataclass(frozen=True)
class Valleys(Method):
    n_neighbors: int | None
    metric: Metric
    random_state: int

    def memory(self, points: Points) -> int:
        return Sample.memory(points) + 3 * points.values.nbytes + 80 * len(points)

    def check(self, points: Points) -> None:
        distinct = count_distinct(points.values, FEWEST_ROWS)
        if distinct < FEWEST_ROWS:
            raise InvalidRequestError(
                f"Cannot measure density from {counted(distinct, 'distinct row')}. "
                f"Send {FEWEST_ROWS} or more, or use method agglomerative.",
                at=["data"],
            )
        if (self.n_neighbors or 0) > (most := coarsest_scale(len(points))):
            raise InvalidRequestError(
                f"{counted(len(points), 'row')} show no valleys at this scale. "
                f"Lower `n_neighbors` to {most} or less.",
                at=["n_neighbors"],
            )

    def fit(self, points: Points, progress: Progress) -> Clustering:
        scale = self.n_neighbors or min(_DEFAULT_SCALE, coarsest_scale(len(points)))
        progress(0, "measuring density")
        sample = Sample.of(points, self.random_state)
        density = DensityEstimate.of(sample.points, [scale])
        # Where a sample of many rows holds only a few kinds, each kind is a mode.
        labels = (
            density.by_scale[0].modes()
            if density
            else DistinctRows.of(sample.points.values).inverse
        )
        progress(0.5, "labelling rows")
        distinct = DistinctRows.of(points.values)
        rows = points.values[distinct.index]
        twins = nearest_among(points.subset(sample.rows), rows, 1).rows[:, 0]
        return Clustering(
            renumber(labels[twins][distinct.inverse])[0], resolved={"n_neighbors": scale}
        )
