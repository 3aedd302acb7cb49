"""Each method's default request beside scikit-learn's default, over rows, columns and k."""

import itertools
import time
import warnings
from collections.abc import Callable
from functools import partial

from sklearn import cluster, decomposition, mixture

from benchmarks.markdown import header, row
from benchmarks.work import blobs, covey

_COLUMNS, _KS = (4, 100), (5, 50)
# The peer, given k, and the numbers of rows.
_METHODS = {
    "kmeans": (cluster.KMeans, (300, 3_000, 30_000, 200_000)),
    "minibatch_kmeans": (cluster.MiniBatchKMeans, (3_000, 200_000)),
    "gaussian_mixture": (mixture.GaussianMixture, (1_000, 10_000)),
    "agglomerative": (cluster.AgglomerativeClustering, (300, 5_000)),
    "spectral": (partial(cluster.SpectralClustering, affinity="nearest_neighbors"), (300, 3_000)),
    "hdbscan": (lambda _: cluster.HDBSCAN(), (300, 5_000)),
    "pca": (lambda _: decomposition.PCA(2), (300, 200_000)),
}


def main() -> None:
    warnings.simplefilter("ignore")
    covey("cluster", dataset="iris", n_clusters=2)
    header("Method", "Rows", "Columns", "k", "Covey", "scikit-learn", "Covey is faster by")
    for method, (peer, sizes) in _METHODS.items():
        for n_rows, n_columns, k in itertools.product(sizes, _COLUMNS, _KS):
            rows = blobs(n_rows, n_columns, k)[0]
            # scikit-learn computes no scores.
            body = {"scores": False} | ({} if method == "hdbscan" else {"n_clusters": k})
            route, body = ("reduce", {}) if method == "pca" else ("cluster", body)
            ours = _seconds(partial(covey, route, data=rows, method=method, **body))
            theirs = _seconds(partial(peer(k).fit, rows))
            shape = map("{:,}".format, (n_rows, n_columns, k))
            row(method, *shape, f"{ours:.3g}", f"{theirs:.3g}", f"{theirs / ours:.2f}")


def _seconds(work: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 and sum(times) < 0.5:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


if __name__ == "__main__":
    main()
