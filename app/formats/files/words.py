"""The distinct cells of several columns, each examined once for all that it might be.

A call into Arrow costs as much as some hundred cells, so a wide table cannot afford one for each
column.
"""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.core.types import Flags, Floats, Ints
from app.formats.files import numerals
from app.formats.files.base import Mark, composed

# A cell that is neither short nor begins like a number is spared the slower patterns.
_MAY_BE_A_NUMBER = r"^.{0,4}[^\pL]*\pN|^.{0,9}$|^[^\pL]*-[^\pL]*$"


class Words:
    """Each attribute that is an array has an entry for each distinct cell."""

    def __init__(
        self, cells: pa.Array, na_values: Collection[str], has_flags: Callable[[], bool]
    ) -> None:
        encoded = pc.dictionary_encode(cells)
        self.codes: Ints = np.asarray(encoded.indices).astype(np.int64)
        """The entry of each cell."""
        self.text = _one_spelling(encoded.dictionary)
        self.is_named_gap = self.among({"", *na_values})
        self.is_text_gap = self.is_named_gap | self.among(numerals.TEXT_GAPS)

        tried = self.matching(_MAY_BE_A_NUMBER) & ~self.is_named_gap
        tried &= np.asarray(pc.utf8_length(self.text)) <= numerals.LONGEST_NUMBER
        written = numerals.plain(self.text.filter(tried))
        self.is_number_gap = _spread(numerals.flags(written.is_null()), tried, False)
        self.is_number_gap |= self.is_named_gap
        unflagged = numerals.without_flags(written)
        flagged = numerals.flags(pc.not_equal(unflagged, written))
        has_both = flagged.any() and has_flags()
        self.is_marked = _spread(flagged & has_both, tried, False)
        """Whether it has a flag, or is a gap, as only a statistics office writes them."""
        self.is_marked |= self.matching(numerals.OFFICIAL_GAP) & ~self.is_named_gap

        digits, units = numerals.split_units(unflagged if has_both else written)
        self.numbers: dict[Mark, Floats] = {
            mark: _spread(numerals.parse(digits, mark), tried, np.nan) for mark in numerals.MARKS
        }
        """Whatever the unit."""
        self.is_number = ~(np.isnan(self.numbers["."]) & np.isnan(self.numbers[","]))
        names = pc.dictionary_encode(pa.concat_arrays([pa.array([""], units.type), units]))
        self.unit_names: list[str] = names.dictionary.to_pylist()
        self.units: Ints = _spread(np.asarray(names.indices)[1:], tried, 0)
        """A position in `unit_names`, where 0 is no unit."""

    def among(self, words: Collection[str]) -> Flags:
        return numerals.flags(pc.is_in(self.text, pa.array(words, self.text.type)))

    def matching(self, pattern: str) -> Flags:
        return numerals.flags(pc.match_substring_regex(self.text, pattern))

    @cached_property
    def strings(self) -> NDArray[np.object_]:
        return np.asarray(self.text)

    @cached_property
    def is_na(self) -> Flags:
        return self.among(["NA"]) & ~self.is_named_gap

    @cached_property
    def is_true(self) -> Flags:
        return self.matching("^(?i:true)$")

    @cached_property
    def may_be_boolean(self) -> Flags:
        return self.is_text_gap | self.matching("^(?i:true|false)$")

    @cached_property
    def may_be_a_list(self) -> Flags:
        brackets = pc.and_(pc.starts_with(self.text, "["), pc.ends_with(self.text, "]"))
        return self.is_text_gap | numerals.flags(brackets)

    @cached_property
    def code_lengths(self) -> Ints:
        """The length of each word of two to five capitals, such as EU or LATAM, and otherwise 0."""
        return np.where(self.matching("^[A-Z]{2,5}$"), np.asarray(pc.binary_length(self.text)), 0)

    @cached_property
    def has_lower_case(self) -> Flags:
        return self.matching("[a-z]")

    @cached_property
    def has_mark(self) -> dict[Mark, Flags]:
        return {mark: self.matching(f"[{mark}]") for mark in numerals.MARKS}

    @cached_property
    def loses_digits(self) -> Flags:
        return self.matching(numerals.PADDED_OR_LONG)


def _spread(values: NDArray[Any], mask: Flags, otherwise: object) -> NDArray[Any]:
    spread = np.full(len(mask), otherwise, values.dtype)
    spread[mask] = values
    return spread


def _one_spelling(words: pa.Array) -> pa.Array:
    """Make equal the words that look equal, but for a separate accent or a no-break space."""
    if not pc.all(pc.string_is_ascii(words)).as_py():
        spelt = [composed(word).replace("\u00a0", " ") for word in words.to_pylist()]
        words = pa.array(spelt, words.type)
    return pc.utf8_trim_whitespace(words)
