"""What the core refuses or warns of, and how a message words counts and callers' values."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

_MAX_QUOTED_CHARACTERS = 40
_MAX_LISTED_NAMES = 8


class CoreError(ValueError):
    """The work cannot be done with this input."""


class ParameterError(CoreError):
    def __init__(self, message: str, parameter: str, *position: str | int) -> None:
        super().__init__(message)
        self.path: list[str | int] = [parameter, *position]


class DataError(CoreError):
    """A fault in the columns: in all of them, in one row, or in one cell."""

    def __init__(self, message: str, row: int | None = None, column: str | None = None) -> None:
        super().__init__(message)
        self.row, self.column = row, column

    def renumbered(self, number_of: Callable[[int], int]) -> "DataError":
        """Return the error of some rows as that of the table which they were taken from."""
        if self.row is None:
            return self
        row = int(number_of(self.row))
        return DataError(str(self).replace(f"Row {self.row}", f"Row {row}", 1), row, self.column)


class TooFewRowsError(CoreError):
    """The rows are sound, but the method needs more of them, or more that differ."""


@dataclass(frozen=True)
class Notice:
    """A warning that travels with a result. docs/errors.md lists the codes."""

    code: str
    message: str


def quote(value: object) -> str:
    """Return a caller's value as short JSON, fit for a message."""
    return json.dumps(shorten(value) if isinstance(value, str) else value, ensure_ascii=False)


def name_some(names: Sequence[str]) -> str:
    """Return the first few of a caller's names, and a count of the rest."""
    listed = ", ".join(quote(name) for name in names[:_MAX_LISTED_NAMES])
    rest = len(names) - _MAX_LISTED_NAMES
    return f"{listed} and {rest:,} more" if rest > 0 else listed


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def shorten(text: str) -> str:
    return text if len(text) <= _MAX_QUOTED_CHARACTERS else text[:_MAX_QUOTED_CHARACTERS] + "…"
