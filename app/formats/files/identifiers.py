"""Which column names the rows, and which others hold numbers that measure nothing."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from app.core.preprocessing.columns import Text
from app.core.types import Floats
from app.formats.files.base import Column
from app.formats.files.numerals import Kind, kind_of
from app.formats.table import LARGEST_EXACT_INTEGER, Name

_SURE_ID = re.compile(r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*)|.*[a-z]I[dD]")
_ID = re.compile(rf"{_SURE_ID.pattern}|(?i:row[\W_]?names?|index|no\.?|nr\.?|#|unnamed: 0)")
_CODE = re.compile(r"(?i:.*(id|code|zip|phone|sku)|(.*[\W_])?(no|nr|key)\.?)|.*[a-z]No")

# The next are for a title in lower case, with nothing between its words.
_NUMBER = "(?:id|no|nr|num|number|nummer|code|key|ref|#)"
_NUMBERED_THINGS = (
    "account|acct|article|booking|card|case|claim|client|contract|cust|customer|emp|employee|geo"
    "|household|invoice|item|job|kunden|line|loan|member|order|part|participant|passenger|patient"
    "|person|phone|policy|post|postal|product|receipt|record|reference|respondent|roll|row|sample"
    "|serial|session|shop|specimen|store|student|subject|ticket|transaction|user|vendor|video|zip"
)
_LIKELY_ID = re.compile(
    rf".*(?:{_NUMBERED_THINGS}){_NUMBER}+|.*fips(?:code)?|zip|sku|ssn|isbn|s[lr]?no"
)
# These are ids only if their numbers look so too, as "movieid" ends as "paid" and "acid" do.
_POSSIBLE_ID = re.compile(
    rf"(?i:.*[\W_]{_NUMBER}\.?|.+(?:number|nummer|code))|.*[a-z](?:No|Nr|Num|Key)"
    r"|(?i:(?!.*(?:acid|aid|brid|fluid|grid|humid|lipid|liquid|oid|rapid|solid|valid|vid)$)..+id)"
)
# One search spares most titles of a wide table all the patterns above.
_SIGN_OF_AN_ID = re.compile(f"{_NUMBER}|row|index|unnamed|fips|zip|sku|ssn|isbn")
_BETWEEN_WORDS = re.compile(r"[^\w#]|_")
_LONGEST_TITLE = 100

_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,14})(?:[.,]0)?")
# Fewer numbers than this can run on by chance.
_SHORTEST_RUN_FROM_ONE = 5
_SHORTEST_RUN = 10
# Measurements that fill their range repeat. With this many repeats expected, none is a freak.
_REPEATS_EXPECTED = 8
_NARROWEST_PADDED_CODE = 3
_SMALLEST_SERIAL = 1_000


@dataclass
class Identifiers:
    """Columns are given by their positions."""

    position: int | None = None
    index: Sequence[Name] | None = None
    as_text: dict[int, list[Text]] = field(default_factory=dict)
    """Columns that are plainly ids or codes, with their cells."""
    set_aside: list[int] = field(default_factory=list)
    """Those that stay numbers, so that a caller can still use them."""
    guessed: list[int] = field(default_factory=list)


def may_hold_letters(title: str) -> bool:
    """Tell whether a title promises labels, such as postcodes, which only look like numbers."""
    return len(title) <= _LONGEST_TITLE and bool(_ID.fullmatch(title) or _CODE.fullmatch(title))


def as_written(column: Column) -> list[str | None]:
    """Return the cells of a column of numbers, with None for a gap."""
    assert column.spelling is not None
    assert isinstance(column.values, np.ndarray)
    cells = zip(column.spelling.to_pylist(), np.isnan(column.values).tolist(), strict=True)
    return [
        None if is_gap and not (column.fault and kind_of(cell) > Kind.GAP) else cell.strip()
        for cell, is_gap in cells
    ]


def find(columns: Sequence[Column], *, has_header: bool) -> Identifiers:
    found = Identifiers()
    for position, column in enumerate(columns if len(columns) > 1 else ()):
        is_marked = column.is_index or (has_header and not column.title)
        has_a_sign = column.loses_digits or _SIGN_OF_AN_ID.search(column.title.lower())
        if position == 0 or is_marked or has_a_sign:
            _Candidate(column, position, is_marked=is_marked).add_to(found)
    return found


class _Candidate:
    """A column that may hold ids. `is_marked` says that it is an index, or lacks a name."""

    def __init__(self, column: Column, position: int, *, is_marked: bool) -> None:
        self._column, self._position = column, position
        self._title = title = column.title[-_LONGEST_TITLE:]
        values = column.values
        self._numbers = values if isinstance(values, np.ndarray) and _are_whole(values) else None
        self._is_declared = is_marked or bool(_ID.fullmatch(title))
        self._is_guessed = (
            not self._is_declared
            and self._numbers is not None
            and _look_like_ids(self._numbers, title, is_first=position == 0)
        )
        # An index that pandas wrote may repeat, and is still no feature.
        self._may_repeat = column.is_index or (is_marked and position == 0)

    def add_to(self, found: Identifiers) -> None:
        column, position, is_guessed = self._column, self._position, self._is_guessed
        ids = _ids(column, may_repeat=self._may_repeat) if self._may_name_rows() else None
        if ids is not None and found.index is None:
            found.position, found.index = position, ids
            if isinstance(ids[0], str):
                found.as_text[position] = list(map(str, ids))
        elif isinstance(column.values, list) or column.values.ndim > 1:
            return
        elif (cells := self._as_codes(ids)) is not None:
            found.as_text[position] = cells
        elif is_guessed := is_guessed or column.is_index or _is_padded_code(column):
            found.set_aside.append(position)
        if is_guessed:
            found.guessed.append(position)

    def _may_name_rows(self) -> bool:
        if self._numbers is None:
            return self._position == 0 or self._is_declared or _is_a_likely_id(self._title)
        if not self._is_declared:
            return self._is_guessed
        return bool(self._title) or self._may_repeat or _count_up(self._numbers)

    def _as_codes(self, ids: Sequence[Name] | None) -> list[Text] | None:
        """Return as text the numbers that are surely no measure of anything."""
        if ids is not None and self._is_declared and (self._title or self._may_repeat):
            return list(map(str, ids))
        if self._column.loses_digits and may_hold_letters(self._title):
            return list(as_written(self._column))
        if self._numbers is not None and _SURE_ID.fullmatch(self._title):
            return [None if math.isnan(x) else str(int(x)) for x in self._numbers.tolist()]
        return None


def _is_a_likely_id(title: str) -> bool:
    return bool(_LIKELY_ID.fullmatch(_BETWEEN_WORDS.sub("", title.lower())))


def _are_whole(values: Floats) -> bool:
    """Gaps aside."""
    present = values[~np.isnan(values)]
    is_whole = np.isfinite(present) & (present == np.rint(present))
    return values.ndim == 1 and len(present) > 0 and bool(is_whole.all())


def _look_like_ids(numbers: Floats, title: str, *, is_first: bool) -> bool:
    # A column of 0 and 1 answers a question, whatever its name.
    if _is_a_likely_id(title) and np.nanmax(numbers) > 1:
        return True
    if not _POSSIBLE_ID.fullmatch(title):
        return is_first and _count_up(numbers)
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    have_one_width = low >= _SMALLEST_SERIAL and len(f"{low:.0f}") == len(f"{high:.0f}")
    are_distinct = len(np.unique(numbers)) == len(numbers)
    if (
        title.lower().endswith("id")
        and high > 1
        and (have_one_width or is_first or (are_distinct and len(numbers) >= _SHORTEST_RUN))
    ):
        return True
    return bool(have_one_width and are_distinct) or _count_up(numbers)


def _count_up(numbers: Floats) -> bool:
    """Tell a running number, which may have been sorted by another column or have lost rows."""
    n, steps = len(numbers), np.diff(numbers)
    if (steps == 1).all():
        return n >= (_SHORTEST_RUN_FROM_ONE if numbers[0] in (0, 1) else _SHORTEST_RUN)
    span = np.ptp(numbers) + 1
    if not span <= 2 * n or len(np.unique(numbers)) < n:
        return False
    is_sorted = bool((steps > 0).all() or (steps < 0).all())
    has_one_hole = is_sorted and span <= n + 1 and n >= _SHORTEST_RUN
    return bool(has_one_hole or n * n / (2 * span) >= _REPEATS_EXPECTED)


def _is_padded_code(column: Column) -> bool:
    """Tell digits of one width with leading zeros, such as 01001, from months and hours."""
    if not column.loses_digits:
        return False
    cells = [cell for cell in as_written(column) if cell]
    widths = set(map(len, cells))
    is_padded = any(cell.startswith("0") for cell in cells) and all(map(str.isdigit, cells))
    return is_padded and len(widths) == 1 and min(widths) >= _NARROWEST_PADDED_CODE


def _ids(column: Column, *, may_repeat: bool) -> Sequence[Name] | None:
    """Return the rows' names, if every row has one. Each is the number or the text in the file."""
    values = column.values
    ids: Sequence[Name]
    if isinstance(values, list):
        ids = [value for value in values if isinstance(value, str)]
    elif not _are_whole(values) or not np.isfinite(values).all():
        return None
    elif column.spelling is not None:
        cells = [cell or "" for cell in as_written(column)]
        integers = [int(match[1]) for match in map(_INTEGER.fullmatch, cells) if match]
        ids = integers if len(integers) == len(cells) else cells
    elif np.abs(values).max() > LARGEST_EXACT_INTEGER:
        return None
    else:
        ids = values.astype(np.int64).tolist()
    return ids if len(ids if may_repeat else set(ids)) == len(values) else None


def is_title_of_ids(title: str) -> bool:
    return bool(_SURE_ID.fullmatch(title[-_LONGEST_TITLE:]))


def holds_ids(title: str, numbers: Floats, *, is_first: bool) -> bool:
    """Judge a column of numbers that came in no file, as one that did would be."""
    title = title[-_LONGEST_TITLE:]
    if not (is_first or _SIGN_OF_AN_ID.search(title.lower())) or not _are_whole(numbers):
        return False
    is_declared = _SURE_ID.fullmatch(title) or (_ID.fullmatch(title) and _count_up(numbers))
    return bool(is_declared) or _look_like_ids(numbers, title, is_first=is_first)
