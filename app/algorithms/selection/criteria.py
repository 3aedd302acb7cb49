"""The criteria at each k, and the k that each prefers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# Each criterion, with 1 if more is better and -1 if less is. The earlier wins a tied vote.
CRITERIA = {"silhouette": 1, "calinski_harabasz": 1, "davies_bouldin": -1, "elbow_ratio": -1}


@dataclass(frozen=True)
class CurvePoint:
    """A criterion that is undefined at this k is None."""

    k: int
    inertia: float
    elbow_ratio: float | None
    silhouette: float | None
    calinski_harabasz: float | None
    davies_bouldin: float | None


def elbow_ratio(inertia: Mapping[int, float], k: int) -> float | None:
    """Return how much the next cluster helps, as a share of how much the last one did."""
    if k == 1:
        return None
    gained, to_gain = abs(inertia[k - 1] - inertia[k]), abs(inertia[k] - inertia[k + 1])
    return to_gain / gained if gained > to_gain * 1e-290 else None


def votes(curve: Sequence[CurvePoint]) -> dict[str, int | None]:
    """Return each criterion's best k, the smallest on a tie."""
    return {name: _best(curve, name, sign) for name, sign in CRITERIA.items()}


def decide(ballot: Mapping[str, int | None], criterion: str) -> int | None:
    if criterion != "consensus":
        return ballot[criterion]
    tally = Counter(k for k in ballot.values() if k is not None)
    return tally.most_common(1)[0][0] if tally else None


def _best(curve: Sequence[CurvePoint], name: str, sign: int) -> int | None:
    defined = [point for point in curve if getattr(point, name) is not None]
    return max(defined, key=lambda point: sign * getattr(point, name)).k if defined else None
