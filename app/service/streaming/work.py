"""What one task does: a step on each block of a part, and their sum."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from app.core.streaming.sums import plus
from app.errors import InvalidRequestError, JobCancelledError
from app.formats.arrow_tables import Layout
from app.formats.table import Table
from app.service.inputs.problems import as_problems
from app.storage import row_results
from app.storage.sources.source import Part, Reader, in_blocks

Outcome = tuple[Any, bytes | None]
"""A part's sum, and its values for each row as they are stored."""


@dataclass(frozen=True)
class Block:
    start: int
    """The number of its first row in the source."""
    rows: pa.Table
    layout: Layout

    @functools.cached_property
    def table(self) -> Table:
        return self.layout.table(self.rows)


@dataclass(frozen=True)
class Work:
    reader: Reader
    layout: Layout
    columns: Sequence[str]
    block_rows: int
    step: Callable[[Block], tuple[Any, pa.Table | None]]

    def __call__(self, part: Part, is_wanted: Callable[[], bool] = lambda: True) -> Outcome:
        if isinstance(part.content, list):
            blocks = self.reader.blocks(part.content, self.columns, self.block_rows)
        else:
            blocks = in_blocks([part.content], self.block_rows)
        total, written, start = None, [], part.start
        for rows in blocks:
            if not is_wanted():
                raise JobCancelledError
            with as_rows_of_the_source(start.__add__):
                own, per_row = self.step(Block(start, rows, self.layout))
            total, start = plus(total, own), start + rows.num_rows
            written += [] if per_row is None else [per_row]
        return total, row_results.encode(pa.concat_tables(written)) if written else None


@contextmanager
def as_rows_of_the_source(number_of: Callable[[int], int], note: str = "") -> Iterator[None]:
    """Have a refusal name its row by the row's number in the whole source.

    One that names no row gets the `note`.
    """
    try:
        with as_problems(None):
            yield
    except InvalidRequestError as error:
        # A count of rows is only of a block or a sample.
        message = replace(error.message.renumbered(number_of), n_rows=None)
        if message.row is None:
            message = replace(message, advice=f"{message.advice} {note}".strip())
        raise InvalidRequestError(message, at=error.at or ["dataset"]) from None
