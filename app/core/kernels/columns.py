"""Single passes over a matrix, where NumPy would make several and a copy for each."""

import math

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, reordering_kernel
from app.core.types import Floats, Floats2D, Floats3D, Ints, Ints2D

# Adding and taking away this rounds off differences whose squares would underflow, and -0.0.
_FLOOR = 2.0**-400
# A value this many times smaller than the origin would lose five digits to it.
_HARMFUL_SHIFT = 1e5
_ROWS_AT_ONCE = 32
# The multiplier of Fibonacci hashing.
_ODD = np.uint64(0x9E3779B97F4A7C15)


@kernel
def find_bounds(rows: Floats2D, low: Floats, high: Floats) -> None:
    """Write each column's bounds. A NaN makes its upper bound infinite."""
    low.fill(math.inf)
    high.fill(-math.inf)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            value, least, most = rows[row, column], low[column], high[column]
            low[column] = value if value < least else least
            value = value if value == value else math.inf
            high[column] = value if value > most else most


@kernel
def add_powers(rows: Floats2D, sums: Floats2D) -> None:
    """Add each column's values to `sums[0]`, and their squares to `sums[1]`."""
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[0, column] += rows[row, column]
            sums[1, column] += rows[row, column] ** 2


@kernel
def find_origin(in_order: Floats2D, origin: Floats) -> None:
    """Write each sorted column's middle value, or 0 if taking that away would round off others."""
    for column in range(len(origin)):
        origin[column] = middle = in_order[len(in_order) // 2, column]
        for row in range(len(in_order)):
            if 0 < abs(in_order[row, column]) < abs(middle) / _HARMFUL_SHIFT:
                origin[column] = 0


@kernel
def shift_and_scale(rows: Floats2D, origin: Floats, factor: float, result: Floats2D) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            result[row, column] = ((rows[row, column] - origin[column]) * factor + _FLOOR) - _FLOOR


@kernel
def count_tiny(rows: Floats2D) -> int:
    """Count the values that `shift_and_scale` rounds off by themselves, such as -0.0."""
    count = 0
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            value = rows[row, column]
            count += (value != (value + _FLOOR) - _FLOOR) | ((value == 0) & (1 / value < 0))
    return count


@kernel
def add_offsets(rows: Floats2D, labels: Ints, anchors: Floats2D, sums: Floats2D) -> None:
    """Add to each group's sum how far its rows lie from the group's anchor."""
    for row in range(len(rows)):
        group = labels[row]
        for column in range(rows.shape[1]):
            sums[group, column] += rows[row, column] - anchors[group, column]


@kernel
def find_means(
    rows: Floats2D, labels: Ints, sizes: Ints, offsets: Floats2D, means: Floats2D
) -> None:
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


@reordering_kernel
def squared_errors(rows: Floats2D, labels: Ints, centers: Floats2D, errors: Floats) -> None:
    """Write each row's squared distance from its group's center."""
    for row in range(len(rows)):
        group, total = labels[row], 0.0
        for column in range(rows.shape[1]):
            total += (rows[row, column] - centers[group, column]) ** 2
        errors[row] = total


@kernel
def number_by_appearance(labels: Ints, new_of_old: Ints, renumbered: Ints) -> int:
    """Return the number of groups. `new_of_old` starts as -1 for every label."""
    n_groups = 0
    for row in range(len(labels)):
        if new_of_old[labels[row]] < 0:
            new_of_old[labels[row]] = n_groups
            n_groups += 1
        renumbered[row] = new_of_old[labels[row]]
    return n_groups


@kernel
def find_first_copies(words: Ints2D, table: Ints, firsts: Ints) -> None:
    """Write the first row that equals each. `table` starts as -1, and its size is a power of 2."""
    for row in range(len(words)):
        mixed = np.uint64(0)
        for word in words[row]:
            mixed = (mixed ^ np.uint64(word)) * _ODD
            mixed ^= mixed >> np.uint64(32)
        firsts[row] = (mixed * _ODD) >> np.uint64(32)
    for row in range(len(words)):
        simd.prefetch(table, firsts[min(row + 8, len(words) - 1)] & (len(table) - 1))
        slot, column = firsts[row] & (len(table) - 1), 0
        while table[slot] >= 0 and column < words.shape[1]:
            if words[table[slot], column] == words[row, column]:
                column += 1
            else:
                slot, column = (slot + 1) & (len(table) - 1), 0
        if table[slot] < 0:
            table[slot] = row
        firsts[row] = table[slot]


@kernel
def add_moments(
    rows: Floats2D, labels: Ints, weights: Floats, anchors: Floats2D, sums: Floats3D
) -> None:
    """Add each cell's weight, and its offset from the anchor and that squared, to its group's sums.

    A NaN adds nothing.
    """
    for row in range(len(rows)):
        group, weight = labels[row], weights[row]
        for column in range(rows.shape[1]):
            offset = rows[row, column] - anchors[group, column]
            share = weight if offset == offset else 0.0
            offset = offset if offset == offset else 0.0
            sums[0, group, column] += share
            sums[1, group, column] += share * offset
            sums[2, group, column] += share * offset * offset


@kernel
def transpose_finite(columns: Floats2D, rows: Floats2D) -> None:
    """Write the columns as rows, with NaN for an infinity. A few rows at a time stay in cache."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        for column in range(len(columns)):
            for row in range(np.uint64(start), np.uint64(min(start + _ROWS_AT_ONCE, len(rows)))):
                value = columns[column, row]
                rows[row, column] = value if abs(value) < math.inf else math.nan
