"""Single passes over a matrix, where NumPy would make several and a copy for each."""

import math

from app.core.arrays import Floats, Ints
from app.core.kernels.compiler import FLOAT, FLOATS, FLOATS_2D, INTS, kernel

# Adding and taking away this rounds off differences whose squares would underflow, and -0.0.
_FLOOR = 2.0**-400
# A value this many times smaller than the origin would lose five digits to it.
_HARMFUL_SHIFT = 1e5


@kernel(FLOATS_2D, FLOATS, FLOATS)
def find_bounds(rows: Floats, low: Floats, high: Floats) -> None:
    """Write each column's bounds. A NaN makes its upper bound infinite."""
    low.fill(math.inf)
    high.fill(-math.inf)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            value, least, most = rows[row, column], low[column], high[column]
            low[column] = value if value < least else least
            value = value if value == value else math.inf
            high[column] = value if value > most else most


@kernel(FLOATS_2D, FLOATS_2D)
def add_powers(rows: Floats, sums: Floats) -> None:
    """Add each column's values to `sums[0]`, and their squares to `sums[1]`."""
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[0, column] += rows[row, column]
            sums[1, column] += rows[row, column] ** 2


@kernel(FLOATS_2D, FLOATS)
def find_origin(in_order: Floats, origin: Floats) -> None:
    """Write each sorted column's middle value, or 0 if taking that away would round off others."""
    for column in range(len(origin)):
        origin[column] = middle = in_order[len(in_order) // 2, column]
        for row in range(len(in_order)):
            if 0 < abs(in_order[row, column]) < abs(middle) / _HARMFUL_SHIFT:
                origin[column] = 0


@kernel(FLOATS_2D, FLOATS, FLOAT, FLOATS_2D)
def shift_and_scale(rows: Floats, origin: Floats, factor: float, result: Floats) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            result[row, column] = ((rows[row, column] - origin[column]) * factor + _FLOOR) - _FLOOR


@kernel(FLOATS_2D, INTS, FLOATS_2D, FLOATS_2D)
def add_offsets(rows: Floats, labels: Ints, anchors: Floats, sums: Floats) -> None:
    """Add to each group's sum how far its rows lie from the group's anchor."""
    for row in range(len(rows)):
        group = labels[row]
        for column in range(rows.shape[1]):
            sums[group, column] += rows[row, column] - anchors[group, column]


@kernel(FLOATS_2D, INTS, INTS, FLOATS_2D, FLOATS_2D)
def find_means(rows: Floats, labels: Ints, sizes: Ints, offsets: Floats, means: Floats) -> None:
    """Sum each group as offsets from its first row, which is exact for copies.

    `sizes` and `offsets` start as zeros.
    """
    for row in range(len(rows)):
        if sizes[labels[row]] == 0:
            for column in range(rows.shape[1]):
                means[labels[row], column] = rows[row, column]
        sizes[labels[row]] += 1
    add_offsets(rows, labels, means, offsets)
    for group in range(len(means)):
        for column in range(rows.shape[1]):
            means[group, column] += offsets[group, column] / sizes[group]


@kernel(FLOATS_2D, INTS, FLOATS_2D, FLOATS, any_order=True)
def squared_errors(rows: Floats, labels: Ints, centers: Floats, errors: Floats) -> None:
    """Write each row's squared distance from its group's center."""
    for row in range(len(rows)):
        group, total = labels[row], 0.0
        for column in range(rows.shape[1]):
            total += (rows[row, column] - centers[group, column]) ** 2
        errors[row] = total


@kernel(INTS, INTS, INTS)
def number_by_appearance(labels: Ints, new_of_old: Ints, renumbered: Ints) -> int:
    """Return the number of groups. `new_of_old` starts as -1 for every label."""
    n_groups = 0
    for row in range(len(labels)):
        if new_of_old[labels[row]] < 0:
            new_of_old[labels[row]] = n_groups
            n_groups += 1
        renumbered[row] = new_of_old[labels[row]]
    return n_groups
