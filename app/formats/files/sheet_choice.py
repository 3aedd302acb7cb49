"""Which of a workbook's sheets holds the table."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from app.core.errors import name_some, quote
from app.formats.files.base import Row, refusal
from app.formats.files.header import kinds_of
from app.formats.files.numerals import Kind

_NAME_OF_NOTES = re.compile(r"notes?|read ?me|about|info(rmation)?|meta ?data|cover|contents", re.I)
_SHARE_OF_WORDS = 0.1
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
    kinds = {name: kinds_of(head) for name, head in heads.items()}
    numbers = {name: (kinds[name] == Kind.NUMBER).sum(axis=1) for name in heads}
    n_cells = {name: np.count_nonzero(kinds[name]) for name in heads}
    most_numbers = max(each.sum() for each in numbers.values())

    def rank(name: str) -> tuple[bool, bool]:
        is_notes = (
            _NAME_OF_NOTES.fullmatch(name.strip()) and numbers[name].sum() < most_numbers
        ) or (
            _is_a_list_of_facts(kinds[name])
            and (numbers[name].sum() < most_numbers or n_cells[name] < max(n_cells.values()))
        )
        return bool(is_notes), 2 * int(np.count_nonzero(numbers[name])) <= len(numbers[name])

    return min(heads, key=rank)


def _is_a_list_of_facts(kinds: NDArray[np.int8]) -> bool:
    """Tell labels with one value each, of which few are numbers, or some are words."""
    is_number = kinds == Kind.NUMBER
    if is_number.sum(axis=1).max() != 1 or (kinds != Kind.EMPTY).sum(axis=1).max() < 2:
        return False
    values = kinds[:, is_number.sum(axis=0).argmax()]
    # One word may be the header.
    n_numbers, n_words = (
        np.sum(values == Kind.NUMBER),
        np.sum(values[values != Kind.EMPTY][1:] == Kind.WORD),
    )
    return bool(n_numbers <= _FEW_NUMBERS or n_words >= _SHARE_OF_WORDS * n_numbers)
