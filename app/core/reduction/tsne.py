"""t-SNE (van der Maaten and Hinton, 2008)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.core.arrays import Floats
from app.core.estimator import require_rows
from app.core.groups import count_distinct
from app.core.points import Metric, Points
from app.core.progress import Progress, part_of
from app.core.reduction.axes import principal_axes
from app.core.reduction.base import Embedding, Reducer
from app.core.reduction.centered import Centered
from app.core.reduction.tsne_affinities import affinities, n_neighbors
from app.core.reduction.tsne_descent import Descent
from app.core.scores.trustworthiness import trustworthiness
from app.errors import InvalidRequestError, counted

_FIRST_SPREAD = 1e-4
_EXAGGERATED_ITERATIONS = 250
_SHARE_OF_AFFINITIES = 0.2


@dataclass(frozen=True)
class Tsne(Reducer):
    n_components: int
    perplexity: float | None
    max_iter: int
    learning_rate: float | Literal["auto"]
    early_exaggeration: float
    init: Literal["pca", "random"] | None
    metric: Metric
    random_state: int

    def memory(self, points: Points) -> int:
        neighbors = n_neighbors(len(points), self._perplexity(points))
        return 2 * points.values.nbytes + len(points) * (80 * neighbors + 1_000)

    def check(self, points: Points) -> None:
        require_rows(points, 3, "t-SNE")
        if self._perplexity(points) >= len(points):
            raise InvalidRequestError(
                f"A perplexity of {self.perplexity:g} needs more than that many rows, but the data "
                f"has {counted(len(points), 'row')}. Lower it, or leave it out.",
                at=["perplexity"],
            )
        if self.init == "pca" and points.is_matrix:
            raise InvalidRequestError(
                "Precomputed distances have no principal components. Remove `init`.", at=["init"]
            )
        if count_distinct(points.values, 2) < 2:
            raise InvalidRequestError(
                "All rows are the same, so there is nothing to map. Send rows that differ.",
                at=["data"],
            )

    def fit(self, points: Points, progress: Progress) -> Embedding:
        perplexity = self._perplexity(points)
        init = self.init or ("random" if points.is_matrix else "pca")
        measuring = part_of(progress, 0, _SHARE_OF_AFFINITIES)
        descent = Descent(affinities(points, perplexity, measuring), self._first_map(points, init))
        self._optimise(descent, len(points), part_of(progress, _SHARE_OF_AFFINITIES, 0.98))
        progress(0.98, "scoring the map")
        coordinates = descent.coordinates()
        outputs = {
            "kl_divergence": descent.divergence(),
            "n_iter": self.max_iter,
            "trustworthiness": trustworthiness(points, coordinates, self.random_state),
        }
        return Embedding(coordinates, outputs, {"perplexity": perplexity, "init": init}, notices=[])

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
            centered = Centered.of(Points.of(points.values, "euclidean").values)
            count = min(self.n_components, *points.values.shape)
            scores = centered.project(principal_axes(centered, count).directions).T
            # The noise that is left frees the dimensions that the data does not fill.
            layout *= 0.01
            layout[:, :count] += scores / scores[:, 0].std()
        return layout * _FIRST_SPREAD
