"""Noticing clusters that only follow a discrete column, whose gaps always look like groups."""

import numpy as np

from app.core.errors import Notice, name_some
from app.core.preprocessing.features import Features
from app.core.statistics import column_moments, count_distinct, group_means, renumber
from app.core.types import Ints

_ROWS_LOOKED_AT = 2_000
_FEWEST_ROWS_PER_CLUSTER = 10
# The share of a column's variance that is left within the clusters, if they follow it.
_MOST_LEFT = 0.2


def split_by_code(features: Features, labels: Ints) -> list[Notice]:
    step = len(labels) // _ROWS_LOOKED_AT + 1
    raw, labels = features.raw[::step].copy(), renumber(labels[::step].copy())[0]
    k = int(labels.max()) + 1
    if len(raw) < _FEWEST_ROWS_PER_CLUSTER * k:
        return []
    _, total = column_moments(raw - raw[0])
    _, left = column_moments(raw - group_means(raw, labels)[labels])
    indicators = features.preprocessor.encoder.indicators
    followed = np.flatnonzero((left < _MOST_LEFT * total) & ~indicators).tolist()
    discrete = [features.names[n] for n in followed if count_distinct(raw[:, n, None], k + 1) <= k]
    # With nothing but codes, the caller has no other split to get.
    if len(discrete) in (0, np.count_nonzero(total)):
        return []
    message = (
        f"The clusters follow the few values of {name_some(discrete)}, so they may only repeat "
        "what that says. If it is a code or a known class, leave it out."
    )
    return [Notice("split_by_code", message)]
