"""What DBSCAN and HDBSCAN share: how crowded each row's surroundings are, and noise."""

import numpy as np

from app.core.arrays import Floats, Ints
from app.core.cluster.base import NOISE, Clustering
from app.core.groups import renumber
from app.core.neighbors.search import nearest
from app.core.points import Points
from app.errors import InvalidRequestError, Notice, counted


def default_count(points: Points) -> int:
    """scikit-learn's 5, or fewer where that would leave no room for two clusters."""
    return min(5, max(2, len(points) // 3), len(points))


def require_rows_for(points: Points, **counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count > len(points):
            raise InvalidRequestError(
                f"`{name}` is {count:,}, but the data has {counted(len(points), 'row')}. "
                "Lower it, or leave it out.",
                at=[name],
            )


def core_distances(points: Points, min_samples: int) -> Floats:
    """Return the radius about each row that holds `min_samples` rows, itself included."""
    if min_samples == 1:
        return np.zeros(len(points))
    return nearest(points, min_samples - 1).distances[:, -1]


def library_metric(points: Points) -> str:
    """Between unit rows, Euclidean distance ranks as cosine does, and trees can search it."""
    return "euclidean" if points.metric == "cosine" else points.metric


def with_noise(labels: Ints, horizon: float, hint: str, **resolved: object) -> Clustering:
    labels, clustered = labels.astype(np.int64), labels != NOISE
    labels[clustered] = renumber(labels[clustered])[0]
    notices = [] if clustered.any() else [Notice("all_noise", f"Every row is noise. {hint}")]
    outputs = {"n_noise": int(np.count_nonzero(~clustered))}
    return Clustering(labels, outputs=outputs, resolved=resolved, notices=notices, horizon=horizon)
