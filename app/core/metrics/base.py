"""What a metric is. As it stands, this class measures the squared Euclidean distance."""

import pkgutil
from collections.abc import Iterable
from typing import Any

import numpy as np

from app.core.types import Flags, Floats


class Metric:
    has_mean = False
    """Whether a cluster's mean is the point nearest to its rows, as k-means needs."""
    is_spherical = False
    """Whether rows lie on the unit sphere."""
    unit: float | None = None
    """If normalized rows cannot be shifted or scaled: what a distance of 1 is to the caller."""
    is_matrix = False
    """Whether the values are not coordinates, but one number for each pair of rows."""
    is_distance = True
    is_norm = False
    """Whether no distance is less than the difference in one column, which lets a tree prune."""
    needs_root = False
    """Whether the distance is the square root of what `accumulate` adds up."""
    tile: str | None = None
    """Its function in `kernels/tiles.py`, if `accumulate` cannot say what the distance is."""
    why_undefined = "is too far from the fitted rows to measure"
    """Why a row has no distances, with `{}` where a few words may be put in."""

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    def __reduce__(self) -> tuple[Any, ...]:
        """Metrics are compared by identity, so another process must get its own."""
        return _named, (self.name,)

    @staticmethod
    def accumulate(total: Any, difference: Any) -> Any:
        """Take one more column into a distance, which starts at 0.

        This is compiled for vectors, which have `+`, `-`, `*`, `/`, `abs`, `min` and `max`.
        """
        return total + difference * difference

    def finish(self, totals: Floats) -> Floats:
        """Return what `accumulate` added up as distances, in the same order."""
        return np.sqrt(totals) if self.needs_root else totals

    def validate(self, rows: Floats, columns: Iterable[str]) -> Floats:
        """Return rows that can be measured, or raise `DataError`."""
        return rows

    def undefined(self, rows: Floats) -> Flags:
        """Say which rows have no distance from any other."""
        return np.zeros(len(rows), bool)

    def normalize(self, rows: Floats) -> Floats:
        """Return each row in the form that `accumulate` compares."""
        return rows

    def unfinish(self, distance: float) -> float:
        """Return what `accumulate` adds up for rows at this distance."""
        return distance**2 if self.needs_root else distance


def _named(name: str) -> Any:
    return pkgutil.resolve_name("app.core.metrics:METRICS")[name]
