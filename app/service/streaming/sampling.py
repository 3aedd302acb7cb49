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
from app.core.types import Flags, Ints
from app.errors import InvalidRequestError, TooLargeError
from app.formats.arrow_tables import Layout
from app.formats.table import Table
from app.service.inputs.options import sample_weight
from app.service.streaming.passes import Passes, Scan
from app.service.streaming.work import Block, as_rows_of_the_source

_MOST_RARE_VALUES = 5_000
_SPARE_DEVIATIONS = 6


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


def drawn(passes: Passes, size: int, seed: int, weights: str | None) -> Sample:
    """Unless it is the whole source, it has no row whose weight in that column is 0."""
    n_rows = passes.source.n_rows
    if weights is not None and size < n_rows:
        step = partial(_count_weighted, weights)
        if not (n_weighted := passes.total(Scan((weights,)), step, "counting the weights")):
            message = "Every weight is 0. Give some rows a weight."
            raise InvalidRequestError(message, at=["sample_weight"])
        if n_weighted < n_rows:
            # A few more than are wanted, since each row is taken or left by itself.
            share = (size + _SPARE_DEVIATIONS * size**0.5) / n_weighted
            found = _collected(passes, partial(_of_the_weighted, weights, share, seed))
            return found.take(numbers_of(len(found.numbers), size, seed))
    return _collected(passes, partial(in_a_draw, n_rows, size, seed))


def _has_weight(column: str, block: Block) -> Flags:
    table = block.layout.table(block.rows.select(block.layout.stored([column])))
    weights = sample_weight(column, table)
    assert weights is not None
    return np.not_equal(weights, 0)


def _count_weighted(column: str, block: Block) -> int:
    return int(_has_weight(column, block).sum())


def _of_the_weighted(column: str, share: float, seed: int, block: Block) -> Sample | None:
    """A row's luck depends on its number alone, however the blocks are cut."""
    luck = np.random.Generator(np.random.PCG64(seed).advance(block.start)).random(len(block.rows))
    rows = np.flatnonzero(_has_weight(column, block) & (luck < share))
    return Sample.of(block.start + rows, block)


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
