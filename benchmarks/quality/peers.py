"""The usual ways: with scikit-learn when k is not known, and mixed tables when it is."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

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


def _numbers(frame: Any) -> Any:
    numbers = frame.select_dtypes("number")
    return numbers.loc[:, numbers.std() > 0]


def _codes(frame: Any) -> Any:
    """A gap is -1."""
    return frame.select_dtypes(exclude="number").apply(lambda column: pd.factorize(column)[0])


def _standardised(frame: Any) -> Any:
    numbers = _numbers(frame)
    return scale(numbers.fillna(numbers.median())) if numbers.size else np.empty((len(frame), 0))


def indicators(frame: Any) -> Any:
    """Return standardised numbers with their gaps filled, and an indicator for each category."""
    dummies = (pd.get_dummies(column) for _, column in _codes(frame).items())
    return np.hstack([_standardised(frame), *dummies], dtype=np.float64)


def k_prototypes(frame: Any, k: int) -> Any:
    """With only one kind of column, this is k-modes or k-means."""
    from kmodes.kmodes import KModes
    from kmodes.kprototypes import KPrototypes

    numbers, codes = _standardised(frame), _codes(frame).to_numpy()
    if not codes.size:
        return KMeans(k, n_init=10, random_state=0).fit_predict(numbers)
    if not numbers.size:
        return KModes(k, n_init=3, random_state=0).fit_predict(codes)
    both = np.hstack([numbers, codes])
    categorical = list(range(numbers.shape[1], both.shape[1]))
    return KPrototypes(k, n_init=3, random_state=0).fit_predict(both, categorical=categorical)


def stepmix(frame: Any, k: int, n_init: int) -> tuple[Any, Any]:
    """Return a latent class model, and the data in its form."""
    from stepmix.stepmix import StepMix
    from stepmix.utils import get_mixed_descriptor

    numbers, codes = _numbers(frame), _codes(frame).replace(-1, np.nan)
    parts = {
        kind + "_nan" * bool(part.isna().any(axis=None)): list(part)
        for kind, part in (("continuous", numbers), ("categorical", codes))
        if part.size
    }
    data, descriptor = get_mixed_descriptor(pd.concat([numbers, codes], axis=1), **parts)
    model = StepMix(k, measurement=descriptor, n_init=n_init, random_state=0, progress_bar=0)
    return model, data


def _latent_classes(frame: Any, k: int) -> Any:
    model, data = stepmix(frame, k, n_init=3)
    return model.fit(data).predict(data)


TOLD_K = {
    "Indicators, k-means": lambda frame, k: KMeans(k, n_init=10, random_state=0).fit_predict(
        indicators(frame)
    ),
    "k-prototypes": k_prototypes,
    "StepMix": _latent_classes,
}
