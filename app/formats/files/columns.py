"""What each column of written cells holds: numbers, vectors, booleans or text."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.core.errors import Notice, name_some, only, quote
from app.core.types import Flags, Ints
from app.core.warning_codes import WarningCode
from app.formats.files import cell_values, identifiers, numerals
from app.formats.files.assembly import distinct_names
from app.formats.files.base import Cells, Column, Grid, Mark, Options, refusal
from app.formats.files.cell_values import Categories, Numbers
from app.formats.files.words import Words
from app.formats.table import FRACTION, PERCENT

# More words than this are no slip: the column holds codes, some of which are all digits.
_FEW_STRAYS = 2
_SHARE_OF_STRAYS = 0.02
_SHARE_OF_NUMBERS_WORTH_A_WARNING = 0.25
_CELLS_AT_ONCE = 200_000
_MOST_VOTERS = 10_000

_MESSAGES: dict[WarningCode, tuple[str, str]] = {
    "units_removed": ("Read as numbers, without the unit or sign that their cells carry: {}.", ""),
    "marks_removed": (
        'Read as numbers, with ".." or ":" as a gap and without flags such as "b" or "p": {}.',
        "",
    ),
    "decimal_differs": (
        "Read with the other decimal mark than the rest of the file: {}.",
        "If that is wrong, set `decimal`.",
    ),
    "decimal_guessed": (
        "Read with a separator of thousands, judging by the other numbers there: {}.",
        "If it is a decimal mark, set `decimal`.",
    ),
    "na_is_text": (
        "NA was read as a code, like the others beside it: {}.",
        "If it means no value, use `na_values=NA`.",
    ),
    "mixed_column": (
        "Read as text, because they hold both numbers and words: {}.",
        "To use one as numbers, empty the cells that are not, or list their words in `na_values`.",
    ),
    "odd_cells": ("These cannot be used as numbers, because of a cell that does not fit: {}.", ""),
}


class _Source(NamedTuple):
    position: int
    name: str
    title: str
    cells: Cells


class _Examined(NamedTuple):
    source: _Source
    words: Words
    codes: Ints


def interpret(
    grid: Grid, options: Options, threads: int
) -> tuple[list[Column], Mark | None, list[Notice]]:
    """Return the columns, the decimal mark if any shows, and the warnings."""
    reader = _Reader(grid, options)
    with ThreadPoolExecutor(threads) as pool:
        batches = pool.map(reader.columns, _batches(reader.sources))
        columns = [column for batch in batches for column in batch]
    for source, column in zip(reader.sources, columns, strict=True):
        column.is_index = source.position < grid.n_index
    return columns, reader.mark, reader.notices()


def interpret_as(
    wanted: Mapping[str, Categories | None], grid: Grid, options: Options
) -> list[Column]:
    """Return some columns, under their names, as text of known categories or else as numbers."""
    reader = _Reader(grid, options)
    sources = [source for source in reader.sources if source.name in wanted]
    return [
        reader.known_column(column, wanted[column.source.name])
        for batch in _batches(sources)
        for column in reader.examine(batch)
    ]


def decimal_mark(grid: Grid, options: Options) -> Mark:
    return _Reader(grid, options).mark or "."


def named_cells(grid: Grid, options: Options) -> dict[str, Cells]:
    return {source.name: source.cells for source in _Reader(grid, options).sources}


class _Reader:
    def __init__(self, grid: Grid, options: Options) -> None:
        self._grid = grid
        self._options = options
        kept = [n for n, title in enumerate(grid.titles) if title or not grid.columns[n].is_blank]
        names, _ = distinct_names([grid.titles[n] for n in kept], bool(grid.detected.header))
        self.sources = [
            _Source(n, name, grid.titles[n], grid.columns[n])
            for n, name in zip(kept, names, strict=True)
        ]
        self.mark = grid.detected.decimal
        self._separator: Mark | None = None
        """What was taken to separate thousands, though no cell alone showed it."""
        marked = self._matches("[0-9][.,][0-9]")
        if self.mark is None and (first := next(marked, None)):
            self.mark = numerals.decimal_mark(chain([first], marked)) or self._mark_by_columns()
        self._noted: list[tuple[int, str, WarningCode, str]] = []
        """A column's position and name, the warning that it gets, and an example."""

    def columns(self, batch: Sequence[_Source]) -> list[Column]:
        """Most columns are plain numbers and gaps, which one pass over the batch settles."""
        found = {
            source.position: Column(source.title, source.cells.numbers, unit=source.cells.unit)
            for source in batch
            if source.cells.numbers is not None
            and (source.cells.words is None or source.cells.declared == "number")
        }
        for position, _, title, cells in batch:
            if cells.declared == "text":
                found[position] = Column(title, cell_values.as_declared_text(cells, self._options))
        written = [source for source in batch if source.position not in found]
        # Among semicolons, 1.234 may be a thousand and more.
        is_unsure = self.mark is None and self._grid.detected.delimiter == ";"
        if written:
            values, is_plain, loses_digits = numerals.parse_plain(
                _joined(written), len(written), None if is_unsure else self.mark or "."
            )
            for source, row, plain, loses in zip(
                written, values, is_plain.tolist(), loses_digits.tolist(), strict=True
            ):
                if plain and source.cells.numbers is None:
                    found[source.position] = Column(source.title, row, source.cells.words, loses)
        for column in self.examine([each for each in written if each.position not in found]):
            found[column.source.position] = self._of_numbers(column) or self._of_others(column)
        return [found[source.position] for source in batch]

    def examine(self, batch: Sequence[_Source]) -> Iterator[_Examined]:
        if batch:
            words = Words(_joined(batch), self._options.na_values, lambda: self._has_flags)
            for source, codes in zip(batch, words.codes.reshape(len(batch), -1), strict=True):
                yield _Examined(source, words, codes)

    def known_column(self, column: _Examined, categories: Categories | None) -> Column:
        source, words, codes = column
        if categories is not None:
            return Column(source.name, cell_values.as_categories(words, codes, categories))
        numbers = self._numbers(column)
        return Column(
            source.name, numbers.values, fault=self._fault(column, numbers), unit=numbers.unit
        )

    def notices(self) -> list[Notice]:
        names: dict[WarningCode, list[str]] = {}
        examples: dict[WarningCode, str] = {}
        for _, name, code, example in sorted(self._noted):
            names.setdefault(code, []).append(name)
            examples.setdefault(code, example)
        notices = []
        for code, example in examples.items():
            cause, advice = _MESSAGES[code]
            cause = f"{cause.format(name_some(names[code]))} {example}".strip()
            notices.append(Notice(code, cause, advice, column=only(names[code])))
        return notices

    def _mark_by_columns(self) -> Mark | None:
        delimiter = self._grid.detected.delimiter
        separators: Sequence[Mark] = (",",) if delimiter == "," else numerals.MARKS
        written = [source for source in self.sources if source.cells.numbers is None]
        for batch in _batches(written):
            cells = _joined(batch)
            for separator in separators:
                if numerals.shows_thousands(cells, len(batch), separator, delimiter):
                    self._separator = separator
                    return "." if separator == "," else ","
        return None

    @functools.cached_property
    def _has_flags(self) -> bool:
        """Elsewhere, 3.5 b may be billions."""
        return any(self._matches(numerals.COLON_GAP))

    def _of_numbers(self, column: _Examined) -> Column | None:
        """Return None if too many cells are something else."""
        source, words, codes = column
        has_numbers = source.cells.numbers is not None or words.is_number[codes].any()
        if not has_numbers and not words.is_number_gap[codes].all():
            return None
        numbers = self._numbers(column)
        if n_strays := np.count_nonzero(numbers.strays):
            n_numbers = int(np.count_nonzero(~np.isnan(numbers.values)))
            most = min(n_numbers - 1, max(_FEW_STRAYS, int(_SHARE_OF_STRAYS * n_numbers)))
            if n_strays > most or identifiers.may_hold_letters(source.title):
                if n_numbers >= _SHARE_OF_NUMBERS_WORTH_A_WARNING * (n_numbers + n_strays):
                    self._note(source, "mixed_column", f"{self._cell(column, numbers.strays)}.")
                return None

        if fault := self._fault(column, numbers):
            self._note(source, "odd_cells", fault)
        if numbers.unit != source.cells.unit:
            self._note(source, "units_removed")
        if self._separator and words.has_mark[self._separator][codes].any():
            self._note(source, "decimal_guessed")
        if numbers.has_other_mark:
            self._note(source, "decimal_differs")
        if words.is_marked[codes].any():
            self._note(source, "marks_removed")
        loses_digits = bool(words.loses_digits[codes].any())
        return Column(
            source.title, numbers.values, source.cells.words, loses_digits, fault, numbers.unit
        )

    def _of_others(self, column: _Examined) -> Column:
        source, words, codes = column
        if keep_na := cell_values.has_na_among_codes(words, codes):
            self._note(source, "na_is_text")
        return Column(source.title, cell_values.as_other(words, codes, keep_na=keep_na))

    def _numbers(self, column: _Examined) -> Numbers:
        source, words, codes = column
        numbers = cell_values.as_numbers(
            words, codes, source.cells.numbers, self.mark, may_switch=not self._options.decimal
        )
        if (doubts := numbers.ambiguous) is not None:
            # A point is taken as decimal, but in a file of semicolons, the sign of decimal commas.
            if self._grid.detected.delimiter != ";":
                doubts = doubts & words.has_mark[","][codes]
            if doubts.any():
                raise refusal(
                    f"{self._cell(column, doubts)}, which could have a decimal mark or a "
                    f'thousands separator. Set `decimal` to "." or ",".{self._grid.hint}',
                    "decimal",
                )
        if source.cells.unit == FRACTION and numbers.unit in ("", PERCENT):
            # A sheet shows the text 45% just as it shows its neighbours' 0.45.
            is_text = words.units[codes] != 0
            values = np.where(is_text, np.round(numbers.values / 100, 14), numbers.values)
            return numbers._replace(values=values, unit=FRACTION)
        return numbers

    def _fault(self, column: _Examined, numbers: Numbers) -> str | None:
        _, words, codes = column
        if numbers.strays.any():
            hint = "Correct it, list it in `na_values`, or name the column in `exclude`."
            if numbers.strays[0] and not self._grid.detected.header:
                hint += " If this row names the columns, use `header=true`."
            first = codes[np.argmax(numbers.strays)]
            if words.is_number[first] and not words.units[first]:
                hint = "Write all numbers with one decimal mark, and name it in `decimal`."
            cell = self._cell(column, numbers.strays)
            return f"{cell}, in a column of numbers. {hint}{self._grid.hint}"
        if not numbers.unit:
            return None
        sizes, unmarked = np.abs(numbers.values), words.units[codes] == 0
        if numbers.unit == PERCENT:
            if (bare := unmarked & (sizes > 0) & (sizes <= 1)).any():
                return (
                    f"{self._cell(column, bare)} among percentages, where it could be a share of "
                    "1 or of 100. Write it with a % sign."
                )
        elif numerals.MULTIPLE.fullmatch(numbers.unit) and (bare := unmarked & (sizes > 0)).any():
            return (
                f"{self._cell(column, bare)} among numbers in {quote(numbers.unit)}, where it "
                "could be on another scale. Write all of them in one way."
            )
        return None

    def _cell(self, column: _Examined, among: Flags) -> str:
        row = int(np.argmax(among))
        held = quote(column.words.text[column.codes[row]].as_py())
        return f"{self._grid.locate(row)}, column {quote(column.source.name)} holds {held}"

    def _note(self, source: _Source, code: WarningCode, example: str = "") -> None:
        self._noted.append((source.position, source.name, code, example))

    def _matches(self, pattern: str) -> Iterator[str]:
        """Yield distinct cells from all over the table that have the pattern."""
        for batch in _batches([each for each in self.sources if each.cells.words is not None]):
            cells = _joined(batch)
            matches = cells.filter(pc.match_substring_regex(cells, pattern))
            yield from matches.unique()[:_MOST_VOTERS].to_pylist()


def _batches(sources: Sequence[_Source]) -> list[Sequence[_Source]]:
    step = max(1, _CELLS_AT_ONCE // sources[0].cells.n_rows) if sources else 1
    return [sources[start : start + step] for start in range(0, len(sources), step)]


def _joined(batch: Sequence[_Source]) -> pa.Array:
    """Return the columns' cells, one column after another."""
    columns = (source.cells.as_words() for source in batch)
    return pa.concat_arrays([part for each in columns for part in getattr(each, "chunks", [each])])
