"""Rows in groups: numbering the groups, their means, and the groups of identical rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from app.algorithms.arrays import Floats, Ints


def renumber(labels: Ints) -> tuple[Ints, Ints]:
    """Number groups from 0 as they first appear. Also return the old number of each."""
    first_row = np.full(labels.max(initial=-1) + 1, len(labels))
    np.minimum.at(first_row, labels, np.arange(len(labels)))
    old = np.argsort(first_row)[: np.count_nonzero(first_row < len(labels))]
    new = np.empty(len(first_row), np.int64)
    new[old] = np.arange(len(old))
    return new[labels], old


def membership(labels: Ints) -> sparse.csr_array:
    """Return the matrix with a row for each row, and a 1 in the column of its group."""
    n_rows = len(labels)
    return sparse.csr_array((np.ones(n_rows), labels, np.arange(n_rows + 1)))


def group_means(rows: Floats, labels: Ints) -> Floats:
    """Return each group's mean, which is exact where its rows are identical."""
    member = np.empty(labels.max() + 1, np.int64)
    member[labels] = np.arange(len(labels))
    offsets = membership(labels).T @ (rows - rows[member][labels])
    means: Floats = rows[member] + offsets / np.bincount(labels)[:, None]
    return means


@dataclass(frozen=True)
class DistinctRows:
    first: Ints
    """The first row of each kind, in rising order."""
    kind: Ints
    """Each row's position in `first`."""

    @classmethod
    def of(cls, rows: Floats) -> "DistinctRows":
        # Adding zero turns -0.0, whose bytes differ, into 0.0.
        as_bytes = np.add(rows, 0.0, order="C").view(f"V{rows.itemsize * rows.shape[1]}").ravel()
        _, first, kind = np.unique(as_bytes, return_index=True, return_inverse=True)
        kind, old = renumber(kind)
        return cls(first[old], kind)

    def __len__(self) -> int:
        return len(self.first)


def count_distinct(rows: Floats, enough: int) -> int:
    """Count the distinct rows, stopping at `enough`. Usually the first few rows settle it."""
    looked_at = 2 * enough
    while (found := len(DistinctRows.of(rows[:looked_at]))) < enough and looked_at < len(rows):
        looked_at *= 8
    return min(found, enough)
