"""Cluster tendency: whether k-means fits the rows better than it fits unimodal null data.

The null data is a Gaussian copula with the same margins, as in SigClust (Liu and others, 2008).
"""

import numpy as np
from scipy.special import ndtri

from app.core.cluster.kmeans import KMeans
from app.core.metrics import COSINE
from app.core.points import Points
from app.core.statistics import count_distinct
from app.core.types import Floats, Ints

_MOST_ROWS = 1_500
FEWEST_ROWS_TO_TELL = 20
_NULL_SAMPLES = 12
_KS = (2, 3, 4, 6, 9)
# In the nulls' deviations. It is high since they imitate the rows only roughly.
_LEAST_DEVIATIONS = 6.5
_LEAST_GAIN = 0.04


def has_tendency(points: Points, seed: int, likely_k: int = 0) -> bool:
    """Compare k-means on the rows and on null data with the same columns and correlations."""
    rng = np.random.default_rng(seed)
    rows = points.first(_MOST_ROWS).values
    if count_distinct(rows, FEWEST_ROWS_TO_TELL) < FEWEST_ROWS_TO_TELL:
        return False
    nulls = _null_samples(rows, rng)
    if np.allclose(np.linalg.norm(points.inverse_transform(rows), axis=1), 1, atol=1e-3):
        # Directions and places lie on a sphere, whose hollow would pass for a gap.
        nulls = [points.transform(COSINE.normalize(points.inverse_transform(x))) for x in nulls]
    for view in np.asarray, _standardised, _on_two_axes:
        by_chance = np.array([_log_inertias(view(null), seed, likely_k) for null in nulls])
        gains = by_chance.mean(axis=0) - _log_inertias(view(rows), seed, likely_k)
        needed = np.maximum(_LEAST_DEVIATIONS * by_chance.std(axis=0, ddof=1), _LEAST_GAIN)
        if (gains >= needed).any():
            return True
    return False


def is_uniform(points: Points, seed: int, likely_k: int) -> bool:
    """Say if k-means fares as in a uniform box. A tilted one has corners that the nulls lack."""
    rng = np.random.default_rng(seed)
    rows = points.first(_MOST_ROWS).values
    boxes = np.array(
        [_log_inertias(_uniform_sample(rows, rng), seed, likely_k) for _ in range(_NULL_SAMPLES)]
    )
    differences = np.abs(boxes.mean(axis=0) - _log_inertias(rows, seed, likely_k))
    return bool((differences <= _LEAST_GAIN + 3 * boxes.std(axis=0, ddof=1)).all())


def _standardised(rows: Floats) -> Floats:
    """One column of large values would hide what the others show."""
    deviations = rows.std(axis=0)
    return rows / np.where(deviations > 0, deviations, 1)


def _on_two_axes(rows: Floats) -> Floats:
    """So would many columns of noise."""
    centered = rows - rows.mean(axis=0)
    coordinates: Floats = centered @ np.linalg.eigh(centered.T @ centered).eigenvectors[:, -2:]
    return coordinates


def _null_samples(rows: Floats, rng: np.random.Generator) -> list[Floats]:
    """Deal out each column's own values, in the order of a Gaussian of the same correlations."""
    n = len(rows)
    scores = ndtri((_ranks(rows) + 0.5) / n)
    shape = np.linalg.qr(scores, mode="r")
    in_order = np.sort(rows, axis=0)
    nulls = []
    for _ in range(_NULL_SAMPLES):
        noise = rng.standard_normal((n, len(shape)))
        uncorrelated = np.linalg.qr(noise - noise.mean(axis=0)).Q
        nulls.append(np.take_along_axis(in_order, _ranks(uncorrelated @ shape), axis=0))
    return nulls


def _uniform_sample(rows: Floats, rng: np.random.Generator) -> Floats:
    """Return as many rows, spread evenly, with the same variance along each principal axis."""
    lengths = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)
    box = rng.random((len(rows), len(lengths)))
    box -= box.mean(axis=0)
    even: Floats = box / np.linalg.norm(box, axis=0) * lengths
    return even


def _ranks(rows: Floats) -> Ints:
    return rows.argsort(axis=0, kind="stable").argsort(axis=0)


def _log_inertias(rows: Floats, seed: int, likely_k: int) -> Floats:
    """Many small groups show only near their own number."""
    points, ks = Points.of(rows), (*_KS, likely_k) if likely_k > max(_KS) else _KS
    most = count_distinct(points.values, max(ks))
    fits = (KMeans(min(k, most), n_init=3, refine=False, random_state=seed) for k in ks)
    inertias = np.array([fit.partition(points).inertia for fit in fits])
    logs: Floats = np.log(np.maximum(inertias, 1e-300)) + 2 * np.log(points.unit)
    return logs
