"""Which of a workbook's sheets holds the table."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from app.errors import name_some, quote
from app.tables.files.base import Row, refusal
from app.tables.files.numerals import Kind
from app.tables.files.survey import kinds_of

_NAME_OF_NOTES = re.compile(r"notes?|read ?me|about|info\w*|meta ?data|cover|contents", re.I)
_MOST_ROWS_OF_NOTES = 30
_FEW_NUMBERS = 3


def named(wanted: str, names: Sequence[str]) -> str:
    """Find a sheet by its name, by its position, or by its name in any case."""
    choices = {name.strip().casefold(): name for name in reversed(names)}
    choices |= {str(number): name for number, name in enumerate(names, 1)}
    if chosen := wanted if wanted in names else choices.get(wanted.strip().casefold()):
        return chosen
    raise refusal(
        f"There is no sheet {quote(wanted)}. Set `sheet` to one of {name_some(names)}.", "sheet"
    )


def likeliest(heads: Mapping[str, Sequence[Row]]) -> str:
    """Return the first sheet that holds numbers, but prefer a table to notes that hold a few."""

    def rank(name: str) -> tuple[bool, bool]:
        kinds = kinds_of(heads[name])
        numbers = (kinds == Kind.NUMBER).sum(axis=1)
        # Such notes are a list of labels, each with a value of whatever kind.
        is_list = len(kinds) <= _MOST_ROWS_OF_NOTES and numbers.max() <= 1
        is_list &= bool((kinds != Kind.EMPTY).sum(axis=1).max() == 2)
        is_motley = ((kinds[1:] == Kind.WORD).sum(axis=1) == 2).any() and numbers.any()
        is_notes = bool(_NAME_OF_NOTES.fullmatch(name.strip())) or bool(
            is_list and (is_motley or 0 < numbers.sum() <= _FEW_NUMBERS)
        )
        return is_notes, 2 * int(np.count_nonzero(numbers)) <= len(kinds)

    return min(heads, key=rank)
