"""t-SNE (van der Maaten and Hinton, 2008)."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from app.core.errors import Message, ParameterError, TooFewRowsError, counted
from app.core.estimator import require_rows
from app.core.kernels.perplexity import calibrate
from app.core.metrics import METRICS
from app.core.neighbors.graph import (
    graph_memory,
    kneighbors_graph,
    resolve,
)
from app.core.neighbors.network import Network, network_memory
from app.core.parameters import (
    Exaggeration,
    LearningRate,
    Neighbors,
    Perplexity,
    Seed,
    TsneComponents,
    TsneIterations,
)
from app.core.points import Points
from app.core.reduction.axes import leading_coordinates
from app.core.reduction.base import Embedding, Reducer
from app.core.reduction.tsne_descent import Descent
from app.core.scores.trustworthiness import trustworthiness
from app.core.statistics import count_distinct
from app.core.types import Floats, Progress, part_of

_FIRST_SPREAD = 1e-4
_EXAGGERATED_ITERATIONS = 250
_SHARE_OF_AFFINITIES = 0.2


@dataclass(frozen=True)
class TsneEmbedding(Embedding):
    kl_divergence: float
    n_iter: int
    trustworthiness: float


@dataclass(frozen=True)
class Tsne(Reducer):
    metrics = tuple(METRICS.values())

    n_components: TsneComponents = 2
    perplexity: Perplexity | None = None
    max_iter: TsneIterations = 1_000
    learning_rate: LearningRate | Literal["auto"] = "auto"
    early_exaggeration: Exaggeration = 12
    init: Literal["pca", "random"] | None = None
    neighbors: Neighbors = "auto"
    random_state: Seed = 0

    def memory(self, points: Points) -> int:
        count = _n_neighbors(self._perplexity(points))
        searching = graph_memory(self.neighbors, points, count)
        return searching + network_memory(len(points), count) * 3 // 4 + 500 * len(points)

    def _check(self, points: Points) -> None:
        require_rows(points, 3, "t-SNE")
        if self._perplexity(points) >= len(points):
            message = Message(
                f"A perplexity of {self.perplexity:g} needs more than that many rows, but the data "
                f"has {counted(len(points), 'row')}.",
                "Lower it, or leave it out.",
                remedy={"perplexity": None},
            )
            raise ParameterError(message, "perplexity")
        if self.init == "pca" and points.metric.is_matrix:
            message = Message(
                "Precomputed distances have no principal components.",
                "Remove `init`.",
                remedy={"init": None},
            )
            raise ParameterError(message, "init")
        if count_distinct(points.values, 2) < 2:
            raise TooFewRowsError(
                "All rows are the same, so there is nothing to map. Send rows that differ."
            )

    def _fit(self, points: Points, progress: Progress) -> Embedding:
        perplexity = self._perplexity(points)
        init = self.init or ("random" if points.metric.is_matrix else "pca")
        measuring = part_of(progress, 0, _SHARE_OF_AFFINITIES)
        neighbors = resolve(self.neighbors, points, _n_neighbors(perplexity))
        joint = _affinities(points, perplexity, neighbors, measuring)
        descent = Descent(joint, self._first_map(points, init))
        self._optimise(descent, len(points), part_of(progress, _SHARE_OF_AFFINITIES, 0.98))
        progress(0.98, "scoring the map")
        coordinates = descent.coordinates()
        trust = trustworthiness(points, coordinates, self.random_state)
        method = replace(self, perplexity=perplexity, init=init, neighbors=neighbors)
        return TsneEmbedding(
            method, points, coordinates, descent.divergence(), self.max_iter, trust
        )

    def _optimise(self, descent: Descent, n_rows: int, progress: Progress) -> None:
        exaggerated = min(_EXAGGERATED_ITERATIONS, self.max_iter // 3)
        for iteration in range(self.max_iter):
            progress(iteration / self.max_iter, "optimising")
            exaggeration = self.early_exaggeration if iteration < exaggerated else 1.0
            # The largest rate at which attraction does not overshoot (Belkina and others, 2019).
            stable_rate = n_rows / exaggeration / 4
            descent.step(
                stable_rate if self.learning_rate == "auto" else self.learning_rate, exaggeration
            )

    def _perplexity(self, points: Points) -> float:
        return self.perplexity or min(30.0, max(1.0, (len(points) - 1) / 3))

    def _first_map(self, points: Points, init: str) -> Floats:
        """Start small, so that the early iterations can rearrange everything."""
        rng = np.random.default_rng(self.random_state)
        layout = rng.standard_normal((len(points), self.n_components))
        if init == "pca":
            scores = leading_coordinates(points, self.n_components)
            # The noise that is left frees the dimensions that the data does not fill.
            layout *= 0.01
            layout[:, : scores.shape[1]] += scores / (scores[:, 0].std() or 1)
        return layout * _FIRST_SPREAD


def _n_neighbors(perplexity: float) -> int:
    """Beyond three times the perplexity, the weights are negligible (van der Maaten, 2014)."""
    return int(3 * perplexity + 1)


def _affinities(
    points: Points, perplexity: float, neighbors: Neighbors, progress: Progress
) -> Network:
    """Return the symmetric joint probabilities, which sum to 1."""

    def weigh(distances: Floats, weights: Floats) -> None:
        calibrate(np.square(distances), perplexity, weights)
        weights /= 2 * len(points)

    graph = kneighbors_graph(points, _n_neighbors(perplexity), part_of(progress, 0, 0.8), neighbors)
    return Network.of(graph, weigh, progress=part_of(progress, 0.8, 1))
