"""Samples that depend on what the rows hold, and not on their order."""

from collections.abc import Sequence

import numpy as np

from app.core.points import draw, replicas
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Ints

_ROWS_LOOKED_AT = 5_000
_CELLS_AT_ONCE = 1_000_000


def rows_to_decide_by(table: Columns, names: Sequence[str], weights: Floats | None) -> Ints:
    """Return rows that hold the same in these columns, vectors aside, however they were sorted."""
    rows = np.argsort(_hashes(table, names))
    rows = rows if weights is None else rows[replicas(weights[rows], 1)]
    return rows[draw(len(rows), _ROWS_LOOKED_AT, np.random.default_rng(0))]


def repeated(columns: Floats, weights: Floats | None) -> Floats:
    """Return each column's values as often as their weights say. The rows are not kept together."""
    if weights is None:
        return columns
    orders, width = map(np.argsort, columns.T), columns.shape[1]
    counted = (order[replicas(weights[order], width)] for order in orders)
    return np.column_stack([column[rows] for column, rows in zip(columns.T, counted, strict=True)])


def _hashes(table: Columns, names: Sequence[str]) -> Ints:
    rng, hashes = np.random.default_rng(0), np.zeros(table.n_rows, np.int64)

    def odd(count: int) -> Ints:
        return rng.integers(2**62, size=count) * 2 + 1

    for name in filter(table.texts.__contains__, names):
        hashes += table.factorized(name)[1] * odd(1)
    positions = [table.number_positions[name] for name in names if name in table.number_positions]
    factors, step = odd(len(positions)), _CELLS_AT_ONCE // (len(positions) + 1) + 1
    for start in range(0, table.n_rows, step):
        bits = table.numbers[start : start + step].take(positions, axis=1).view(np.int64)
        # A round number has only high bits, which a product would push out.
        hashes[start : start + step] += (bits ^ (bits >> 32)) @ factors
    return hashes
