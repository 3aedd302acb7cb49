"""HDBSCAN and DBSCAN."""

import functools

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.work import COVEY, SCIKIT_LEARN, Work, blobs, covey

_MIN_CLUSTER_SIZE, _MIN_SAMPLES = 50, 10
# In the unit square, a million rows then have about 50 neighbors each.
_EPS = 0.004


def our_hdbscan(rows, neighbors="exact"):
    sizes = {"min_cluster_size": _MIN_CLUSTER_SIZE, "min_samples": _MIN_SAMPLES}
    body = {"method": "hdbscan", "neighbors": neighbors, "scores": False}
    return covey("cluster", data=rows, **sizes, **body).labels


def fast_hdbscan(rows):
    from fast_hdbscan import HDBSCAN

    # It does not count a row as its own neighbor.
    return HDBSCAN(min_cluster_size=_MIN_CLUSTER_SIZE, min_samples=_MIN_SAMPLES - 1).fit_predict(
        rows
    )


def our_dbscan(rows, eps=_EPS):
    return covey(
        "cluster", data=rows, method="dbscan", eps=eps, min_samples=40, scores=False
    ).labels


def scikit_learn(rows):
    from sklearn.cluster import DBSCAN

    return DBSCAN(_EPS, min_samples=40, n_jobs=-1).fit_predict(rows)


def quality(_, labels, ours):
    agreement = adjusted_rand_score(ours, labels)
    return (
        f"k = {labels.max() + 1}, {np.mean(labels < 0):.1%} noise, ARI with Covey {agreement:.3f}"
    )


def _hdbscan(n_rows, n_columns, reach):
    contenders = {COVEY: our_hdbscan, "fast_hdbscan": fast_hdbscan}
    if n_columns > 10:
        contenders["Covey, approximate"] = functools.partial(our_hdbscan, neighbors="approximate")
    return Work(
        f"HDBSCAN, {n_rows:,} x {n_columns}",
        lambda scale: blobs(n_rows * scale, n_columns, 20, reach)[0],
        contenders,
        quality,
        (1, 4),
    )


def _square(scale):
    return np.random.default_rng(0).random((1_000_000 * scale, 2))


WORKS = [
    _hdbscan(50_000, 2, 30),
    _hdbscan(30_000, 10, 5),
    _hdbscan(15_000, 50, 3),
    Work(
        "DBSCAN, 1,000,000 x 2",
        _square,
        {
            COVEY: our_dbscan,
            "Covey, `eps` 100 times as wide": functools.partial(our_dbscan, eps=100 * _EPS),
            SCIKIT_LEARN: scikit_learn,
        },
        quality,
        (),
    ),
]
