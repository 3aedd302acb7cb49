"""What sets each cluster apart, and which of its rows are most typical."""

from dataclasses import dataclass

import numpy as np

from app.core.statistics import group_means, squared_errors
from app.core.types import Floats, Ints


@dataclass(frozen=True)
class Contrasts:
    means: Floats
    overall_means: Floats
    effects: Floats
    """Each cluster's mean less the overall mean, in overall standard deviations."""


def contrasts(rows: Floats, labels: Ints) -> Contrasts:
    """Rows labelled -1 are in no cluster, and still count towards what is overall."""
    k = int(labels.max()) + 1
    groups = np.where(labels < 0, k, labels)
    [overall] = group_means(rows, np.zeros(len(rows), np.int64))
    offsets = rows - overall
    # In units of its extent, a column's squares neither overflow nor vanish.
    extents = np.maximum(offsets.max(axis=0), -offsets.min(axis=0))
    varies = extents > 0
    offsets /= np.where(varies, extents, 1)
    deviations = np.sqrt(np.einsum("ij,ij->j", offsets, offsets) / len(rows))
    effects = group_means(offsets, groups)[:k] / np.where(varies, deviations, 1)
    return Contrasts(group_means(rows, groups)[:k], overall, effects)


def typical_rows(values: Floats, labels: Ints, count: int) -> list[Ints]:
    """Return each cluster's rows that are nearest its mean, nearest first."""
    order = np.lexsort((squared_errors(values, labels, group_means(values, labels)), labels))
    return [rows[:count] for rows in np.split(order, np.bincount(labels).cumsum()[:-1])]
