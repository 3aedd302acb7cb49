"""The metrics, each a class in the module of its name.

This package needs only NumPy, so that a process that does no arithmetic can list the metrics.
"""

import pkgutil
from collections.abc import Mapping

from app.core.metrics.base import Metric
from app.core.metrics.precomputed import Adjacency, Similarity

METRICS: Mapping[str, Metric] = {
    name: pkgutil.resolve_name(f"{__name__}.{name}:{name.title()}")()
    for name in (
        "euclidean",
        "manhattan",
        "cosine",
        "precomputed",
        "chebyshev",
        "gower",
        "haversine",
        "dtw",
    )
}
WITH_MEAN = tuple(metric for metric in METRICS.values() if metric.has_mean)

EUCLIDEAN, COSINE, PRECOMPUTED = METRICS["euclidean"], METRICS["cosine"], METRICS["precomputed"]
MANHATTAN, GOWER, HAVERSINE = METRICS["manhattan"], METRICS["gower"], METRICS["haversine"]
DTW = METRICS["dtw"]
ADJACENCY, SIMILARITY = Adjacency(), Similarity()
BY_NAME = {**METRICS, ADJACENCY.name: ADJACENCY, SIMILARITY.name: SIMILARITY}
