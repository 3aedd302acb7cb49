"""Totals, sources and legends below a table."""

import re
from collections.abc import Sequence

import numpy as np

from app.formats.files.base import Row
from app.formats.files.header import kinds_of
from app.formats.files.numerals import Kind, kind_of

MOST_ROWS = 200

_TOTAL = re.compile(
    r"((grand )?totals?|sum|summe|(ins)?gesamt|totaal|totale|合计|总计)( \(.*\))? ?:?", re.I
)
_SURE_NOTE = re.compile(r"(data )?(sources?|(foot)?notes?|legend|last updated?|quelle) ?:", re.I)
_NOTE = re.compile(r"[#*]|(sources?|notes?)\b|.*: ", re.I)
_NUMERIC = (Kind.NUMBER, Kind.AMOUNT)


def find(head: Sequence[Row], tail: Sequence[Row]) -> list[Row]:
    """Return the footers among a file's last filled rows, given its first.

    They lie below the last row that is plainly data, from the first that is plainly not.
    """
    if not head or (table := _Shape(head)).width < 2:
        return []
    last = next((n for n in reversed(range(len(tail))) if table.holds_data(tail[n])), None)
    for position in range(len(tail) if last is None else last + 1, len(tail)):
        set_apart = tail[position].follows_a_gap(tail[position - 1])
        if table.begins_footers(tail[position], set_apart=set_apart):
            return list(tail[position:])
    return []


class _Shape:
    """What a row of the table is like, judged by the full rows among the first."""

    def __init__(self, head: Sequence[Row]) -> None:
        self._head = head
        kinds = kinds_of(head)
        filled = (kinds != Kind.EMPTY).sum(axis=1)
        self.width = int(filled.max())
        full = kinds[2 * filled > self.width]
        n_numbers, n_words = np.isin(full, _NUMERIC).sum(axis=0), (full == Kind.WORD).sum(axis=0)
        # A legend may have as many rows as a small table.
        self._numeric = np.flatnonzero((n_numbers > 0) & (2 * n_numbers >= n_words)).tolist()
        self._left = int(np.argmax((full != Kind.EMPTY).any(axis=0)))
        # A number in the first column may be that of a footnote.
        self._measures = [n for n in self._numeric if n != self._left] or self._numeric

    def holds_data(self, row: Row) -> bool:
        filled = [cell for cell in row.cells if cell]
        if self._is_total(filled[0]) or _SURE_NOTE.match(filled[0]):
            return False
        n_numbers = sum(kind in _NUMERIC for kind in _kinds(row, self._measures))
        n_words = _kinds(row, self._numeric).count(Kind.WORD)
        is_full = len(filled) >= self.width or len(filled) > max(2, self.width / 2)
        return n_numbers > n_words or (is_full and not n_words)

    def begins_footers(self, row: Row, *, set_apart: bool) -> bool:
        filled = [cell for cell in row.cells if cell]
        if self._is_total(filled[0]) or _SURE_NOTE.match(filled[0]):
            return True
        kinds = list(map(kind_of, filled[: self.width]))
        is_misplaced = Kind.WORD in _kinds(row, self._numeric)
        if Kind.WORD not in kinds or any(kind in _NUMERIC for kind in _kinds(row, self._measures)):
            return False
        if set_apart or len(row.cells) == 1:
            return kinds[0] not in _NUMERIC or is_misplaced
        if len(filled) == 1 and _NOTE.match(filled[0]):
            return True
        # A row of data that has an odd cell still begins as the others do.
        begins_oddly = kinds[0] == Kind.GAP or (
            kinds[0] == Kind.WORD and (self._left in self._numeric or bool(_NOTE.match(filled[0])))
        )
        return is_misplaced and begins_oddly

    def _is_total(self, first: str) -> bool:
        # It may instead be a category, which other rows have too.
        return bool(_TOTAL.fullmatch(first)) and sum(first in r.cells for r in self._head) <= 1


def _kinds(row: Row, columns: Sequence[int]) -> list[Kind]:
    return [kind_of(row.cells[column]) for column in columns if column < len(row.cells)]
