"""Where the table lies among a file's rows: below titles, above totals, with a header or none."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from app.errors import Notice, counted, quote
from app.tables.files.base import Row, no_rows
from app.tables.files.numerals import Kind, kind_of
from app.tables.files.survey import Survey

_HEAD_ROWS = 100
_FEWEST_HEAD_ROWS = 16
_HEAD_CELLS = 20_000
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totaal|totale|合计|总计) ?:?", re.I)
_NOTE = re.compile(r"[#*]|(sources?|notes?)\b|.*: ", re.I)


@dataclass(frozen=True)
class Layout:
    header: Row | None
    sample: Sequence[Row]
    """The first rows of data."""
    skipped: Sequence[Row]
    notices: Sequence[Notice]


def head(rows: Iterable[Row]) -> list[Row]:
    """Return enough of the first rows that hold anything to judge a file by."""
    taken: list[Row] = []
    n_cells = 0
    for number, cells in rows:
        if any(stripped := [cell.strip() for cell in cells]):
            taken.append(Row(number, stripped))
            n_cells += len(cells)
        if len(taken) >= (_HEAD_ROWS if n_cells < _HEAD_CELLS else _FEWEST_HEAD_ROWS):
            break
    return taken


def find(rows: Sequence[Row], header: bool | None) -> Layout:
    """Return the layout of a file's `head`. `header` is the caller's word on its first row."""
    if not rows:
        raise no_rows()
    survey = Survey(rows)
    top = survey.top()
    notices = []
    if header is None:
        header = survey.names_columns(top)
        is_certain = not any(rows[top].cells[: survey.left + 1]) and survey.is_series(top)
        if header and survey.numbers[top] and not is_certain:
            message = (
                "The first row holds numbers, but they look like the columns' names and were "
                "taken as such. If they are data, send header=false."
            )
            notices.append(Notice("header_guessed", message))
    start = top + header
    while header and start < len(rows) - 1 and survey.holds_units(start):
        start += 1
    if start == len(rows):
        raise no_rows()
    skipped = [*rows[:top], *rows[top + header : start]]
    return Layout(rows[top] if header else None, rows[start:], skipped, notices)


def is_footer(cells: Sequence[str], layout: Layout, *, set_apart: bool) -> bool:
    """Tell whether a last row is a total or a note. `set_apart` is true below an empty row."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if sum(map(bool, (layout.header or layout.sample[0]).cells)) < 2 and len(filled) < 2:
        return False
    if _TOTAL.fullmatch(filled[0]):
        # It may instead be a category, which other rows have too.
        return sum(filled[0] in row.cells for row in layout.sample) <= 1
    lone_words = len(filled) == 1 and kind_of(filled[0]) == Kind.WORD
    return lone_words and (set_apart or len(cells) == 1 or bool(_NOTE.match(filled[0])))


def skipped_notices(skipped: Sequence[Row], noun: str) -> list[Notice]:
    if not skipped:
        return []
    shown = "; ".join(
        f"{noun} {row.number:,}, {quote(' '.join(' '.join(row.cells).split()))}"
        for row in sorted(skipped)[:4]
    )
    message = (
        f"Left out {counted(len(skipped), noun)} of titles, units, notes or totals: {shown}. "
        "If one is data, fill it in like the other rows."
    )
    return [Notice("rows_skipped", message)]


def empty_notices(numbers: Sequence[int], noun: str) -> list[Notice]:
    """pandas writes a row of gaps as a spreadsheet writes a spacer, so the caller must be told."""
    if not numbers:
        return []
    message = (
        f"Left out {counted(len(numbers), f'empty {noun}')} within the table, first {noun} "
        f"{numbers[0]:,}. To keep one as a row of missing values, write NA in it."
    )
    return [Notice("rows_skipped", message)]
