"""Labelling all rows from a few whose labels are known.

The known rows weigh the columns, and a logistic regression on them gives every row its odds.
Neighbors then share those, as in label spreading (Zhou and others, 2004).
"""

import numpy as np
from scipy.special import softmax

from app.core.neighbors.graph import kneighbors, kneighbors_graph
from app.core.points import Points
from app.core.statistics import group_means
from app.core.supervision.classifier import MOST_CLASSES, linear
from app.core.types import Floats, Ints, Progress

# A few rows measure a variance badly, so this share of the column's own is added to each.
_SHRINKAGE = 0.3
_NEIGHBORS, _STEPS = 10, 10
_SHARE_FROM_NEIGHBORS = 0.8


def spread_labels(points: Points, labels: Ints, progress: Progress) -> Ints:
    """A row whose label is not known has -1."""
    is_known = labels >= 0
    if is_known.all():
        return labels
    known, nodes = labels[is_known], points.unique()
    if not 0 < labels.max() < MOST_CLASSES or not points.metric.has_mean:
        found = known[kneighbors(points.subset(is_known), nodes.values, 1).indices[:, 0]]
        return np.where(is_known, labels, found[points.distinct.inverse])
    weights = _column_weights(points.values[is_known], known, nodes.values.var(axis=0))
    nodes, own = Points.of(nodes.values * weights), points.distinct.inverse[is_known]
    rule = linear(nodes.values[own], known, 1, nodes.mean_variance**0.5)
    odds = start = softmax(rule.log_joint(nodes.values), axis=1)
    graph = kneighbors_graph(nodes, min(_NEIGHBORS, len(nodes) // _NEIGHBORS + 1), progress, "auto")
    links = graph.to_sparse(np.ones(graph.indices.shape))
    links = links + links.T
    degrees = links.sum(axis=1)[:, None]
    for _ in range(_STEPS):
        odds = (
            _SHARE_FROM_NEIGHBORS * (links @ odds) / degrees + (1 - _SHARE_FROM_NEIGHBORS) * start
        )
        odds[own] = np.eye(odds.shape[1])[known]
    spread: Ints = odds.argmax(axis=1)[points.distinct.inverse]
    return spread


def _column_weights(rows: Floats, labels: Ints, variances: Floats) -> Floats:
    """Return the root of each column's variance between the labels over that within them."""
    means = group_means(rows, labels)
    within = np.square(rows - means[labels]).sum(axis=0) / max(len(rows) - len(means), 1)
    prior = _SHRINKAGE * variances + np.finfo(float).tiny
    weights: Floats = np.sqrt((means.var(axis=0, ddof=1) + prior) / (within + prior))
    return weights
