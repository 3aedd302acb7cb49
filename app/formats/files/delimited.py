"""CSV, TSV and aligned text."""

import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from app.errors import InvalidRequestError
from app.formats.files import dialect, footers, layout, numerals
from app.formats.files.base import (
    JUDGED_COLUMNS,
    Cells,
    Grid,
    Options,
    Placement,
    Row,
    no_rows,
    require_fits,
)
from app.formats.files.header import HeaderDetector
from app.formats.files.layout import Layout
from app.formats.files.lines import DataLines
from app.formats.files.numerals import Kind
from app.limits import Limits

COPIES_OF_THE_TEXT = 4

_BYTES_PER_CELL = 24
_TAIL_CHARACTERS = 100_000


def split(text: str, options: Options, limits: Limits) -> Grid:
    if not re.search(r"[^\s,;|]", text):
        raise no_rows()
    require_fits(0, 0, limits, dialect.most_columns(text, options.delimiter, limits.columns))
    has_tabs = "\t" in text
    text, delimiter = dialect.separate(text, options.delimiter, options.decimal)
    head = _head(text, delimiter)
    end, below = _end(text, delimiter, head)
    found = layout.find([row for row in head if not below or row < below[0]], options)
    titles, first_line = _titles(found), found.sample[0].number
    start = sum(map(len, islice(dialect.lines(text), first_line - 1)))
    content = text[start:end].encode(errors="replace")
    data = DataLines(content, delimiter, first_line, len(titles), limits.threads)
    n_cells = data.n_lines * data.width
    n_bytes = COPIES_OF_THE_TEXT * len(content) + _BYTES_PER_CELL * n_cells
    require_fits(n_cells, n_bytes, limits, data.width)

    columns, notices = data.split(is_aligned=not has_tabs and delimiter in " \t")
    sample = (cell for row in found.sample for cell in row.cells[:JUDGED_COLUMNS])
    detected = Options(
        None if delimiter == dialect.NO_DELIMITER else delimiter,
        options.decimal or numerals.decimal_mark(sample),
        found.header is not None,
        options.encoding,
    )
    header = found.header.number if found.header else None
    placement = Placement(header, lambda: data.first_lines(len(columns[0])))
    return Grid(
        "csv",
        titles,
        list(map(Cells, columns)),
        lambda row: f"Line {placement.rows()[row]:,}",
        detected,
        [*found.notices, *layout.skipped_notices([*found.skipped, *below], "line"), *notices],
        found.n_index,
        placement=placement,
    )


def _head(text: str, delimiter: str) -> list[Row]:
    head = layout.head(dialect.rows(text, delimiter))
    if delimiter in " \t":
        squeezed = [Row(number, [cell for cell in cells if cell]) for number, cells in head]
        widths = {len(cells) for _, cells in squeezed if len(cells) > 1}
        if delimiter == " " or (len(widths) == 1 and len({len(cells) for _, cells in head}) > 1):
            head = squeezed
    n_comments = next((n for n, row in enumerate(head) if not dialect.is_comment(row.cells)), 0)
    if n_comments:
        # numpy.savetxt writes its header as a comment.
        (number, (first, *rest)), head = head[n_comments - 1], head[n_comments:]
        names, width = [first[1:].strip() or first, *rest], len(head[0].cells)
        if delimiter == " " and len(rest) == width:
            names = rest
        # Alone in its cell, the sign names a column of numbers or ids.
        is_a_name = first == "#" and delimiter != " " and any(rest)
        has_numbers = Kind.NUMBER in map(numerals.kind_of, head[0].cells)
        if len(names) == width and (
            is_a_name or has_numbers or (width > 1 and not HeaderDetector(head).names_columns(0))
        ):
            head = [Row(number, names), *head]
    return head


def _titles(found: Layout) -> list[str]:
    """Return a title for each column, empty where the file gives none."""
    if found.header is None:
        [(width, _)] = Counter(len(row.cells) for row in found.sample).most_common(1)
        return [""] * width
    titles = found.header.cells
    # R writes no name, not even an empty one, above its row names.
    longer = [row.cells for row in found.sample if len(row.cells) > len(titles)]
    names = {cells[0] for cells in longer if not re.fullmatch(r"-?\d*[.,]\d+", cells[0])}
    is_short = len(longer) >= max(2, sum(len(row.cells) > 1 for row in found.sample))
    if is_short and len(names) == len(longer) and any(cells[len(titles)] for cells in longer):
        return ["", *titles]
    # A header may end in a delimiter that the rows lack.
    named = max(position for position, title in enumerate(titles) if title) + 1
    return titles[: max(named, *(len(row.cells) for row in found.sample))]


def _end(text: str, delimiter: str, head: list[Row]) -> tuple[int, list[Row]]:
    """Return where the data ends, and the totals and notes below it."""
    start = _start_of_tail(text)
    tail, first_line = text[start:], text.count("\n", 0, start) + 1
    lines, below = tail.split("\n"), []
    # A quote that is never closed is the body's to report.
    with suppress(InvalidRequestError):
        below = footers.find(head, list(layout.filled(dialect.rows(tail, delimiter, first_line))))
    kept = lines[: below[0].number - first_line] if below else lines
    end = start + sum(map(len, kept)) + len(kept) - 1
    # A spreadsheet may add any number of empty rows.
    while (above := text.rfind("\n", 0, max(end, 0))) >= 0:
        if text[above + 1 : end].strip(f"{delimiter} \t"):
            break
        end = above
    return end, below


def _start_of_tail(text: str) -> int:
    """Return where the last rows begin. After an odd number of quotes, a line is within a cell."""
    start = position = len(text)
    n_quotes = 0
    for n_lines in range(footers.MOST_ROWS):
        if not position or (n_lines > 3 and len(text) - position > _TAIL_CHARACTERS):
            break
        end, position = position, text.rfind("\n", 0, position - 1) + 1
        n_quotes += text.count('"', position, end)
        start = start if n_quotes % 2 else position
    return start
