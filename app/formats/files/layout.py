"""Where the table lies among a file's rows: below titles, above totals, with a header or none."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from app.core.errors import Message, Notice, counted, quote
from app.formats.files import stacked_header
from app.formats.files.base import Options, Row, no_rows, refusal
from app.formats.files.header import HeaderDetector

_HEAD_ROWS = 100
_FEWEST_HEAD_ROWS = 16
_HEAD_CELLS = 20_000


@dataclass(frozen=True)
class Layout:
    header: Row | None
    sample: Sequence[Row]
    """The first rows of data."""
    skipped: Sequence[Row]
    notices: Sequence[Notice]
    n_index: int = 0
    """The number of first columns that the header calls the index."""


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows that hold anything, with no spaces around their cells."""
    for number, cells in rows:
        if any(stripped := list(map(str.strip, cells))):
            yield Row(number, stripped)


def head(rows: Iterable[Row]) -> list[Row]:
    """Return enough of the first rows that hold anything to judge a file by."""
    taken: list[Row] = []
    n_cells = 0
    for row in filled(rows):
        taken.append(row)
        n_cells += len(row.cells)
        if len(taken) >= (_HEAD_ROWS if n_cells < _HEAD_CELLS else _FEWEST_HEAD_ROWS):
            break
    return taken


def find(rows: Sequence[Row], options: Options) -> Layout:
    """Return the layout of a file's `head`."""
    if not rows:
        raise no_rows()
    header, detector = options.header, HeaderDetector(rows, options.na_values)
    top = detector.top()
    if header is not False and (stack := stacked_header.find(rows, detector, top)):
        first, last = rows[stack.start], rows[stack.stop - 1]
        message = (
            f"Rows {first.number:,} to {last.number:,} were joined into one header, with names "
            f"such as {quote(stack.titles[-1])}. If one is data, write the header in one row."
        )
        joined = Notice("header_joined", message)
        names = Row(first.number, stack.titles)
        return Layout(names, rows[stack.stop :], rows[: stack.start], [joined], stack.n_index)
    notices = []
    if header is None:
        header = detector.names_columns(top)
        is_certain = not any(rows[top].cells[: detector.left + 1]) and detector.is_series(top)
        if header and detector.numbers[top] and not is_certain:
            cause = (
                "The first row holds numbers, but they look like the columns' names and were "
                "taken as such."
            )
            advice, remedy = "If they are data, use `header=false`.", {"header": False}
            notices.append(Notice("header_guessed", cause, advice, remedy=remedy))
    start = top + header
    while header and start < len(rows) - 1 and detector.holds_units(start):
        start += 1
    if start == len(rows):
        advice = "Send a table; if its only row is data, use `header=false`."
        raise refusal(Message("The file has no rows of data.", advice, remedy={"header": False}))
    skipped = [*rows[:top], *rows[top + header : start]]
    return Layout(rows[top] if header else None, rows[start:], skipped, notices)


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
    return [Notice("empty_rows_skipped", message)]
