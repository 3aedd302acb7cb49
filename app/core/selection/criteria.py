"""The criteria at each k, and the k that each prefers. The costly ones run only to decide."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

from app.core.cluster.mixture import MixtureClustering
from app.core.metrics import COSINE, GOWER, HAVERSINE, MANHATTAN
from app.core.neighbors.sample import MOST_COLUMNS
from app.core.points import Points, draw
from app.core.reduction.axes import classical_mds
from app.core.scores.silhouette import has_silhouette, mean_silhouettes
from app.core.scores.stability import best_overlaps, resamples
from app.core.selection.sweep import Sweep
from app.core.statistics import count_distinct
from app.core.types import Floats, Ints, Progress, part_of, silent

Values = Mapping[int, float | None]
"""A criterion at each k, rising. Where it is undefined, it is None."""

ALWAYS = ("elbow_ratio", "silhouette", "calinski_harabasz", "davies_bouldin")
_LESS_IS_BETTER = ("elbow_ratio", "davies_bouldin", "bic")
_REFITS = 10
_MOST_ROWS_REFITTED = 2_000
# Coarse clusterings of clear groups are as stable as the right one.
_AS_STABLE = 0.005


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


@dataclass(frozen=True)
class CriterionScores:
    values: Values
    best_k: int | None


def gap(sweep: Sweep, ks: range, seed: int, progress: Progress) -> CriterionScores:
    """The log inertia's distance below that of even boxes (Tibshirani, Walther and Hastie, 2001).

    The least k within two standard errors of the greatest gap wins. The original rule stops at the
    first pause in the rise, and so misses groups that lie within families.
    """
    rng, points = np.random.default_rng(seed), sweep.points
    # The boxes are of coordinates, which these two metrics do not take.
    metric = {GOWER: MANHATTAN, HAVERSINE: COSINE}.get(points.metric, points.metric)
    rows = _rows(points, draw(len(points), max(_MOST_ROWS_REFITTED, 2 * ks[-1]), rng))
    mean = rows.mean(axis=0)
    axes = np.linalg.svd(rows - mean, full_matrices=False).Vh
    along = (rows - mean) @ axes.T
    by_chance = np.empty((_REFITS, len(ks)))
    for number in range(_REFITS):
        box = rng.uniform(along.min(axis=0), along.max(axis=0), along.shape) @ axes + mean
        even = Points.of(squareform(pdist(box)) if metric.is_matrix else box, metric)
        refits = Sweep(sweep.method, even, ks[0], count_distinct(even.values, ks[-1]))
        refits.extend_to(ks[-1], part_of(progress, number / _REFITS, (number + 1) / _REFITS))
        by_chance[number] = [refits.inertia.get(k, 0) / len(box) for k in ks]

    own = np.array([sweep.inertia[k] / points.as_euclidean().unit ** 2 / len(points) for k in ks])
    with np.errstate(all="ignore"):
        gaps = np.log(by_chance).mean(axis=0) - np.log(own)
        errors = np.log(by_chance).std(axis=0) * math.sqrt(1 + 1 / _REFITS)
    values = {
        k: gap if math.isfinite(gap) else None for k, gap in zip(ks, gaps.tolist(), strict=True)
    }
    top = best_k("gap", values)
    if top is None:
        return CriterionScores(values, None)
    enough = gaps[ks.index(top)] - 2 * errors[ks.index(top)]
    return CriterionScores(values, next(k for k in ks if gaps[ks.index(k)] >= enough))


def bic(sweep: Sweep, ks: range, seed: int, progress: Progress) -> CriterionScores:
    """A mixture's own, or else that of round Gaussians of one width about the clusters' means."""
    points = sweep.points
    n = len(points)
    width = _rows(points, draw(n, _MOST_ROWS_REFITTED, np.random.default_rng(seed))).shape[1]

    def at(k: int) -> float | None:
        clustering = sweep.clusterings[k]
        if isinstance(clustering, MixtureClustering):
            return clustering.bic
        if not sweep.inertia[k]:
            return None
        sizes = np.bincount(clustering.labels)
        spread = n * width * (math.log(2 * math.pi * sweep.inertia[k]) - math.log(n * width) + 1)
        return float(spread - 2 * sizes @ np.log(sizes / n) + k * (width + 1) * math.log(n))

    values = {k: at(k) for k in ks}
    return CriterionScores(values, best_k("bic", values))


def stability(sweep: Sweep, ks: range, seed: int, progress: Progress) -> CriterionScores:
    """The clusters' mean overlap with their best matches in refits. The finest of the best wins."""
    pool = draw(
        len(sweep.points), max(_MOST_ROWS_REFITTED, 10 * ks[-1]), np.random.default_rng(seed)
    )
    overlaps: dict[int, list[float]] = {k: [] for k in ks}
    for number, kept in enumerate(resamples(len(pool), _REFITS, seed)):
        progress(number / _REFITS, "resampling")
        rows = pool[kept]
        part = sweep.points.subset(rows)
        first, most = max(ks[0], 2), count_distinct(part.values, ks[-1])
        if most < first:
            continue
        refits = Sweep(sweep.method, part, first, most)
        refits.extend_to(most, silent)
        for k in refits.clusterings:
            labels = sweep.labels(k, rows)
            # A row that is set apart every time is still no cluster.
            found = best_overlaps(labels, refits.labels(k), k) * (
                np.bincount(labels, minlength=k) > 1
            )
            overlaps[k].append(found[np.unique(labels)].mean())

    means = {k: float(np.mean(each)) for k, each in overlaps.items() if each}
    enough = max(means.values(), default=0) - _AS_STABLE
    finest = max((k for k, mean in means.items() if mean >= enough), default=None)
    return CriterionScores({k: means.get(k) for k in ks}, finest)


def _rows(points: Points, numbers: Ints) -> Floats:
    values = points.subset(numbers).as_euclidean().values
    return classical_mds(values, MOST_COLUMNS) if points.metric.is_matrix else values


COSTLY: Mapping[str, Callable[[Sweep, range, int, Progress], CriterionScores]] = {
    "gap": gap,
    "bic": bic,
    "stability": stability,
}
