"""What the readers of all formats share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pyarrow as pa

from app.algorithms.arrays import Floats
from app.errors import InvalidRequestError, Notice, TooLargeError
from app.limits import MB, Limits
from app.tables.table import Table, Text

Mark = Literal[".", ","]


@dataclass(frozen=True)
class Options:
    """How a file is written. None is what the caller left open, or what does not apply."""

    delimiter: str | None = None
    decimal: Mark | None = None
    header: bool | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Reading:
    table: Table
    format: Literal["csv", "xlsx", "parquet", "npy"]
    detected: Options
    notices: Sequence[Notice]


class Row(NamedTuple):
    number: int
    """The line of the file or the row of the sheet, from 1."""
    cells: list[str]


@dataclass(frozen=True)
class Column:
    title: str
    """What the file calls it, which may be nothing."""
    values: Floats | list[Text]
    """Numbers, a matrix of vectors, or text."""
    spelling: pa.Array | None = None
    """The cells as written, which an id keeps."""
    is_index: bool = False
    """Whether the file says that it names the rows."""


def refusal(detail: str, field: str = "file") -> InvalidRequestError:
    return InvalidRequestError(detail, at=[field])


def no_rows() -> InvalidRequestError:
    return refusal(
        "The file has no rows of data. Send a table; if its only row is data, send header=false."
    )


def require_unpackable(n_bytes: int, limits: Limits) -> None:
    if n_bytes > limits.unpacked:
        raise TooLargeError(
            f"The file unpacks to {n_bytes / MB:,.0f} MB, which is over the limit of "
            f"{limits.unpacked / MB:,.0f} MB (COVEY_MAX_UNPACKED_MB). Send fewer rows or columns.",
            at=["file"],
        )


def require_fits(n_cells: int, n_bytes: int, limits: Limits) -> None:
    """Refuse a table by its declared size, before anything that large is allocated."""
    way_out = "Send fewer rows or columns."
    limits.require_cells(n_cells, "The file", way_out, at=["file"])
    limits.require_memory(n_bytes, "Reading the file", way_out, at=["file"])
