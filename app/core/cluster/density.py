"""What DBSCAN and HDBSCAN share: their default counts, and noise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.cluster.base import Clusterer, Clustering
from app.core.cluster.predictor import NOISE, Predictor
from app.core.errors import Notice, ParameterError, counted
from app.core.points import Points
from app.core.statistics import renumber
from app.core.types import Ints


@dataclass(frozen=True)
class DensityClustering(Clustering):
    follows_density = True

    n_noise: int
    noise_radius: Callable[[], float]
    """A new row further than this from every cluster is noise. Finding it may take a search."""

    @classmethod
    def of(
        cls, method: Clusterer, points: Points, labels: Ints, radius: Callable[[], float], hint: str
    ) -> Self:
        """Take scikit-learn's labels, and what to try if every row is noise."""
        labels, clustered = labels.astype(np.int64), labels != NOISE
        labels[clustered] = renumber(labels[clustered])[0]
        notices = [] if clustered.any() else [Notice("all_noise", f"Every row is noise. {hint}")]
        return cls(method, points, labels, int((~clustered).sum()), radius, notices=notices)

    def predictor(self) -> Predictor:
        return Predictor.of_members(self.points, self.labels, self.noise_radius())


def default_count(points: Points) -> int:
    """scikit-learn's 5, or fewer where that would leave too few rows for two clusters."""
    return min(5, max(2, len(points) // 3), len(points))


def require_rows_for(points: Points, **counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count > len(points):
            raise ParameterError(
                f"`{name}` is {count:,}, but the data has {counted(len(points), 'row')}. "
                "Lower it, or leave it out.",
                name,
            )
