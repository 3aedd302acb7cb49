"""Telling a header from titles above it and from data below it, by what its cells hold."""

import math
import re
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from app.formats.files.base import JUDGED_COLUMNS, Row
from app.formats.files.numerals import GAPS, Kind, kind_of

_MOST_TITLE_ROWS = 40
_FREAK_ODDS = 1_000
_NO_UNIT = re.compile(r"[-\u2013\u2014]*")
# Eurostat names its first columns in a row of their own.
_AXIS_NAME = re.compile(r"|.*\((?:Labels|Codes)\)")
# Five words, or fewer with a full stop. A question may be a survey's name for its answers.
_SENTENCE = re.compile(r"(?:\S+ ){4}.*[^?:]|(?:\S+ ){2}.*[.!]")
_SHORTEST_SCALE = 4
_YEARS = range(1800, 2101)


def kinds_of(rows: Sequence[Row], gaps: Collection[str] = ()) -> NDArray[np.int8]:
    width = min(max(len(row.cells) for row in rows), JUDGED_COLUMNS)
    kinds = np.zeros((len(rows), width), np.int8)
    for position, row in enumerate(rows):
        kinds[position, : len(row.cells)] = [
            Kind.GAP if cell and cell in gaps else kind_of(cell) for cell in row.cells[:width]
        ]
    return kinds


class HeaderDetector:
    """How each row compares with the later rows, which are taken to be data."""

    def __init__(self, rows: Sequence[Row], gaps: Collection[str] = ()) -> None:
        self._rows = rows
        kinds = kinds_of(rows, gaps)
        later = kinds[len(rows) // 2 :]
        self._has_amounts = (kinds == Kind.AMOUNT).sum(1) > (kinds == Kind.WORD).sum(1) / 2
        # "400 nm" is a number among amounts, and a name above bare numbers.
        of_amounts = (later == Kind.AMOUNT).sum(0) > (later == Kind.NUMBER).sum(0)
        kinds[:] = np.where(
            kinds == Kind.AMOUNT, np.where(of_amounts, Kind.NUMBER, Kind.WORD), kinds
        )

        uses = (later != Kind.EMPTY).sum(0)
        used = 2 * uses >= uses.max()
        n_words = (later == Kind.WORD).sum(0)
        self._numeric = (later == Kind.NUMBER).sum(0) >= np.maximum(n_words, 1)
        self._kinds = kinds
        self.left = int(np.argmax(used))
        self.numbers = (kinds[:, self._numeric] == Kind.NUMBER).sum(1)
        self._words = (kinds[:, self._numeric] == Kind.WORD).sum(1)
        self._filled = (kinds != Kind.EMPTY).sum(1)
        self.is_label = (self._words > 1) | ((self._words == 1) & (self.numbers <= 1))
        # The first column does not count, since R and pandas leave it unnamed.
        self._cover = (kinds[:, used][:, 1:] != Kind.EMPTY).sum(1)

    def top(self) -> int:
        """Return the table's first row: the first of the fullest, or one that belongs above it."""
        top = int(np.argmax(self._cover[:_MOST_TITLE_ROWS]))
        if self.is_label[top]:
            return self._best_label_from(top)
        while top and not self.is_label[top] and self._belongs(top - 1):
            top -= 1
        return top

    def names_columns(self, top: int) -> bool:
        if self.is_label[top]:
            return True
        first, *below = (row.cells for row in self._rows[top:])
        if not self._numeric.any():
            return _names_words(first[:JUDGED_COLUMNS], below)
        if not below:
            return False
        corner = [cells[self.left : self.left + 1] for cells in below]
        names_rows = len({tuple(cell) for cell in corner} - {(), ("",)}) == len(below) and not any(
            re.fullmatch(r"-?\d*[.,]\d+", cell) for [cell] in corner
        )
        is_short = len(below) > 1 and all(len(row) == len(first) + 1 and row[-1] for row in below)
        if names_rows and is_short:
            return True
        if names_rows and not any(first[: self.left + 1]):
            # Above numbers in no order, an empty corner is more likely a missing value.
            index = _whole_numbers([cell for [cell] in corner])
            if not self._numeric[self.left] or (index and index == sorted(index)):
                return True
        return self.is_series(top)

    def holds_units(self, position: int) -> bool:
        cells = self._rows[position].cells
        if len(cells) > 1 and any(all(map(m.fullmatch, cells)) for m in (_NO_UNIT, _AXIS_NAME)):
            return True
        # A named row of numbers that each have a flag is data. "1000 t" has no name before it.
        if cells[self.left : self.left + 1] != [""] and self._has_amounts[position]:
            return False
        words = self._words[position]
        n_dashes = sum(bool(cell and _NO_UNIT.fullmatch(cell)) for cell in cells[:JUDGED_COLUMNS])
        alone = words == self._filled[position] - n_dashes and self._cover.max() > 0
        return bool(words and not self.numbers[position] and (words > 1 or alone))

    def _best_label_from(self, top: int) -> int:
        """Choose among rows of words: notes end in an empty row, and names seldom repeat."""
        best = top
        for position in range(top + 1, len(self._rows) - 1):
            if not self.is_label[position]:
                break
            distinct, to_beat = (len({*self._rows[p].cells}) for p in (position, best))
            is_full = self._cover[position] == self._cover[top] and not self.numbers[position]
            if is_full and (self._follows_a_gap(position) or distinct > to_beat):
                best = position
        return best

    def _belongs(self, position: int) -> bool:
        """Tell a row with empty cells, be it data or the header, from a title."""
        filled, widest = self._filled[position], self._cover.max() + 1
        if self._follows_a_gap(position + 1) and filled <= 2 and self.numbers[position] != filled:
            return False
        if filled == 1 and self._kinds[position].max() == Kind.WORD:
            cells = self._rows[position].cells
            if position and self._filled[position - 1] > 1 and not self._follows_a_gap(position):
                return True
            return bool(widest == 2 and len(cells) == 1 and " " not in cells[0])
        return bool(not self.is_label[position] or 2 * filled >= widest)

    def _follows_a_gap(self, position: int) -> bool:
        return self._rows[position].follows_a_gap(self._rows[position - 1])

    def holds_years(self, position: int) -> bool:
        """Tell whether a row's numbers are all years, as those of few rows below it are."""
        first, *below = self._under_the_numbers_of(position)
        return bool(_years(first)) and 2 * sum(bool(_years(row)) for row in below) <= len(below)

    def _under_the_numbers_of(self, position: int) -> list[list[str]]:
        columns = np.flatnonzero(self._numeric & (self._kinds[position] == Kind.NUMBER)).tolist()
        return [
            [row.cells[column] for column in columns if column < len(row.cells)]
            for row in self._rows[position:]
        ]

    def is_series(self, top: int) -> bool:
        """Tell whether a row's numbers are years or positions, unlike the numbers below them."""
        first, *below = self._under_the_numbers_of(top)
        years = _years(first)
        is_ordered = years in (sorted(set(years)), sorted(set(years), reverse=True))
        if years and is_ordered and (len(years) > 1 or self._filled[top] > 1):
            return self.holds_years(top)
        series = _whole_numbers(first)
        if not series and _is_a_scale(first):
            return not any(map(_is_a_scale, below))
        if not series or any(a >= b for a, b in pairwise(series)):
            return False
        if not _is_even(series):
            return False
        if _are_unlikely_positions(series, below):
            return True
        if len(series) >= 5 or self._words[top]:
            return not any(_is_even(_whole_numbers(row)) for row in below)
        fractions = np.mean([not cell.lstrip("-").isdigit() for row in below for cell in row] or 0)
        return bool(fractions > 0.8 and (len(series) > 2 or series == [0, 1]))


def _names_words(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Tell whether the first row of a table of words is unlike the rows below it."""
    if len(first) == 1 and _SENTENCE.fullmatch(first[0]):
        return False
    columns = [
        (name, {row[position] if position < len(row) else "" for row in below})
        for position, name in enumerate(first)
        if name
    ]
    others = [values - {name} for name, values in columns if name in values]
    # A form ticks a box by repeating the name of its column, and leaves the other cells empty.
    if all(first[1:]) and any(rest and rest <= GAPS for rest in others):
        others = [rest for rest in others if not rest <= GAPS]
    n_unlike = sum(name not in values and 2 * len(values) <= len(below) for name, values in columns)
    return not others or n_unlike > len(others)


def _are_unlikely_positions(series: list[int], below: Sequence[Sequence[str]]) -> bool:
    """Tell whether 0, 1, 2… would be a freak as a row: not so among sorted or even ones."""
    columns = list(zip(*below, strict=False))
    if series != list(range(len(columns))):
        return False
    first = _whole_numbers(columns[0])
    is_sorted = bool(first) and first == sorted(first)
    n_even = sum(len(row) > 2 and _is_even(_whole_numbers(row)) for row in below)
    odds = math.prod(len(set(column)) for column in columns)
    return not is_sorted and 2 * n_even < len(below) and odds > _FREAK_ODDS


def _whole_numbers(cells: Sequence[str]) -> list[int]:
    are_whole = all(re.fullmatch("[0-9]{1,9}", cell) for cell in cells)
    return [int(cell) for cell in cells] if are_whole else []


def _years(cells: Sequence[str]) -> list[int]:
    """Return the cells if all are years, which a program may have written as 2019.0."""
    numbers = _whole_numbers([re.sub("[.,]0+$", "", cell) for cell in cells])
    return numbers if all(number in _YEARS for number in numbers) else []


def _is_a_scale(cells: Sequence[str]) -> bool:
    """Tell fractions that rise in even steps, such as wavelengths."""
    if len(cells) < _SHORTEST_SCALE or not all(re.fullmatch(r"\d{1,9}\.\d{1,6}", c) for c in cells):
        return False
    millionths = [round(float(cell) * 1e6) for cell in cells]
    return millionths[0] < millionths[1] and _is_even(millionths)


def _is_even(numbers: Sequence[int]) -> bool:
    steps = {b - a for a, b in pairwise(numbers)}
    return len(steps) == 1 and steps != {0}
