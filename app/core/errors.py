"""What the core refuses or warns of, and how a message words counts and callers' values."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

from app.core.warning_codes import WarningCode

_MAX_QUOTED_CHARACTERS = 40
_MAX_LISTED_NAMES = 8

Remedy = Mapping[str, Any]
"""Fields that mend a request. `exclude` holds only what is to be added to its own."""


@dataclass(frozen=True)
class Message:
    """Its texts put the API's terms in backticks, so that a front end can give them its own."""

    cause: str
    """With a `row`, it is the rest of a sentence that begins with the row and the column."""
    advice: str = ""
    """The way out, if that is a change to the request. The page shows a button in its place."""
    _: KW_ONLY
    column: str | None = None
    row: int | None = None
    position: int | None = None
    """Of the column, if it has no name."""
    n_rows: int | None = None
    """All those with this fault."""
    remedy: Remedy | None = None

    @property
    def statement(self) -> str:
        if self.row is None:
            return self.cause
        known_as = self.position if self.column is None else self.column
        column = "" if known_as is None else f", column {quote(known_as)}"
        count = f" ({counted(self.n_rows, 'row')} in all)" if self.n_rows else ""
        return f"Row {self.row}{column} {self.cause}{count}."

    @property
    def message(self) -> str:
        return f"{self.statement} {self.advice}".rstrip()

    def details(self) -> dict[str, Any]:
        """Return the fields that go beside the whole text, where they apply."""
        cause = self.statement if self.advice else None
        fields = {"column": self.column, "row": self.row, "remedy": self.remedy, "cause": cause}
        return {name: value for name, value in fields.items() if value is not None}

    def renumbered(self, number_of: Callable[[int], int]) -> Self:
        """Return what is said of some rows as said of the table which they were taken from."""
        return self if self.row is None else replace(self, row=int(number_of(self.row)))


@dataclass(frozen=True)
class _Coded:
    code: WarningCode


@dataclass(frozen=True)
class Notice(Message, _Coded):
    """A warning that travels with a result: its code, and then the fields of a message."""


class MessageError(Exception):
    """Its message may be replaced on the way out, by those who know more of its place."""

    def __init__(self, message: Message | str) -> None:
        self.message = Message(message) if isinstance(message, str) else message

    def __str__(self) -> str:
        return self.message.message

    def __reduce__(self) -> tuple[Any, ...]:
        """A child sends its refusal to the server, and subclasses take other arguments."""
        return Exception.__new__, (type(self),), vars(self)


class CoreError(MessageError, ValueError):
    """The work cannot be done with this input."""


class ParameterError(CoreError):
    def __init__(self, message: Message | str, parameter: str, *position: str | int) -> None:
        super().__init__(message)
        self.path: list[str | int] = [parameter, *position]


class DataError(CoreError):
    """A fault in the columns: in all of them, in one row, or in one cell."""


class TooFewRowsError(CoreError):
    """The rows are sound, but the method needs more of them, or more that differ."""


@contextmanager
def renumbering(number_of: Callable[[int], int]) -> Iterator[None]:
    """Have an error in some rows name its row by the number that it has among all."""
    try:
        yield
    except MessageError as error:
        error.message = error.message.renumbered(number_of)
        raise


def quote(value: object) -> str:
    """Return a caller's value as short JSON, in which nothing can pass for a term."""
    text = json.dumps(shorten(value) if isinstance(value, str) else value, ensure_ascii=False)
    return text.replace("`", "\\u0060")


def only(names: Sequence[str]) -> str | None:
    """Return the column that a message is about, if it is about one."""
    return names[0] if len(names) == 1 else None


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
