"""Named columns of numbers, of text or of vectors, and which of them are the features."""

import difflib
import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from app.core.errors import DataError, Notice, ParameterError, name_some, quote
from app.core.types import Floats

Text = str | bool | None


@dataclass(frozen=True)
class Columns:
    numbers: Floats
    """The numeric columns side by side. A gap is NaN."""
    number_names: Sequence[str]
    names: Sequence[str]
    """All the columns, in the caller's order."""
    _: KW_ONLY
    texts: Mapping[str, Sequence[Text]] = field(default_factory=dict)
    vectors: Mapping[str, Floats] = field(default_factory=dict)
    """Columns whose cells are lists of one length, each as a matrix. A gap is a row of NaN."""
    spellings: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """Numeric columns as they were written, where a float loses leading zeros or last digits."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """Numeric columns that have a cell which is no number, each with the refusal of its use."""

    @property
    def n_rows(self) -> int:
        return len(self.numbers)

    @functools.cached_property
    def number_positions(self) -> Mapping[str, int]:
        return {name: position for position, name in enumerate(self.number_names)}

    def as_text(self, name: str) -> list[str | None]:
        """Return a column of text or numbers as JSON would write it, with None for a gap."""
        if name in self.texts:
            return [str(c).lower() if isinstance(c, bool) else c for c in self.texts[name]]
        if name in self.spellings:
            return list(self.spellings[name])
        numbers = self.numbers[:, self.number_positions[name]].tolist()
        return [None if x != x else number_as_text(x) for x in numbers]

    def require(self, name: str | int, parameter: str, *position: int) -> str:
        """Return the name of the column that a parameter asks for."""
        if str(name) in self.names:
            return str(name)
        close = difflib.get_close_matches(str(name)[:100], self.names[:1_000], n=1)
        hint = (
            f"Did you mean {quote(close[0])}?" if close else f"There are {name_some(self.names)}."
        )
        raise ParameterError(f"There is no column {quote(name)}. {hint}", parameter, *position)


def number_as_text(number: float) -> str:
    return repr(number).removesuffix(".0")


def select(
    table: Columns,
    features: Sequence[str | int] | None,
    exclude: Sequence[str | int] | None,
    reserved: Collection[str | None],
) -> tuple[list[str], list[Notice]]:
    """Return the columns to use: those named, or all that hold numbers and are not reserved."""
    excluded = set(_named(table, exclude or (), "exclude"))
    left_out = []
    if features is None:
        skipped = {*excluded, *reserved}
        candidates = [name for name in table.names if name not in skipped]
        used = [name for name in candidates if name not in table.texts]
        left_out = [name for name in candidates if name in table.texts]
    else:
        used = [name for name in _named(table, features, "features") if name not in excluded]
    if not used:
        message = (
            "No column is left to work on. Send numbers with no quotes, or name columns of text "
            "in `features`."
        )
        raise DataError(message) if features is None else ParameterError(message, "features")
    message = (
        f"Left out, because they are not numbers: {name_some(left_out)}. "
        "To use a column of text, name it in `features`."
    )
    return used, [Notice("columns_left_out", message)] if left_out else []


def _named(table: Columns, names: Sequence[str | int], field: str) -> list[str]:
    known = set(table.names) if names else ()
    found: dict[str, None] = {}
    for position, name in enumerate(map(str, names)):
        if name not in known:
            table.require(name, field, position)
        if name in found:
            raise ParameterError(
                f"`{field}` names {quote(name)} twice. Remove one.", field, position
            )
        found[name] = None
    return list(found)
