"""Calling the core, with no server."""

import dataclasses
from contextlib import contextmanager

import numpy as np
from scipy.spatial.distance import cdist

from app.core.cluster.kmeans import KMeans
from app.core.metrics import METRICS
from app.core.parallel import use_threads
from app.core.points import Points
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import ColumnEncoder, Encoder
from app.core.preprocessing.features import Features
from app.core.scores.silhouette import mean_silhouettes
from app.core.selection.search import Search
from app.core.types import silent
from app.service import registry


def points(rows, metric="euclidean"):
    return Points.of(
        np.asarray(rows, float), METRICS[metric] if isinstance(metric, str) else metric
    )


def fit(method, rows, metric="euclidean"):
    return method.fit(points(rows, metric))


def labels_of(method, rows, metric="euclidean"):
    return fit(method, rows, metric).labels.tolist()


def features(rows, scale="none", missing="error"):
    rows = np.ascontiguousarray(rows, float)
    names = [f"x{column}" for column in range(rows.shape[1])]
    table = Columns(rows, names, names)
    return Features.of(table, Encoder([ColumnEncoder(name) for name in names]), missing, scale)


def centroids(clustering, rows):
    return clustering.centroids(features(rows))


def sizes(clustering):
    return np.bincount(clustering.labels).tolist()


def silhouette(rows, labels, metric="euclidean", sample_size=None):
    """Return the mean, and the number of rows behind it."""
    return mean_silhouettes(points(rows, metric), [np.asarray(labels)], sample_size, 0, silent)[0]


def search(rows, method=None, metric="euclidean", **options):
    return Search(method or KMeans(1), **options).run(points(rows, metric))


def notice_codes(found):
    return [notice.code for notice in found.notices]


def estimator(name, k=None, **options):
    """Return a registered method with the API's defaults, told k if it must be."""
    method = registry.METHODS[name]
    told = {"n_clusters": k} if needs_k(name) else {}
    return method.build(method.schema(method=name, **told | options))


def needs_k(name):
    method = registry.METHODS[name]
    field = method.schema.model_fields.get("n_clusters")
    return method.select_k or bool(field and field.is_required())


SIZED = [method.name for method in registry.CLUSTERERS if method.select_k]


def scipys(rows, others, metric):
    return cdist(rows, others, metric.replace("manhattan", "cityblock"))


@contextmanager
def threads(count):
    use_threads(count)
    try:
        yield
    finally:
        use_threads(1)


def digits(found):
    """Return every number in a fit, in a form that `==` compares."""
    if dataclasses.is_dataclass(found):
        parts = [getattr(found, part.name) for part in dataclasses.fields(found)]
        return [digits(part) for part in parts if not callable(part)]
    if isinstance(found, list | tuple):
        return [digits(part) for part in found]
    return found.tobytes() if isinstance(found, np.ndarray) else found
