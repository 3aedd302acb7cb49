"""Spectral clustering of the graph of ten neighbors."""

from functools import partial

from sklearn.cluster import SpectralClustering
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from benchmarks.work import COVEY, SCIKIT_LEARN, Work, blobs, covey

_GRAPH = {"affinity": "nearest_neighbors", "n_neighbors": 10}


def ours(data):
    k = int(data[1].max()) + 1
    return covey(
        "cluster", data=data[0], method="spectral", n_clusters=k, scores=False, **_GRAPH
    ).labels


def theirs(solver, data):
    fit = SpectralClustering(
        data[1].max() + 1, eigen_solver=solver, random_state=0, n_jobs=-1, **_GRAPH
    )
    return fit.fit_predict(data[0])


def work(name, data, solvers):
    return Work(
        f"Spectral, {name}",
        data,
        {COVEY: ours}
        | {f"{SCIKIT_LEARN}, {solver}": partial(theirs, solver) for solver in solvers},
        lambda data, labels, _: f"ARI {adjusted_rand_score(data[1], labels):.4f} with the truth",
    )


WORKS = [
    work("20,000 x 10", lambda s: blobs(20_000 * s, 10, 8), ["arpack", "lobpcg", "amg"]),
    work(
        "two moons, 20,000 x 2",
        lambda s: make_moons(20_000 * s, noise=0.1, random_state=0),
        ["arpack", "lobpcg", "amg"],
    ),
]
