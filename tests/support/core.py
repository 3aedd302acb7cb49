"""Calling the core, with no server."""

import dataclasses
from contextlib import contextmanager

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

from app.core.cluster.kmeans import KMeans
from app.core.metrics import METRICS
from app.core.parallel import use_threads
from app.core.points import Points
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.fitting import prepare
from app.core.preprocessing.options import Options
from app.core.scores.silhouette import mean_silhouettes
from app.core.selection.search import Search
from app.core.types import silent
from app.formats import inline
from app.service import registry
from app.service.inputs.options import options_of
from app.settings import Settings

_LIMITS = Settings().limits()


def points(rows, metric="euclidean"):
    if metric in ("gower", "dtw"):
        return features(rows, metric=metric).points()
    chosen = METRICS[metric] if isinstance(metric, str) else metric
    return Points.of(np.asarray(rows, float), chosen)


def suited(rows, metric):
    """Return rows that the metric takes."""
    if metric == "haversine":
        return (rows[:, [0, -1]] + 90) % 180 - 90
    return scipys(rows, rows, "euclidean") if metric == "precomputed" else rows


def fit(method, rows, metric="euclidean"):
    return method.fit(points(rows, metric))


def labels_of(method, rows, metric="euclidean"):
    return fit(method, rows, metric).labels.tolist()


def features(rows, scale=None, metric="euclidean", **options):
    rows = np.ascontiguousarray(rows, float)
    names = [f"x{column}" for column in range(rows.shape[1])]
    options = Options(scale=scale, metric=METRICS[metric], **options)
    return prepare(Columns(rows, names, names), options).features


def prepared(columns, **fields):
    """Return the preparation of a table that is given as lists by name."""
    table = inline.read(
        [*map(list, zip(*columns.values(), strict=True))], list(columns), None, _LIMITS
    )
    method = registry.METHODS[fields.setdefault("method", "auto")]
    told = {"n_clusters": 1} if needs_k(method.name) else {}
    return prepare(table, options_of(method.schema(**told | fields), table))


def report(preparation):
    table, decisions = preparation.features.table, preparation.decisions
    return [decisions.account(table, name, lambda n: table.gaps(n).sum()) for name in table.names]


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


def warped(rows, others, window):
    """Dynamic time warping of every pair, by its definition."""
    length = rows.shape[1]
    costs = np.full((length + 1, length + 1, len(rows), len(others)), np.inf)
    costs[0, 0] = 0
    for i, j in np.ndindex(length, length):
        if abs(i - j) <= round(window * length):
            before = np.min([costs[i, j], costs[i, j + 1], costs[i + 1, j]], axis=0)
            costs[i + 1, j + 1] = before + np.square(rows[:, i, None] - others[:, j])
    return np.sqrt(costs[-1, -1])


def scipys(rows, others, metric):
    """Gower's ranges are those of the others."""
    if metric == "haversine":
        return haversine_distances(np.radians(rows), np.radians(others)) * 6_371.0088
    if metric == "dtw":
        return warped(rows, others, 0.1)
    if metric == "gower":
        ranges = np.where(np.ptp(others, axis=0), np.ptp(others, axis=0), 1)
        return np.minimum(np.abs(rows[:, None] - others) / ranges, 1).mean(axis=2)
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
