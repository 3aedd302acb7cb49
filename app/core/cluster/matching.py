"""Pairing new clusters with those of an earlier fit, so that they can keep their numbers."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from app.core.cluster.predictor import NOISE, Predictor
from app.core.neighbors.graph import kneighbors_graph
from app.core.scores.agreement import Contingency
from app.core.statistics import group_means
from app.core.types import Flags, Floats, Ints

# A few stray rows do not make two clusters the same.
_LEAST_SHARE_IN_COMMON = 0.1
# Nor is a cluster an old one if far more of its rows come from elsewhere: a name would go astray.
_LEAST_SHARE_OF_THE_MAIN_SOURCE = 0.5


def match_clusters(
    previous: Predictor, rows: Floats, gaps: Flags | None, labels: Ints
) -> tuple[Ints, Ints]:
    """Return the new clusters that have a match, and the match of each.

    The earlier fit labels the rows, and clusters are paired one to one so that as many rows as
    possible keep their label.
    """
    found = previous.predict(rows, gaps)
    is_near = ~found.outliers | (found.distances <= _most_drift(previous)[found.clusters])
    known_as, clustered = np.where(is_near, found.clusters, NOISE), labels != NOISE
    return _pairs(labels[clustered], known_as[clustered], int(previous.clusters.max()) + 1)


def _most_drift(previous: Predictor) -> Floats:
    """Return how far each cluster may drift and still be itself: most of the way to the next."""
    points = previous.prototypes
    means = points.with_values(group_means(points.values, previous.clusters))
    if len(means) == 1:
        return np.array([np.inf])
    return 0.75 * kneighbors_graph(means, 1).radii * points.unit


def _pairs(labels: Ints, known_as: Ints, n_old: int) -> tuple[Ints, Ints]:
    sizes = np.bincount(labels)
    table = Contingency.of(labels[known_as >= 0], known_as[known_as >= 0])
    main_sources = np.bincount(labels[known_as < 0], minlength=len(sizes))
    np.maximum.at(main_sources, table.classes, table.counts)
    least = np.maximum(
        _LEAST_SHARE_IN_COMMON * sizes, _LEAST_SHARE_OF_THE_MAIN_SOURCE * main_sources
    )
    enough = table.counts >= least[table.classes]
    cells = table.classes[enough], table.clusters[enough]
    overlaps = sparse.csr_array((table.counts[enough] + 1.0, cells), shape=(len(sizes), n_old))
    # Each cluster may also pair with a stand-in of its own, so that all can be paired.
    options = sparse.hstack([overlaps, sparse.eye_array(len(sizes))], format="csr")
    new, old = min_weight_full_bipartite_matching(options, maximize=True)
    return new[old < n_old], old[old < n_old]
