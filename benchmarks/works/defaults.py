"""k-means as a user asks for it, with nothing but the rows and k, on rows like embeddings."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn import cluster

from benchmarks.work import COVEY, SCIKIT_LEARN, Work, covey, planes


def _unit_rows(n_rows, n_columns, scale):
    rows = planes(n_rows * scale, n_columns, 200)[0]
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def _ours(k, rows):
    return np.asarray(covey("cluster", data=rows.astype(np.float64), n_clusters=k).labels)


def _faiss(k, rows):
    import faiss

    method = faiss.Kmeans(rows.shape[1], k)
    method.train(rows)
    return method.assign(rows)[1]


def _scikit_learn(k, rows):
    return cluster.KMeans(k, random_state=0).fit_predict(rows)


def _superkmeans(k, rows, **options):
    from superkmeans import SuperKMeans

    method = SuperKMeans(k, rows.shape[1], **options)
    return method.assign(rows, method.train(rows))


def _inertia(rows, labels, _):
    """About each cluster's mean, which is at its best for every contender."""
    labels, n = np.unique(labels, return_inverse=True)[1].ravel(), len(rows)
    sums = sparse.csc_array((np.ones(n), labels, np.arange(n + 1))) @ rows
    between = np.square(sums).sum(axis=1) @ (1 / np.bincount(labels))
    return f"inertia {np.square(rows).sum(dtype=float) - between:,.0f}"


def _work(n_rows, n_columns, k, **others):
    on_all = {
        "hierarchical": False,
        "iters": 25,
        "sampling_fraction": 1.0,
        "max_points_per_cluster": n_rows,
    }
    contenders = {
        COVEY: _ours,
        "SuperKMeans, all rows, 25 iterations": partial(_superkmeans, **on_all),
        "SuperKMeans, default": _superkmeans,
    } | others
    return Work(
        f"Default k-means, {n_rows:,} x {n_columns}, k = {k:,}",
        partial(_unit_rows, n_rows, n_columns),
        {name: partial(run, k) for name, run in contenders.items()},
        _inertia,
        scales=(1, 3),
        warm_up_rows=5 * k,
    )


WORKS = [
    _work(100_000, 50, 100, faiss=_faiss, **{SCIKIT_LEARN: _scikit_learn}),
    _work(100_000, 384, 100, faiss=_faiss, **{SCIKIT_LEARN: _scikit_learn}),
    _work(100_000, 384, 1_000, faiss=_faiss),
    _work(1_000_000, 128, 4_096),
]
