"""UMAP (McInnes, Healy and Melville, 2018), by umap-learn on our exact neighbors."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from app.core.errors import ParameterError, TooFewRowsError, counted
from app.core.metrics import METRICS
from app.core.neighbors.graph import NeighborGraph, kneighbors_graph
from app.core.parallel import n_threads
from app.core.points import Points
from app.core.reduction.base import Embedding, Reducer
from app.core.scores.trustworthiness import trustworthiness
from app.core.statistics import count_distinct
from app.core.types import Floats, Ints, Progress, Singles, part_of

_DEFAULT_NEIGHBORS = 15


@dataclass(frozen=True)
class UmapEmbedding(Embedding):
    trustworthiness: float


@dataclass(frozen=True)
class Umap(Reducer):
    metrics = tuple(METRICS.values())

    n_components: int = 2
    n_neighbors: int | None = None
    min_dist: float = 0.1
    random_state: int = 0

    def memory(self, points: Points) -> int:
        neighbors = min(self.n_neighbors or _DEFAULT_NEIGHBORS, len(points))
        per_row = 150 * neighbors + 150 * self.n_components + 1_000
        return 4 * points.values.nbytes + len(points) * per_row

    def _check(self, points: Points) -> None:
        least = self.n_components + 2
        distinct = count_distinct(points.values, max(least, (self.n_neighbors or 0) + 1))
        if distinct < least:
            raise TooFewRowsError(
                f"UMAP into {counted(self.n_components, 'dimension')} needs {least} distinct rows, "
                f"but the data has {distinct}. Send more, or use PCA."
            )
        if distinct <= (self.n_neighbors or 0):
            raise ParameterError(
                f"Cannot find {self.n_neighbors} neighbours among {distinct} distinct rows. "
                "Lower n_neighbors, or leave it out.",
                "n_neighbors",
            )

    def _fit(self, points: Points, progress: Progress) -> Embedding:
        progress(0, "loading UMAP")
        # It compiles as it loads, which the other methods should not wait for.
        import umap

        nodes = points.unique()
        n_neighbors = self.n_neighbors or min(_DEFAULT_NEIGHBORS, max(2, len(nodes) // 2))
        graph = kneighbors_graph(nodes, n_neighbors - 1, part_of(progress, 0.1, 0.3))
        progress(0.3, "optimising")
        # It warns that it could not transform new rows, which a saved model does without it.
        with warnings.catch_warnings(action="ignore"):
            coordinates: Floats = umap.UMAP(
                n_neighbors=n_neighbors,
                n_components=self.n_components,
                min_dist=self.min_dist,
                precomputed_knn=_for_umap_learn(graph),
                random_state=self.random_state,
                n_jobs=n_threads(),
            ).fit_transform(nodes.values)
        progress(0.98, "scoring the map")
        coordinates = coordinates.astype(np.float64)[points.distinct.inverse]
        trust = trustworthiness(points, coordinates, self.random_state)
        return UmapEmbedding(replace(self, n_neighbors=n_neighbors), points, coordinates, trust)


def _for_umap_learn(graph: NeighborGraph) -> tuple[Ints, Singles]:
    """It counts a row as its own first neighbor, and expects distances of about 1."""
    distances = np.minimum(graph.distances / (np.median(graph.distances) or 1), 1e6)
    return (
        np.column_stack([np.arange(len(distances)), graph.indices]),
        np.pad(distances, ((0, 0), (1, 0))).astype(np.float32),
    )
