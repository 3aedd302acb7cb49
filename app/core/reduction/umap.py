"""UMAP (McInnes, Healy and Melville, 2018), by umap-learn on our exact neighbors."""

import warnings
from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats, Ints, Singles
from app.core.groups import DistinctRows, count_distinct
from app.core.neighbors.search import nearest
from app.core.parallel import n_threads
from app.core.points import Metric, Points
from app.core.progress import Progress, part_of
from app.core.reduction.base import Embedding, Reducer
from app.core.scores.trustworthiness import trustworthiness
from app.errors import InvalidRequestError, counted

_DEFAULT_NEIGHBORS = 15


@dataclass(frozen=True)
class Umap(Reducer):
    n_components: int
    n_neighbors: int | None
    min_dist: float
    metric: Metric
    random_state: int

    def memory(self, points: Points) -> int:
        neighbors = min(self.n_neighbors or _DEFAULT_NEIGHBORS, len(points))
        per_row = 150 * neighbors + 150 * self.n_components + 1_000
        return 4 * points.values.nbytes + len(points) * per_row

    def check(self, points: Points) -> None:
        least = self.n_components + 2
        distinct = count_distinct(points.values, max(least, (self.n_neighbors or 0) + 1))
        if distinct < least:
            raise InvalidRequestError(
                f"UMAP into {counted(self.n_components, 'dimension')} needs {least} distinct rows, "
                f"but the data has {distinct}. Send more, or use PCA.",
                at=["data"],
            )
        if distinct <= (self.n_neighbors or 0):
            raise InvalidRequestError(
                f"Cannot find {self.n_neighbors} neighbours among {distinct} distinct rows. "
                "Lower n_neighbors, or leave it out.",
                at=["n_neighbors"],
            )

    def fit(self, points: Points, progress: Progress) -> Embedding:
        progress(0, "loading UMAP")
        # It compiles as it loads, which the other methods should not wait for.
        import umap

        distinct = DistinctRows.of(points.values)
        nodes = points.subset(distinct.index)
        n_neighbors = self.n_neighbors or min(_DEFAULT_NEIGHBORS, max(2, len(nodes) // 2))
        neighbors = _neighbors(nodes, n_neighbors, part_of(progress, 0.1, 0.3))
        progress(0.3, "optimising")
        # It warns that it could not place new rows, which a saved model does without it.
        with warnings.catch_warnings(action="ignore"):
            coordinates: Floats = umap.UMAP(
                n_neighbors=n_neighbors,
                n_components=self.n_components,
                min_dist=self.min_dist,
                precomputed_knn=neighbors,
                random_state=self.random_state,
                n_jobs=n_threads(),
            ).fit_transform(nodes.values)
        progress(0.98, "scoring the map")
        coordinates = coordinates.astype(np.float64)[distinct.inverse]
        outputs = {"trustworthiness": trustworthiness(points, coordinates, self.random_state)}
        return Embedding(coordinates, outputs, {"n_neighbors": n_neighbors}, notices=[])


def _neighbors(nodes: Points, count: int, progress: Progress) -> tuple[Ints, Singles]:
    """UMAP counts a row as its own first neighbor, and expects distances of about 1."""
    near = nearest(nodes, count - 1, progress)
    distances = np.minimum(near.distances / (np.median(near.distances) or 1), 1e6)
    return (
        np.column_stack([np.arange(len(nodes)), near.rows]),
        np.pad(distances, ((0, 0), (1, 0))).astype(np.float32),
    )
