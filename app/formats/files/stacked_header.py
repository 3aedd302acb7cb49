"""A header of several rows, as pandas writes for grouped columns and survey tools for questions."""

from collections.abc import Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from app.formats.files.base import Row
from app.formats.files.header import HeaderDetector
from app.formats.files.numerals import Kind, kind_of

_MOST_LEVELS = 4


class Stack(NamedTuple):
    start: int
    stop: int
    """The positions of its first row and of the first row of data."""
    titles: list[str]
    n_index: int


def find(rows: Sequence[Row], detector: HeaderDetector, top: int) -> Stack | None:
    """Look for one around `top`, the row that would otherwise begin the table."""
    for position in range(max(top - 1, 2), min(top + _MOST_LEVELS + 1, len(rows) - 1)):
        if stack := _above_index_names(rows, detector, position, top):
            return stack
    for start in range(max(top - 1, 0), min(top + 1, len(rows) - 2)):
        if stack := _of_two_that_need_each_other(rows, detector, start):
            return stack
    return None


def _above_index_names(
    rows: Sequence[Row], detector: HeaderDetector, position: int, top: int
) -> Stack | None:
    """Below the levels, pandas gives the names of its index in a row that is otherwise empty."""
    cells, left = rows[position].cells, detector.left
    names = [cell for cell in cells if cell]
    edge = left + len(names)
    if cells[left:edge] != names or any(kind_of(name) != Kind.WORD for name in names):
        return None
    start = position
    while (
        position - start < _MOST_LEVELS
        and start
        and any(rows[start - 1].cells[edge:])
        and len(rows[start - 1].cells) == len(cells)
        and not rows[start].follows_a_gap(rows[start - 1])
    ):
        start -= 1
    levels = [row.cells for row in rows[start:position]]
    if len(levels) < 2 or start > top or any(levels[0][: edge - 1]):
        return None
    # Otherwise this is a plain header, some data, and a row of gaps.
    has_groups = not _are_distinct(levels[0][edge:], levels[-1][edge:])
    has_no_corner = not any(cell for level in levels for cell in level[:edge])
    is_of_words = not detector.numbers[start:position].any()
    if not (has_no_corner or (has_groups and (is_of_words or not levels[0][edge - 1]))):
        return None
    titles = [*cells[:edge], *_joined([level[edge:] for level in levels])]
    return Stack(start, position + 1, titles, edge)


def _of_two_that_need_each_other(
    rows: Sequence[Row], detector: HeaderDetector, start: int
) -> Stack | None:
    """Find two rows of which neither names every column, though together they do."""
    upper, lower, left = rows[start].cells, rows[start + 1].cells, detector.left
    has_years = detector.holds_years(start + 1)
    if detector.numbers[start] or (detector.numbers[start + 1] and not has_years):
        return None
    titles = _joined([upper, lower])
    is_needed = not _are_distinct(upper, titles) and not _are_distinct(lower, titles)
    if not (is_needed and _are_distinct(titles, titles) and any(upper[left + 1 :])):
        return None
    # Otherwise the upper may be a title, or the lower a row of data.
    are_labels = detector.is_label[start] and (has_years or detector.is_label[start + 1])
    repeats = any(len({*filter(None, row)}) < sum(map(bool, row)) for row in (upper, lower))
    fill_each_other = (
        sum(map(bool, upper)) > 2
        and any(below and not above for above, below in zip(upper, lower, strict=False))
        and not any(lower[: left + 1])
        and all(any(row.cells[left : left + 1]) for row in [rows[start], *rows[start + 2 :]])
    )
    return (
        Stack(start, start + 2, titles, 0) if (are_labels and repeats) or fill_each_other else None
    )


def _are_distinct(names: Sequence[str], used: Sequence[str]) -> bool:
    """Tell whether each column that has a cell in `used` has a name of its own."""
    needed = [name for name, cell in zip_longest(names, used, fillvalue="") if cell]
    return all(needed) and len(set(needed)) == len(needed)


def _joined(levels: Sequence[Sequence[str]]) -> list[str]:
    """A group's name may stand only above its first column, as in merged cells."""
    columns = zip_longest(*levels, fillvalue="")

    def inherit(before: tuple[str, ...], column: tuple[str, ...]) -> tuple[str, ...]:
        first = next((level for level, cell in enumerate(column) if cell), 0)
        return (*before[:first], *column[first:])

    return [
        " ".join(dict.fromkeys(filter(None, column))) for column in accumulate(columns, inherit)
    ]
