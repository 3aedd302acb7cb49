"""A caller's labels, of any type, as small integers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.core.errors import Message, counted, quote
from app.core.types import Ints
from app.errors import InvalidRequestError
from app.formats.table import LARGEST_EXACT_INTEGER, Name, Table


@dataclass(frozen=True)
class Labelling:
    codes: Ints
    """Each row's position in `names`, or -1 for a null."""
    names: Sequence[Name]
    """The distinct labels in order: the integers, then the strings."""


def read(given: Sequence[Name | None] | Ints | str, table: Table | None, field: str) -> Labelling:
    """Return the labels in a request's `field`: a list of them, or the name of a column."""
    if isinstance(given, str):
        given = _column(table, given, field)
    elif table is not None:
        require_length(field, len(given), table.n_rows, "the data")
    if isinstance(given, np.ndarray):
        return _of_integers(given)
    names = sorted(
        (name for name in set(given) if name is not None),
        key=lambda name: (isinstance(name, str), name),
    )
    codes: dict[Name | None, int] = {name: code for code, name in enumerate(names)}
    codes[None] = -1
    return Labelling(np.fromiter(map(codes.__getitem__, given), np.int64, len(given)), names)


def _of_integers(labels: Ints) -> Labelling:
    low, high = int(labels.min()), int(labels.max())
    if high - low > len(labels):
        names, codes = np.unique(labels, return_inverse=True)
        return Labelling(codes, names.tolist())
    # Counting is much quicker than sorting, where the labels are close together.
    offsets = labels - low if low else labels
    present = np.bincount(offsets) > 0
    codes = offsets if present.all() else (np.cumsum(present) - 1)[offsets]
    return Labelling(codes, (np.flatnonzero(present) + low).tolist())


def require_length(field: str, length: int, n_rows: int, other: str, noun: str = "label") -> None:
    if length != n_rows:
        raise InvalidRequestError(
            f"`{field}` has {counted(length, noun)}, but {other} has {counted(n_rows, 'row')}. "
            f"Give one {noun} for each row.",
            at=[field],
        )


def _column(table: Table | None, name: str, field: str) -> Sequence[Name | None]:
    if table is None:
        raise InvalidRequestError(
            f"`{field}` names a column, but there is no data. Add the data, or list the labels.",
            at=[field],
        )
    table.require(name, field)
    if name in table.texts:
        return table.as_text(name)
    if name in table.vectors:
        raise InvalidRequestError(
            f"Column {quote(name)} holds lists, which are not labels. Name another.", at=[field]
        )
    column = table.numbers[:, table.number_positions[name]]
    unfit = (column % 1 > 0) | (np.abs(column) > LARGEST_EXACT_INTEGER)
    if name in table.spellings:
        written = table.as_text(name)
        # As numbers, 01 and 001 would be one label.
        would_merge = len({*written} - {None}) > len(np.unique(column[~np.isnan(column)]))
        if unfit.any() or would_merge or name in table.faults:
            return written
    if unfit.any():
        row = int(np.argmax(unfit))
        message = Message(
            f"holds {column[row]:g}, but a label is a string or a whole number of up to 15 digits",
            "Name another column, or send this one as text.",
            column=name,
            row=row,
        )
        at = [field] if table.layout == "dataset" else table.path(row, name)
        raise InvalidRequestError(message, at=at)
    return [None if value != value else int(value) for value in column.tolist()]
