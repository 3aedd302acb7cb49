"""What DBSCAN and HDBSCAN share: their default counts, and noise."""

from dataclasses import dataclass

import numpy as np

from app.core.cluster.base import Clustering
from app.core.cluster.predictor import NOISE, Predictor
from app.core.errors import Message, Notice, ParameterError, counted
from app.core.points import Points
from app.core.statistics import renumber
from app.core.types import Ints

_USUAL = 5
_MOST_NEIGHBORS_IN_ALL = 10_000_000


@dataclass(frozen=True)
class DensityClustering(Clustering):
    follows_density = True

    n_noise: int
    noise_radius: float
    """A new row further than this from every cluster is noise."""

    def predictor(self) -> Predictor:
        return Predictor.of_members(
            self.points, self.labels, self.noise_radius, self.is_approximate
        )


def numbered(labels: Ints, hint: str) -> tuple[Ints, int, list[Notice]]:
    """Number the clusters and count the noise. `hint` is what to try if every row is noise."""
    clustered = labels != NOISE
    labels[clustered] = renumber(labels[clustered])[0]
    notices = [] if clustered.any() else [Notice("all_noise", f"Every row is noise. {hint}")]
    return labels, int((~clustered).sum()), notices


def default_count(points: Points, *, counts_copies: bool = False) -> int:
    """scikit-learn's 5, or fewer where that would leave too few rows for two clusters.

    Where most rows come several times, each would be a cluster by itself. So unless the caller
    `counts_copies`, it takes as many rows as make 5 different ones.
    """
    count = min(_USUAL, max(2, len(points) // 3), len(points))
    if counts_copies or len(points.distinct) < 3 * _USUAL:
        return count
    copies = int(np.median(points.distinct.counts))
    return max(min(count * copies, _MOST_NEIGHBORS_IN_ALL // len(points)), count)


def require_rows_for(points: Points, **counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count > len(points):
            cause = f"`{name}` is {count:,}, but the data has {counted(len(points), 'row')}."
            message = Message(f"{cause} Lower it, or leave it out.", remedy={name: None})
            raise ParameterError(message, name)
