"""One column of examined cells as numbers, or as whatever else it holds."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.core.preprocessing.columns import Text
from app.core.types import Flags, Floats, Ints
from app.formats.files import numerals
from app.formats.files.assembly import clear_named_numbers
from app.formats.files.base import Cells, Mark, Options
from app.formats.files.words import Words

Categories = Collection[str | None]


class Numbers(NamedTuple):
    values: Floats
    strays: Flags
    """The cells that are neither a number nor a gap. Their values are NaN."""
    unit: str
    """What most cells carry. A cell with another unit is a stray."""
    has_other_mark: bool
    ambiguous: Flags | None
    """The cells that the other mark would change, if nothing says which mark is meant."""


def as_numbers(
    words: Words, codes: Ints, known: Floats | None, mark: Mark | None, *, may_switch: bool
) -> Numbers:
    """`known` has the cells that are numbers already. `may_switch` allows the other mark."""
    present = ~words.is_number_gap[codes]
    if known is not None:
        present &= np.isnan(known)
    units, unit = words.units[codes], 0
    if np.count_nonzero(units):
        counts = np.bincount(units[present], minlength=1)
        unit = int(counts.argmax()) if 2 * counts.max() > counts.sum() else 0
    usable = present & ((units == 0) | (units == unit))

    def read(with_mark: Mark) -> Floats:
        return np.where(usable, words.numbers[with_mark][codes], np.nan)

    values, has_other_mark, ambiguous = read(mark or "."), False, None
    strays = present & np.isnan(values)
    if may_switch and (mark is None or np.count_nonzero(strays)):
        other = read("." if mark == "," else ",")
        if not np.isnan(other[present]).any():
            if has_other_mark := bool(strays.any()):
                values, strays = other, np.zeros_like(strays)
            else:
                ambiguous = present & (values != other)
    if known is not None:
        values = np.where(np.isnan(known), values, known)
    return Numbers(values, strays, words.unit_names[unit], has_other_mark, ambiguous)


def has_na_among_codes(words: Words, codes: Ints) -> bool:
    """Beside EU, or EMEA and APAC, it is more likely North America or Namibia than a gap."""
    if not words.is_na[codes].any() or words.may_be_boolean[codes].all():
        return False
    others = codes[~words.is_text_gap[codes]]
    if 2 in words.code_lengths[others]:
        return True
    others = np.unique(others)
    n_codes = int(np.count_nonzero(words.code_lengths[others]))
    # Where every word is in capitals, a short one such as MALE is no sign of codes.
    return 2 * n_codes > len(others) or (n_codes > 0 and bool(words.has_lower_case[others].any()))


def as_other(words: Words, codes: Ints, *, keep_na: bool) -> Floats | list[Text]:
    """Return booleans, vectors or text."""
    gaps = words.is_text_gap[codes]
    if keep_na:
        gaps &= ~words.is_na[codes]
    strings: Flags | NDArray[np.object_] = words.strings
    if words.may_be_boolean[codes].all():
        strings = words.is_true
    elif words.may_be_a_list[codes].all():
        # pandas writes a list as [1, 2], and an array as [1 2].
        lists = numerals.without(words.text.take(codes), gaps)
        spaced = pc.ascii_trim(pc.replace_substring(lists, ",", " "), "[] \n")
        with suppress(pa.ArrowInvalid):
            vectors = as_vectors(pc.ascii_split_whitespace(spaced).cast(pa.list_(pa.float64())))
            if vectors is not None:
                return vectors
    cells = strings[codes].astype(object, copy=False)
    cells[gaps] = None
    values: list[Text] = cells.tolist()
    return values


def as_declared_text(cells: Cells, options: Options) -> list[Text]:
    """Return text whose only gaps are empty cells, and the labels of numbers in `na_values`."""
    words = Words(cells.as_words(), (), lambda: False)
    text = words.strings[words.codes]
    if cells.numbers is not None:
        clear_named_numbers(numbers := cells.numbers.copy(), options)
        text[np.isnan(numbers)] = ""
    return [word or None for word in text.tolist()]


def as_categories(words: Words, codes: Ints, categories: Categories) -> list[Text]:
    """Return text in which each of these categories is itself, whatever else it looks like."""
    known = set(categories)

    def read(code: int) -> str | None:
        word: str = words.strings[code]
        if word in known:
            return word
        if words.is_text_gap[code]:
            return None
        # Booleans are known in lower case.
        return word.lower() if words.may_be_boolean[code] and word.lower() in known else word

    distinct = {code: read(code) for code in np.unique(codes).tolist()}
    return [distinct[code] for code in codes.tolist()]


def as_vectors(lists: pa.Array) -> Floats | None:
    """Return lists of numbers as a matrix, or None unless they have one length."""
    lengths = pc.list_value_length(lists).drop_null().unique().to_pylist()
    if len(lengths) != 1 or lengths == [0]:
        return None
    matrix = np.full((len(lists), lengths[0]), np.nan)
    flat = np.asarray(lists.flatten().cast(pa.float64(), safe=False))
    matrix[numerals.flags(lists.is_valid())] = flat.reshape(-1, lengths[0])
    return matrix
