"""Rows in a random order that depends on what they hold, and not on the order that they came in.

The first rows are then a sample, which stays nearly the same when a few rows come or go.
"""

from dataclasses import dataclass, replace

import numpy as np

from app.core.parallel import over_rows
from app.core.points import Points
from app.core.types import Floats, Ints

# A mean that was summed in another order differs in its last bits, which could break a tie.
_BITS_DROPPED = 20


@dataclass(frozen=True)
class Shuffled:
    order: Ints
    """The number of the row that comes at each place."""
    keys: Ints
    """A hash for each place."""
    _points: Points

    @classmethod
    def of(cls, points: Points, seed: int) -> "Shuffled":
        rows = points.raw
        if rows is None:
            rows = (points.values - points.values.min(axis=0)) * points.unit
        factors = np.random.default_rng(seed).integers(2**62, size=rows.shape[1]) * 2 + 1

        def hashes(part: slice) -> Ints:
            hashed: Ints = (_rounded(rows[part]).view(np.int64) >> _BITS_DROPPED) @ factors
            return hashed

        keys = np.concatenate(over_rows(hashes, rows))
        order = np.argsort(keys, kind="stable")
        # Copies of a row are numbered, so that a sample takes each of them by itself.
        keys = _mixed(
            _mixed(keys[order]) + np.arange(len(keys)) - keys[order].searchsorted(keys[order])
        )
        places = np.argsort(keys, kind="stable")
        return cls(order[places], keys[places], points)

    def points(self, places: slice) -> Points:
        """Return some of the rows, with the same bits whatever their order was."""
        return self._steady(self._points.subset(self.order[places]), self._points)

    def _steady(self, part: Points, whole: Points) -> Points:
        unreduced = (
            part.unreduced and whole.unreduced and self._steady(part.unreduced, whole.unreduced)
        )
        if part.metric.unit is not None or part.metric.is_matrix:
            return part
        middle = whole.values[self.order[0]]
        values, origin = np.empty_like(part.values), part.inverse_transform(middle)
        over_rows(lambda rows: _rounded(part.values[rows] - middle, values[rows]), values)
        return replace(part, values=values, origin=origin, unreduced=unreduced)

    def restored(self, by_place: Ints) -> Ints:
        by_row = np.empty_like(by_place)
        by_row[self.order] = by_place
        return by_row


def _rounded(values: Floats, out: Floats | None = None) -> Floats:
    rounded: Floats = np.add(values, 0.0, out=out)
    bits = rounded.view(np.int64)
    bits += 1 << _BITS_DROPPED - 1
    bits &= -1 << _BITS_DROPPED
    return rounded


def _mixed(keys: Ints) -> Ints:
    """The last step of SplitMix64, after which each bit depends on all."""
    mixed = keys.astype(np.uint64)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return mixed.view(np.int64)
