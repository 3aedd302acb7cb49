"""Rows that lie far from all but a few others (Ramaswamy, Rastogi and Shim, 2000)."""

from dataclasses import replace

import numpy as np

from app.core.neighbors.graph import kneighbors, kneighbors_graph
from app.core.parameters import (
    Trim,
)
from app.core.points import Points, draw
from app.core.statistics import count_distinct, group_sizes
from app.core.types import Flags

_MOST_ROWS, _ROWS_LOOKED_AT_FIRST = 2_000, 200
# A group of this many rows in the sample, or of this share of it, can be a cluster.
_A_FEW, _SHARE_OF_A_FEW = 10, 0.02
# An outlier's neighbors are this many times further off than those of 95% of the rows.
_FAR, _USUAL = 2.5, 0.95


def outliers(points: Points) -> Flags:
    """The answer does not depend on a seed, so a fit that trims agrees with what is flagged."""
    rows = draw(len(points), _MOST_ROWS, np.random.default_rng(0))
    # Copies of a row would make each other's neighbors look near.
    rows = rows[points.subset(rows).distinct.index]
    if len(rows) * (1 - _USUAL) < 1:
        return np.zeros(len(points), bool)
    sample = points.subset(rows)
    count = int(np.clip(_SHARE_OF_A_FEW * len(rows), 2, _A_FEW))
    fence = _FAR * np.quantile(kneighbors_graph(sample, count).radii, _USUAL, method="lower")
    # Nearly every row has enough neighbors in a small part of the sample, which spares it the rest.
    is_far = np.ones(len(points), bool)
    for near in rows[:: max(len(rows) // _ROWS_LOOKED_AT_FIRST, 1)], rows:
        queries = points.values if is_far.all() else points.values[is_far]
        queries = np.ascontiguousarray(queries[:, near]) if points.metric.is_matrix else queries
        if len(queries):
            is_far[is_far] = kneighbors(points.subset(near), queries, count + 1).radii > fence
    # Far rows that are many, as the copies of one can be, are a cluster.
    if is_far.any():
        far = points.subset(is_far)
        sizes = group_sizes(far.distinct.inverse, far.row_weights)[far.distinct.inverse]
        is_far[is_far] = sizes <= count * points.row_weights.sum() / len(rows)
    return is_far


def trimmed(points: Points, trim: Trim, n_clusters: int) -> Points:
    """Give the outliers a weight of 0, unless too few rows would be left."""
    if trim == "none" or not (is_far := outliers(points)).any():
        return points
    rest = replace(points, weights=points.row_weights * ~is_far)
    is_enough = count_distinct(rest.with_weight().values, n_clusters) == n_clusters
    return rest if is_enough else points
