"""A seeded sample of a source, which depends on neither its order nor its files."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pyarrow as pa

from app.core.errors import quote
from app.core.points import draw
from app.core.streaming.sums import Additive, Merges
from app.core.types import Ints
from app.errors import TooLargeError
from app.formats.arrow_tables import Layout
from app.formats.table import Table
from app.service.streaming.passes import Passes, Scan
from app.service.streaming.work import Block, as_rows_of_the_source

_MOST_RARE_VALUES = 5_000


def _joined(first: list[pa.Table], later: list[pa.Table]) -> list[pa.Table]:
    """Pieces of like size become one, since each costs memory and a source has ever more blocks."""
    pieces = list(first)
    for piece in later:
        while pieces and len(pieces[-1]) <= 2 * len(piece):
            piece = pa.concat_tables([pieces.pop(), piece]).combine_chunks()
        pieces.append(piece)
    return pieces


@dataclass(frozen=True)
class Sample(Additive):
    merges: ClassVar[Merges] = {"numbers": np.append, "pieces": _joined}

    numbers: Ints
    """Of its rows in the source."""
    pieces: list[pa.Table]

    @classmethod
    def of(cls, numbers: Ints, block: Block) -> "Sample | None":
        """Take those of the rows that are in this block."""
        first, stop = np.searchsorted(numbers, [block.start, block.start + block.rows.num_rows])
        own = numbers[first:stop]
        return cls(own, [block.rows.take(own - block.start)]) if len(own) else None

    def take(self, rows: Ints) -> "Sample":
        return Sample(self.numbers[rows], [pa.concat_tables(self.pieces).take(rows)])

    def table(self, layout: Layout) -> Table:
        rows = pa.concat_tables(self.pieces)
        with as_rows_of_the_source(self.number_of):
            return replace(layout.table(rows), index=layout.row_names(rows, self.numbers.tolist()))

    def number_of(self, row: int) -> int:
        return int(self.numbers[row])


@functools.lru_cache(maxsize=2)
def numbers_of(n_rows: int, size: int, seed: int) -> Ints:
    return draw(n_rows, size, np.random.default_rng(seed))


def in_a_draw(n_rows: int, size: int, seed: int, block: Block) -> Sample | None:
    """Each worker draws the numbers again, which is quicker than sending them with each task."""
    return Sample.of(numbers_of(n_rows, size, seed), block)


def drawn(passes: Passes, size: int, seed: int) -> Sample:
    return _collected(passes, partial(in_a_draw, passes.source.n_rows, size, seed))


def _collected(passes: Passes, step: Callable[[Block], Sample | None]) -> Sample:
    return passes.total(Scan(tuple(passes.source.layout.fields)), step, "drawing a sample")


def with_rare_values(
    sample: Sample, table: Table, columns: Sequence[str], passes: Passes
) -> Sample | None:
    """Add the first row with each value, or gap, that the sample lacks in these columns.

    Return None if it lacks none.
    """
    known = {name: {*_first_rows(table, name)} for name in columns}
    found = passes.total(Scan(tuple(columns)), partial(_unknown, known), "listing categories")
    if not found.rows:
        return None
    joined = sample + _collected(passes, partial(Sample.of, np.unique(list(found.rows.values()))))
    return joined.take(np.argsort(joined.numbers))


Rows = dict[tuple[str, str | None], int]


def _earliest(first: Rows, later: Rows) -> Rows:
    if len(both := later | first) > _MOST_RARE_VALUES:
        raise TooLargeError(
            f"Column {quote(next(reversed(both))[0])} has over {_MOST_RARE_VALUES:,} rare values, "
            "which is too many for a category or for labels. Leave it out."
        )
    return both


@dataclass(frozen=True)
class _Unknown(Additive):
    merges: ClassVar[Merges] = {"rows": _earliest}

    rows: Rows


def _unknown(known: Mapping[str, Collection[str | None]], block: Block) -> _Unknown:
    rows = {
        (name, value): block.start + row
        for name, values in known.items()
        for value, row in _first_rows(block.table, name).items()
        if value not in values
    }
    return _Unknown(_earliest(rows, {}))


def _first_rows(table: Table, name: str) -> dict[str | None, int]:
    values, codes = table.factorized(name)
    distinct, rows = np.unique(codes, return_index=True)
    cells: list[str | None] = [*values, None]
    return {cells[code]: row for code, row in zip(distinct.tolist(), rows.tolist(), strict=True)}
