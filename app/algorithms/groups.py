"""Rows in groups: numbering the groups, their means, and the groups of identical rows."""

from dataclasses import dataclass

import numpy as np

from app.algorithms.arrays import Floats, Ints
from app.algorithms.kernels import columns
from app.algorithms.parallel import over_rows


def renumber(labels: Ints) -> tuple[Ints, Ints]:
    """Number groups from 0 as they first appear. Also return the old number of each."""
    new_of_old, renumbered = np.full(labels.max(initial=-1) + 1, -1), np.empty_like(labels)
    n_groups = columns.number_by_appearance(labels, new_of_old, renumbered)
    return renumbered, new_of_old.argsort()[len(new_of_old) - n_groups :]


def group_means(rows: Floats, labels: Ints, near: Floats | None = None) -> Floats:
    """Return each group's mean, which is exact where its rows are identical.

    Rows are summed as offsets from a point `near` each group, by default one of its rows.
    """
    sizes = np.bincount(labels)
    if near is None:
        member = np.empty(len(sizes), np.int64)
        member[labels] = np.arange(len(labels))
        near = rows[member]
    offsets = np.zeros_like(near)
    columns.add_offsets(rows, labels, near, offsets)
    return near + offsets / sizes[:, None]


def squared_errors(rows: Floats, labels: Ints, centres: Floats) -> Floats:
    """Return each row's squared distance from its group's centre."""
    errors = np.empty(len(rows))
    over_rows(
        lambda part: columns.squared_errors(rows[part], labels[part], centres, errors[part]), rows
    )
    return errors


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
