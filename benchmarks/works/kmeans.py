"""k-means from the first k rows, for 50 iterations or until no label changes."""

from functools import partial

import numpy as np
from sklearn import cluster

from benchmarks.work import COVEY, SCIKIT_LEARN, Work, blobs, covey

_STOP = {"max_iter": 50, "tol": 0}


def ours(k, rows):
    body = {"n_clusters": k, "init": rows[:k].tolist(), "scores": False, **_STOP}
    return covey("cluster", data=rows, **body).inertia


def our_mini_batch(k, rows):
    return covey(
        "cluster", data=rows, method="minibatch_kmeans", n_clusters=k, scores=False
    ).inertia


def scikit_learn(algorithm, k, rows):
    return cluster.KMeans(k, init=rows[:k], algorithm=algorithm, **_STOP).fit(rows).inertia_


def intelex(k, rows):
    from sklearnex.cluster import KMeans

    return KMeans(k, init=rows[:k], n_init=1, **_STOP).fit(rows).inertia_


def faiss(k, rows):
    import faiss

    singles = rows.astype(np.float32)
    fit = faiss.Kmeans(rows.shape[1], k, niter=_STOP["max_iter"], max_points_per_centroid=len(rows))
    fit.train(singles, init_centroids=singles[:k])
    return fit.assign(singles)[0].sum(dtype=np.float64)


def work(n_rows, n_columns, k, **others):
    contenders = {
        COVEY: ours,
        **others,
        f"{SCIKIT_LEARN}, lloyd": partial(scikit_learn, "lloyd"),
        f"{SCIKIT_LEARN}, elkan": partial(scikit_learn, "elkan"),
        "intelex": intelex,
        "faiss, float32": faiss,
    }
    return Work(
        f"k-means from given centres, {n_rows:,} x {n_columns}, k = {k}",
        lambda s: blobs(n_rows * s, n_columns, k)[0],
        {name: partial(run, k) for name, run in contenders.items()},
        lambda _, inertia, __: f"inertia {inertia:.9e}",
    )


WORKS = [
    work(100_000, 50, 100),
    work(1_000_000, 8, 10, **{f"{COVEY}, mini-batch": our_mini_batch}),
]
