"""Ties, which look like gaps between groups and are no evidence of any."""

import math

import numpy as np

from app.core.dependence import MOST_COLUMNS, binned, is_dependent, is_tied
from app.core.points import Points
from app.core.types import Flags, Floats, Ints

_OFTEN_AT_A_LIMIT = 0.25
_ROWS_LOOKED_AT = 1_000


def _variables(points: Points) -> Ints:
    """Number the columns so that a category's indicators share a number."""
    own = -1 - np.arange(points.n_columns)
    merged = (
        own
        if points.categories is None
        else np.where(points.categories < 0, own, points.categories)
    )
    return np.cumsum(np.diff(merged, prepend=merged[0]) != 0)


def has_ties(points: Points) -> bool:
    """Say if there are gaps or categories, or among not too many columns a discrete one."""
    if points.gaps is not None or points.categories is not None:
        return True
    rows = points.values[:: len(points) // _ROWS_LOOKED_AT + 1]
    return points.n_columns <= MOST_COLUMNS and any(is_tied(c) and np.ptp(c) > 0 for c in rows.T)


class Ties:
    """Which columns of some points are discrete, and which of those go with another column."""

    def __init__(self, points: Points) -> None:
        self._values = values = points.values
        numbers, low, high = _variables(points), values.min(axis=0), values.max(axis=0)
        self._is_indicator = np.bincount(numbers)[numbers] > 1
        self.is_evidence: Flags = low < high
        """A discrete column that goes with no other cannot show groups."""
        self.is_discrete: Flags = self._is_indicator | [is_tied(column) for column in values.T]
        self.is_discrete &= self.is_evidence
        self.has_related_categories = False
        if not self.is_discrete.any():
            return
        tested = range(min(numbers[-1] + 1, MOST_COLUMNS))
        passes = is_dependent([self._codes(points, numbers == number) for number in tested])
        is_related = np.isin(numbers, np.flatnonzero(passes))
        self.is_evidence &= ~self.is_discrete | is_related | (numbers >= MOST_COLUMNS)
        # An amount that is often at its limit says whether as well as how much.
        at_a_limit = np.maximum((values == low).mean(axis=0), (values == high).mean(axis=0))
        is_category = self._is_indicator | (at_a_limit >= _OFTEN_AT_A_LIMIT)
        self.has_related_categories = bool((is_category & is_related).any())

    @staticmethod
    def _codes(points: Points, columns: Flags) -> Ints:
        block = points.values[:, columns]
        is_gap = False if points.gaps is None else points.gaps[:, columns][:, 0]
        if block.shape[1] == 1:
            return binned(np.where(is_gap, np.nan, block[:, 0]))
        return np.where(is_gap, -1, (block - block.min(axis=0)).argmax(axis=1))

    def spread(self, rng: np.random.Generator) -> Floats:
        """Return the columns that are evidence, with their ties spread until they show no gap."""
        columns = []
        for number in np.flatnonzero(self.is_evidence):
            column, noise = self._values[:, number], rng.uniform(-0.5, 0.5, len(self._values))
            if self._is_indicator[number]:
                # Two values of a category differ in two indicators.
                columns.append(column + math.sqrt(2) * np.ptp(column) * noise)
            elif self.is_discrete[number]:
                ranks = np.lexsort([noise, column]).argsort()
                columns.append(ranks * (column.std() / ranks.std()))
            else:
                columns.append(_unrounded(column, noise))
        return np.column_stack(columns) if columns else np.zeros((len(self._values), 1))


def _unrounded(column: Floats, noise: Floats) -> Floats:
    """Spread each repeated value halfway to its neighbors, but not far into a true gap."""
    values, inverse, counts = np.unique(column, return_inverse=True, return_counts=True)
    gaps = np.pad(np.diff(values), 1, mode="edge")
    below, above = np.minimum(gaps[:-1], 2 * gaps[1:]), np.minimum(gaps[1:], 2 * gaps[:-1])
    offsets = (above - below)[inverse] / 4 + noise * (above + below)[inverse] / 2
    spread: Floats = column + offsets * (counts > 1)[inverse]
    return spread


def without_repeats(points: Points) -> Flags:
    """Flag each row's first copy, or all rows if they are coarse enough to repeat by chance."""
    values, first = points.values, points.distinct.index
    if n_repeats := len(values) - len(first):
        counts = (np.unique(each, return_counts=True)[1] for each in values.T if not is_tied(each))
        odds_of_a_match = math.prod(float(each @ each) / len(values) ** 2 for each in counts)
        if odds_of_a_match * len(values) ** 2 < n_repeats:
            return np.isin(np.arange(len(values)), first)
    return np.ones(len(values), bool)
