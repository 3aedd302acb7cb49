"""What a metric is. As it stands, this class measures the squared Euclidean distance."""

import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from app.core.types import Flags, Floats, Ints

DEFAULT_WINDOW = 0.1


class FeatureLayout(NamedTuple):
    """Each array has an entry for each feature."""

    columns: Ints
    """The number of the column that it comes from."""
    indicators: Flags
    weights: Floats | None
    window: float = DEFAULT_WINDOW
    """The share of the features by which a series may be shifted."""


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
    is_definite = True
    """Whether only the copies of a row are at a distance of 0 from it."""
    is_norm = False
    """Whether no distance is less than the difference in one column, which lets a tree prune."""
    needs_root = False
    """Whether the distance is the square root of what `accumulate` adds up."""
    tile: str | None = None
    """Its module and function in `kernels/`, if `accumulate` cannot say what the distance is."""
    why_undefined = "is too far from the fitted rows to measure"
    """Why a row has no distances, with `{}` where a few words may be put in."""

    # How it wants its columns prepared.
    inapplicable: tuple[str, ...] = ()
    """The options of preparing that would make it another metric."""
    scale: str | None = None
    """The scaling that is part of it."""
    ignores_gaps = False
    """Whether it takes categories and gaps as they are, in the form that `pack` gives."""
    fills_gaps = True
    """Whether a column's typical value may stand in for a gap."""
    why_no_filling = ""
    ignores_length = False
    """Whether a row and its multiples are the same."""
    is_geographic = False
    """Whether its columns are a latitude and a longitude, which wraps around."""
    is_series = False
    """Whether its columns are the steps of a series, in order."""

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

    def choose_features(self, names: Sequence[str]) -> Sequence[str]:
        """Return those of a table's columns that it takes if none are named, in its order."""
        return names

    def require_features(self, are_amounts: Mapping[str, bool]) -> None:
        """Raise `ParameterError` for columns that it cannot take."""

    def pack(self, rows: Floats, gaps: Flags | None, layout: FeatureLayout) -> Floats:
        """Return scaled features in the form that its kernel compares."""
        return rows

    def unwrapped(self, rows: Floats) -> Floats:
        """Return rows in a form whose means make sense."""
        return rows

    def wrapped(self, means: Floats, like: Floats) -> Floats:
        """Return means of `unwrapped` rows in the range of the rows that they are `like`."""
        return means

    def flattened(self, values: Floats) -> Floats:
        """Return normalized rows in as many columns as they have dimensions."""
        return values

    def denormalize(self, values: Floats) -> Floats:
        """Undo `normalize`, if it made other columns."""
        return values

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
    return pkgutil.resolve_name("app.core.metrics:BY_NAME")[name]
