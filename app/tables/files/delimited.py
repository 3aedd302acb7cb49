"""CSV, TSV and aligned text."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from app.limits import Limits
from app.tables.files import assembly, columns, dialect, layout, numerals
from app.tables.files.base import Options, Reading, Row, require_fits
from app.tables.files.body import Body
from app.tables.files.layout import Layout
from app.tables.files.numerals import Kind

_BYTES_PER_CELL = 24
_COPIES_OF_THE_TEXT = 4
_MOST_FOOTER_LINES = 20


def read(content: bytes, options: Options, limits: Limits) -> Reading:
    require_fits(0, _COPIES_OF_THE_TEXT * len(content), limits)
    text, encoding = dialect.decode(content, options.encoding)
    text, delimiter = dialect.separate(text, options.delimiter, options.decimal)
    found = layout.find(_head(text, delimiter), options.header)
    titles = _titles(found)
    start = sum(map(len, islice(dialect.lines(text), found.sample[0].number - 1)))
    end, footers = _end(text, start, delimiter, found)
    body = Body(
        text[start:end].encode(errors="replace"),
        delimiter,
        found.sample[0].number,
        len(titles),
        limits.threads,
    )
    n_cells = body.n_lines * body.width
    require_fits(n_cells, _COPIES_OF_THE_TEXT * len(content) + _BYTES_PER_CELL * n_cells, limits)

    sample = [row.cells for row in found.sample]
    mark = options.decimal or numerals.decimal_mark(cell for row in sample for cell in row)
    cells, notices = body.parse(mark, _spelled_columns(body.width, sample))
    options = replace(options, delimiter=delimiter)
    typed, mark, typing = columns.interpret(titles, cells, options, mark, body.place)
    table, assembling = assembly.assemble(typed, has_header=found.header is not None)
    shown = None if delimiter == dialect.NO_DELIMITER else delimiter
    skipped = layout.skipped_notices([*found.skipped, *footers], "line")
    return Reading(
        table,
        "csv",
        Options(shown, mark, found.header is not None, encoding),
        [*found.notices, *skipped, *notices, *typing, *assembling],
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
        number, (first, *rest) = head[n_comments - 1]
        names = rest if first == "#" and delimiter == " " else [first[1:].strip() or first, *rest]
        below = head[n_comments].cells
        is_header = len(names) == len(below) and Kind.NUMBER in map(numerals.kind_of, below)
        head = [Row(number, names)] * is_header + head[n_comments:]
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


def _end(text: str, start: int, delimiter: str, found: Layout) -> tuple[int, list[Row]]:
    """Return where the data ends, and the totals and notes below it."""
    end = len(text)
    footers: list[Row] = []
    while (above := text.rfind("\n", start, end)) >= 0 and len(footers) < _MOST_FOOTER_LINES:
        line = text[above + 1 : end]
        # An odd quote closes a cell that began on an earlier line.
        if line.count('"') % 2:
            break
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        if "".join(cells).strip():
            previous = text[text.rfind("\n", 0, above) + 1 : above]
            set_apart = not previous.strip(f"{delimiter} ")
            if not layout.is_footer(cells, found, set_apart=set_apart):
                break
            footers.append(Row(text.count("\n", 0, above) + 2, cells))
        end = above
    return end, footers


def _spelled_columns(width: int, sample: Sequence[Sequence[str]]) -> set[int]:
    """Return the columns whose spelling matters: those of words, and those that may be codes."""
    spelled = set()
    for position in range(width):
        cells = [row[position] for row in sample if position < len(row) and row[position]]
        has_words = cells and numerals.kind_of(cells[0]) > Kind.NUMBER
        if has_words or any(map(assembly.PADDED_OR_LONG.fullmatch, cells)):
            spelled.add(position)
    return spelled
