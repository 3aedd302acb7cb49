"""The usual ways to cluster with scikit-learn when k is not known."""

from typing import Any

from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture

_K_MAX = 20


def kmeans_by_silhouette(rows: Any) -> Any:
    fits = (KMeans(k, n_init=3, random_state=0).fit_predict(rows) for k in range(2, _K_MAX + 1))
    return max(
        fits, key=lambda labels: silhouette_score(rows, labels, sample_size=3_000, random_state=0)
    )


def mixture_by_bic(rows: Any) -> Any:
    fits = (GaussianMixture(k, random_state=0).fit(rows) for k in range(1, _K_MAX + 1))
    return min(fits, key=lambda fit: fit.bic(rows)).predict(rows)


def hdbscan(rows: Any) -> Any:
    return HDBSCAN(min_cluster_size=max(5, len(rows) // 100), copy=True).fit_predict(rows)


PEERS = {
    "k-means, best silhouette": kmeans_by_silhouette,
    "Mixture, best BIC": mixture_by_bic,
    "HDBSCAN, n/100": hdbscan,
}
