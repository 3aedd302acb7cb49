"""The criteria at each k, and the k that each prefers."""

from collections.abc import Mapping

from app.core.arrays import Ints
from app.core.points import Points
from app.core.progress import Progress
from app.core.scores.silhouette import has_silhouette, mean_silhouettes

Values = Mapping[int, float | None]
"""A criterion at each k, rising. Where it is undefined, it is None."""

ALWAYS = ("elbow_ratio", "silhouette", "calinski_harabasz", "davies_bouldin")
_LESS_IS_BETTER = ("elbow_ratio", "davies_bouldin", "bic")


def elbow_ratio(inertia: Mapping[int, float], k: int) -> float | None:
    """Return how much the next cluster helps, as a share of how much the last one did."""
    if k == 1:
        return None
    gained, to_gain = abs(inertia[k - 1] - inertia[k]), abs(inertia[k] - inertia[k + 1])
    return to_gain / gained if gained > to_gain * 1e-290 else None


def silhouettes(
    points: Points,
    labels: Mapping[int, Ints],
    sample_size: int | None,
    seed: int,
    progress: Progress,
) -> dict[int, float]:
    """Return the mean silhouette at each k that has one."""
    ks = [k for k in labels if has_silhouette(labels[k])]
    if not ks:
        return {}
    means = mean_silhouettes(points, [labels[k] for k in ks], sample_size, seed, progress)
    return {k: mean for k, (mean, _) in zip(ks, means, strict=True)}


def best_k(criterion: str, values: Values) -> int | None:
    """Return the k with the best value, the smallest on a tie."""
    sign = -1 if criterion in _LESS_IS_BETTER else 1
    defined = {k: sign * value for k, value in values.items() if value is not None}
    return max(defined, key=defined.__getitem__, default=None)
