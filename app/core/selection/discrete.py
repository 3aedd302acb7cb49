"""Noticing clusters that only follow a discrete column, whose gaps always look like groups."""

import numpy as np

from app.core.cluster.base import Clustering
from app.core.cluster.density import DensityClustering
from app.core.dependence import MOST_COLUMNS, is_tied
from app.core.errors import Notice, name_some, only
from app.core.neighbors.density_estimate import FEWEST_ROWS
from app.core.preprocessing.features import Features
from app.core.statistics import DistinctRows, column_moments, count_distinct, group_means, renumber
from app.core.types import Ints

_ROWS_LOOKED_AT = 2_000
_FEWEST_ROWS_PER_CLUSTER = 10
# The share of a column's variance that is left within the clusters, if they follow it.
_MOST_LEFT = 0.3
_SHARE_ON_A_TIE = 0.25


def split_by_code(features: Features, labels: Ints) -> list[Notice]:
    step = len(labels) // _ROWS_LOOKED_AT + 1
    raw, labels = features.raw[::step].copy(), renumber(labels[::step].copy())[0]
    k = int(labels.max()) + 1
    if len(raw) < _FEWEST_ROWS_PER_CLUSTER * k:
        return []
    _, total = column_moments(raw - raw[0])
    _, left = column_moments(raw - group_means(raw, labels)[labels])
    encoder = features.preprocessor.encoder
    followed = np.flatnonzero(
        (left < _MOST_LEFT * total) & ~encoder.indicators & ~encoder.of_text
    ).tolist()
    discrete = [
        features.names[n]
        for n in followed
        if not encoder.owners[n].is_share and count_distinct(raw[:, n, None], k + 2) <= k + 1
    ]
    # With nothing but codes, the caller has no other split to get.
    if len(discrete) in (0, np.count_nonzero(total)):
        return []
    message = (
        f"The clusters follow the few values of {name_some(discrete)}, so they may only repeat "
        "what that says. If it is a code or a known class, leave it out."
    )
    columns = encoder.columns_of(map(features.names.index, discrete))
    return [Notice("split_by_code", message, column=only(columns), remedy={"exclude": columns})]


def misled_by_ties(fit: Clustering) -> list[Notice]:
    """A density is infinite at a tie, so a method that follows it takes each for a cluster."""
    if not fit.follows_density or fit.points.metric.is_matrix:
        return []
    points = fit.points.as_euclidean()
    step = len(points) // _ROWS_LOOKED_AT + 1
    values, labels = points.values[::step], fit.labels[::step]
    tied = [is_tied(column) and np.ptp(column) > 0 for column in values.T[:MOST_COLUMNS]]
    if len(values) < FEWEST_ROWS or not any(tied):
        return []
    # DBSCAN and HDBSCAN count the copies of a row. A mixture errs only if a component collapses.
    is_misled = isinstance(fit, DensityClustering) and 2 * len(
        DistinctRows.of(values.copy())
    ) < len(values)
    values, labels = (
        values[labels >= 0][:, np.flatnonzero(tied)].copy(),
        renumber(labels[labels >= 0])[0],
    )
    if not is_misled and labels.any():
        spreads = group_means(np.abs(values - group_means(values, labels)[labels]), labels)
        is_misled = bool(np.mean((spreads == 0).any(axis=1)) >= _SHARE_ON_A_TIE)
    if not is_misled:
        return []
    cause = (
        "Many rows are tied, as ratings and codes are, so these clusters may only follow the ties."
    )
    advice = "Use method `auto`, `kmeans` or `latent_class`, which ties do not mislead."
    return [Notice("tied_values", cause, advice)]
