"""The ways in which people write a number, or the lack of one.

The patterns serve both Python's `re`, on a few rows, and Arrow's RE2, on whole columns.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.core.types import Flags, Floats
from app.formats.files.base import Mark

TEXT_GAPS = frozenset(
    {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "?"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
GAPS = TEXT_GAPS | {"na", "n.a.", "None", "none", "missing", ".", "-", "--", "\u2013", "\u2014"}
"""Among numbers, more marks mean a gap than among words."""
_LOWER_GAPS = frozenset(gap.lower() for gap in GAPS)
COLON_GAP = r"^ *: ?[@A-Za-z]{0,3} *$"
"""Eurostat's gap, which may carry flags."""
OFFICIAL_GAP = rf"{COLON_GAP}|^(?:\.{{2,3}}|…|\[[cxz]\])$"
"""With those of the World Bank and of Britain's statistics office."""
_FLAGGED = r"^(.*[0-9]) \(?[bcdefimnprsuz]{1,4}\)?$"
PADDED_OR_LONG = r"^ *(?:0[0-9]+|-?[0-9]{16,}|[0-9]+[eE][0-9]+) *$"
"""Digits that a number would lose, and codes such as 12E3 that only look like a power of ten."""
MARKS: tuple[Mark, Mark] = (".", ",")


def _pattern(mark: str, other: str) -> str:
    # Groups of two are India's: 12,34,567.
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{other} '][0-9]{{3}})+"
    indian = rf"[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}|{grouped}" if mark == "." else grouped
    fraction = r"\.[0-9]*" if mark == "." else ",[0-9]+"
    digits = rf"(?:(?:[0-9]+|{indian})(?:{fraction})?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    return rf"(?:[+-]?(?:{digits}|(?i:inf|infinity))|\({digits}\)|{digits}-)"


_NUMBER: dict[Mark, str] = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)(?: |$))"
# One letter against the digits is more often a code, as in seat 12A, unless it is a common unit.
_UNIT = (
    rf" ?(?:%|{_CURRENCY}|°[CF]?|[gmshltLVW]|m[23]|[A-Za-zμ][A-Za-z/]{{1,7}}[23]?)| [A-Za-zμ][23]?"
)
_NO_UNITS = ("", "st", "nd", "rd", "th", "am", "pm", "AM", "PM")
_AMOUNT = (
    rf"^(?P<sign>[-+(]?)(?P<before>(?:{_CURRENCY} *)?)"
    rf"(?P<digits>[-+]?[0-9.,' ]*[0-9])(?P<after>(?:{_UNIT})?)(?P<close>\)?)$"
)
_DIGITS = "[0-9.,' ]*[0-9] *"
# How accountants write a negative amount and a zero, and the usual way to write the same.
_ACCOUNTANTS = {
    rf"^({_CURRENCY}) *\(({_DIGITS})\)$": r"(\1\2)",
    rf"^\(({_DIGITS})\) *({_CURRENCY}|%)$": r"(\1\2)",
    rf"^({_CURRENCY} *{_DIGITS})-$": r"-\1",
    rf"^({_DIGITS})- *({_CURRENCY}|%)$": r"-\1\2",
    rf"^({_CURRENCY}) *-$": r"\1 0",
    rf"^- *({_CURRENCY})$": r"0\1",
}
_ANY_ACCOUNTANTS = "|".join(_ACCOUNTANTS)
_IS_ACCOUNTANTS = re.compile(_ANY_ACCOUNTANTS).match
MULTIPLE = re.compile(rf"{_CURRENCY}?(?:[kKMB]|MM|[mb]n|[Mm]io|Mrd|[mb]illion|thousand)")
"""Units that multiply their number."""
_IS_NUMBER = {mark: re.compile(pattern).fullmatch for mark, pattern in _NUMBER.items()}
_IS_AMOUNT = re.compile(_AMOUNT).fullmatch
_IS_OFFICIAL_GAP = re.compile(OFFICIAL_GAP).match
LONGEST_NUMBER = 400
_ENOUGH_VOTES = 500
_SAMPLE_CELLS = 200
_LOOK_ALIKES = {"\u2212": "-", "\u2019": "'"}


class Kind(IntEnum):
    EMPTY = 0
    GAP = 1
    NUMBER = 2
    AMOUNT = 3
    """A number with a unit or a currency."""
    WORD = 4


def kind_of(cell: str) -> Kind:
    if len(cell) > LONGEST_NUMBER:
        return Kind.WORD
    cell = _plain(cell)
    if cell.lower() in _LOWER_GAPS or _IS_OFFICIAL_GAP(cell):
        return Kind.GAP if cell else Kind.EMPTY
    if _IS_NUMBER["."](cell) or _IS_NUMBER[","](cell):
        return Kind.NUMBER
    amount = _IS_AMOUNT(cell)
    has_unit = amount and (amount["before"] + amount["after"]).strip() not in _NO_UNITS
    return Kind.AMOUNT if has_unit else Kind.WORD


def decimal_mark(cells: Iterable[str]) -> Mark | None:
    """Return the mark of most of the numbers that can be read in only one way."""
    votes: Counter[Mark] = Counter()
    for cell in (_plain(each) for each in cells if len(each) <= LONGEST_NUMBER):
        if "." in cell or "," in cell:
            amount = _IS_AMOUNT(cell)
            fits = [
                mark for mark in MARKS if _IS_NUMBER[mark](amount["digits"] if amount else cell)
            ]
            if len(fits) == 1:
                votes[fits[0]] += 1
                if votes[fits[0]] == _ENOUGH_VOTES:
                    break
    return votes.most_common(1)[0][0] if votes else None


def shows_thousands(
    cells: pa.Array, n_columns: int, separator: Mark, delimiter: str | None
) -> bool:
    """Tell whether a column's 1,300 is a whole number, in a file where no cell alone says so.

    Whoever writes decimals writes either 800,000 and 1,300, or 800 and 1,3. And decimal commas
    seldom come with commas between the cells, so there less is proof enough.
    """

    def has(pattern: str) -> Flags:
        found = flags(pc.match_substring_regex(cells, rf"^[^\pL\pN]*{pattern}[^\pN]*$"))
        return np.asarray(found.reshape(n_columns, -1).any(axis=1))

    grouped = f"[1-9][0-9]{{0,2}}[{separator}][0-9]{{2}}"
    is_round = has(f"{grouped}0")
    if separator != delimiter:
        return bool((is_round & has("[1-9][0-9]{2}")).any())
    signs = is_round | has("[1-9][0-9]{0,2}") | has(f"(?:{_CURRENCY}.*|.*{_CURRENCY})")
    return bool((signs & has(f"{grouped}[0-9]")).any())


def _plain(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(str.maketrans(_LOOK_ALIKES))
    cell = cell.strip()
    for pattern, usual in _ACCOUNTANTS.items() if _IS_ACCOUNTANTS(cell) else ():
        cell = re.sub(pattern, usual, cell)
    return cell


def plain(cells: pa.Array) -> pa.Array:
    """Return the cells with ASCII for its look-alikes, and null for each gap."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.utf8_normalize(cells, "NFKC")
        for look_alike, character in _LOOK_ALIKES.items():
            cells = pc.replace_substring(cells, look_alike, character)
    if pc.any(pc.match_substring_regex(cells, _ANY_ACCOUNTANTS)).as_py():
        for pattern, usual in _ACCOUNTANTS.items():
            cells = pc.replace_substring_regex(cells, pattern, usual)
    is_gap = pc.is_in(pc.ascii_lower(cells), pa.array(_LOWER_GAPS, cells.type))
    return without(cells, pc.or_(is_gap, pc.match_substring_regex(cells, OFFICIAL_GAP)))


def without(cells: pa.Array, unwanted: pa.Array | Flags) -> pa.Array:
    return pc.if_else(unwanted, pa.scalar(None, cells.type), cells)


def flags(booleans: pa.Array) -> Flags:
    return np.asarray(booleans.fill_null(False))


def without_flags(cells: pa.Array) -> pa.Array:
    """Take off the letters by which Eurostat calls a value provisional, estimated and so on."""
    return pc.replace_substring_regex(cells, _FLAGGED, r"\1")


def split_units(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return each cell without its unit or currency, and that, which may be empty."""
    bare = pc.match_substring_regex(cells, "^[-+0-9.,' ]*(?:[eE][-+]?[0-9]+)?$")
    parts = pc.extract_regex(without(cells, bare), _AMOUNT)
    nothing = pa.scalar("", cells.type)

    def joined(*names: str) -> pa.Array:
        return pc.binary_join_element_wise(*(pc.struct_field(parts, n) for n in names), nothing)

    units = pc.utf8_trim_whitespace(joined("before", "after")).fill_null(nothing)
    has_none = pc.is_in(units, pa.array(_NO_UNITS, cells.type))
    digits = pc.if_else(has_none, cells, joined("sign", "digits", "close"))
    return digits, pc.if_else(has_none, nothing, units)


def parse_plain(cells: pa.Array, n_columns: int, mark: Mark | None) -> tuple[Floats, Flags, Flags]:
    """Read columns of numbers as programs write them, and with no `mark` only whole ones.

    Returns a row of values for each column, whether it has nothing else but gaps, and whether its
    numbers lose digits.
    """
    values, is_plain = _plain_values(cells, mark)
    loses_digits = values == np.rint(values)
    loses_digits[loses_digits] = flags(
        pc.match_substring_regex(cells.filter(loses_digits), PADDED_OR_LONG)
    )
    return (
        values.reshape(n_columns, -1),
        np.logical_and.reduce(is_plain.reshape(n_columns, -1), axis=1),
        loses_digits.reshape(n_columns, -1).any(axis=1),
    )


def _plain_values(cells: pa.Array, mark: Mark | None) -> tuple[Floats, Flags]:
    """Return each cell's number or NaN, and whether the cell is a number or a gap."""
    if mark == ".":
        # This is three times as quick as a pattern, but slow to fail, hence the sample.
        with suppress(pa.ArrowInvalid):
            cells[:: len(cells) // _SAMPLE_CELLS + 1].cast(pa.float64())
            return np.asarray(cells.cast(pa.float64())), np.ones(len(cells), np.bool_)
    cells = pc.ascii_trim(cells, " \t")
    digits = rf"[0-9]+(?:[{mark}][0-9]+)?(?:[eE][+-]?[0-9]+)?" if mark else "[0-9]+"
    is_number = flags(pc.match_substring_regex(cells, f"^-?{digits}$"))
    numbers = cells.filter(is_number)
    values = np.full(len(cells), np.nan)
    pointed = pc.replace_substring(numbers, ",", ".") if mark == "," else numbers
    values[is_number] = np.asarray(pointed.cast(pa.float64()))
    return values, is_number | flags(pc.is_in(cells, pa.array(GAPS, cells.type)))


def parse(cells: pa.Array, mark: Mark) -> Floats:
    """Return each cell's number, or NaN."""
    numbers = without(cells, pc.invert(pc.match_substring_regex(cells, f"^{_NUMBER[mark]}$")))
    negative = flags(pc.or_(pc.starts_with(numbers, "("), pc.ends_with(numbers, "-")))
    numbers = pc.ascii_ltrim(pc.ascii_rtrim(numbers, ")-"), "(+")
    for separator in (" ", "'", "," if mark == "." else "."):
        numbers = pc.replace_substring(numbers, separator, "")
    values = np.asarray(pc.replace_substring(numbers, ",", ".").cast(pa.float64()))
    return np.where(negative, -values, values)
