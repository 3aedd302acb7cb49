"""What sets each cluster apart, and which of its rows are most typical."""

import copy
from dataclasses import dataclass

import numpy as np

from app.core.statistics import group_means, observed_means, squared_errors
from app.core.types import Floats, Ints


@dataclass(frozen=True)
class Contrasts:
    means: Floats
    overall_means: Floats
    effects: Floats
    """Each cluster's mean less the overall mean, in overall standard deviations."""
    coverage: Floats
    """The share of each cluster that has a value in each column."""


def contrasts(rows: Floats, labels: Ints, weights: Floats | None = None) -> Contrasts:
    """Rows labelled -1 are in no cluster, and still count towards what is overall.

    A cell that is NaN is left out, and a cluster with no value in a column is like all the rows.
    """
    k, as_one = int(labels.max()) + 1, np.zeros(len(rows), np.int64)
    groups = np.where(labels < 0, k, labels)
    [overall] = np.nan_to_num(observed_means(rows, as_one, weights))
    offsets = rows - overall
    # In units of its extent, a column's squares neither overflow nor vanish.
    extents = np.fmax.reduce(np.abs(offsets), axis=0, initial=0)
    offsets /= np.where(extents > 0, extents, 1)
    [deviations] = np.sqrt(observed_means(np.square(offsets), as_one, weights))
    effects = observed_means(offsets, groups, weights)[:k] / np.where(deviations > 0, deviations, 1)
    means = observed_means(rows, groups, weights)[:k]
    gaps, means = np.isnan(rows), np.where(np.isnan(means), overall, means)
    coverage = group_means(1.0 - gaps, groups, weights)[:k] if gaps.any() else np.ones(means.shape)
    return Contrasts(means, overall, np.nan_to_num(effects), coverage)


def typical_rows(values: Floats, labels: Ints, count: int) -> list[Ints]:
    """Return each cluster's rows that are nearest its mean, nearest first."""
    order = np.lexsort((squared_errors(values, labels, group_means(values, labels)), labels))
    return [rows[:count] for rows in np.split(order, np.bincount(labels).cumsum()[:-1])]


def with_shapes(amounts: Contrasts, shapes: Contrasts, columns: Ints) -> Contrasts:
    """Put in these columns the contrasts of rows whose size was taken out, and is given last."""
    found, size = copy.deepcopy(amounts), shapes.overall_means[-1]
    found.means[:, columns] = shapes.means[:, :-1] * size
    found.overall_means[columns] = shapes.overall_means[:-1] * size
    found.effects[:, columns] = shapes.effects[:, :-1]
    return found
