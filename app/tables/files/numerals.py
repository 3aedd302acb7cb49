"""The ways in which people write a number, or the lack of one.

The patterns serve both Python's `re`, on a few rows, and Arrow's RE2, on whole columns.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.algorithms.arrays import Flags, Floats
from app.tables.files.base import Mark

TEXT_GAPS = frozenset(
    {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "?"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
GAPS = TEXT_GAPS | {"na", "n.a.", "None", "none", "missing", ".", "-", "--", "\u2013", "\u2014"}
"""Among numbers, more marks mean a gap than among words."""
_LOWER_GAPS = frozenset(gap.lower() for gap in GAPS)
MARKS: tuple[Mark, Mark] = (".", ",")


def _pattern(mark: str, other: str) -> str:
    # Groups of two are India's: 12,34,567.
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{other} '][0-9]{{3}})+"
    indian = rf"[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}|{grouped}" if mark == "." else grouped
    fraction = r"\.[0-9]*" if mark == "." else ",[0-9]+"
    digits = rf"(?:(?:[0-9]+|{indian})(?:{fraction})?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    return rf"(?:[+-]?(?:{digits}|(?i:inf|infinity))|\({digits}\)|{digits}-)"


_NUMBER: dict[Mark, str] = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_CURRENCY = "[$€£¥₹]"
_UNIT = rf" ?(?:%|{_CURRENCY}|°[CF]?|[kcmn]?m|[km]?g|ml|ms)| [A-Za-zμ][A-Za-z/]{{0,7}}[23]?"
_AMOUNT = (
    rf"^(?P<sign>[-(]?)(?P<before>(?:{_CURRENCY} ?)?)"
    rf"(?P<digits>[-+]?[0-9.,' ]*[0-9])(?P<after>(?:{_UNIT})?)(?P<close>\)?)$"
)
_IS_NUMBER = {mark: re.compile(pattern).fullmatch for mark, pattern in _NUMBER.items()}
_IS_AMOUNT = re.compile(_AMOUNT).fullmatch
_ENOUGH_VOTES = 500
_LOOK_ALIKES = {"\u2212": "-", "\u2019": "'"}


class Kind(IntEnum):
    EMPTY = 0
    GAP = 1
    NUMBER = 2
    AMOUNT = 3
    """A number with a unit or a currency."""
    WORD = 4


def kind_of(cell: str) -> Kind:
    cell = _plain(cell)
    if cell.lower() in _LOWER_GAPS:
        return Kind.GAP if cell else Kind.EMPTY
    if _IS_NUMBER["."](cell) or _IS_NUMBER[","](cell):
        return Kind.NUMBER
    amount = _IS_AMOUNT(cell)
    return Kind.AMOUNT if amount and (amount["before"] or amount["after"]) else Kind.WORD


def decimal_mark(cells: Iterable[str]) -> Mark | None:
    """Return the mark of most of the numbers that can be read in only one way."""
    votes: Counter[Mark] = Counter()
    for cell in map(_plain, cells):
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


def _plain(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(str.maketrans(_LOOK_ALIKES))
    return cell.strip()


def plain(cells: pa.Array) -> pa.Array:
    """Return the cells with ASCII for its look-alikes, and null for each gap."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.utf8_normalize(cells, "NFKC")
        for look_alike, character in _LOOK_ALIKES.items():
            cells = pc.replace_substring(cells, look_alike, character)
    return without(cells, pc.is_in(pc.ascii_lower(cells), pa.array(_LOWER_GAPS, cells.type)))


def without(cells: pa.Array, unwanted: pa.Array | Flags) -> pa.Array:
    return pc.if_else(unwanted, pa.scalar(None, cells.type), cells)


def flags(booleans: pa.Array) -> Flags:
    return np.asarray(booleans.fill_null(False))


def without_unit(cells: pa.Array) -> tuple[pa.Array, str]:
    """Take off the unit that most cells carry, and return it too. Other units stay on."""
    parts = pc.extract_regex(cells, _AMOUNT)

    def joined(*names: str) -> pa.Array:
        pieces = (pc.struct_field(parts, name) for name in names)
        return pc.binary_join_element_wise(*pieces, pa.scalar("", cells.type))

    units = pc.utf8_trim_whitespace(joined("before", "after"))
    counts = pc.value_counts(units.drop_null())
    if len(counts):
        commonest = counts[int(np.argmax(counts.field("counts")))].as_py()
        unit = commonest["values"]
        if unit and 2 * commonest["counts"] > len(cells) - cells.null_count:
            carries_it = flags(pc.equal(units, unit))
            return pc.if_else(carries_it, joined("sign", "digits", "close"), cells), unit
    return cells, ""


def parse(cells: pa.Array, mark: Mark) -> Floats:
    """Return each cell's number, or NaN."""
    numbers = without(cells, pc.invert(pc.match_substring_regex(cells, f"^{_NUMBER[mark]}$")))
    negative = flags(pc.or_(pc.starts_with(numbers, "("), pc.ends_with(numbers, "-")))
    numbers = pc.ascii_ltrim(pc.ascii_rtrim(numbers, ")-"), "(+")
    for separator in (" ", "'", "," if mark == "." else "."):
        numbers = pc.replace_substring(numbers, separator, "")
    values = np.asarray(pc.replace_substring(numbers, ",", ".").cast(pa.float64()))
    return np.where(negative, -values, values)
