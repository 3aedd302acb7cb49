"""What a column of written cells holds: numbers, vectors, booleans or text."""

import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.algorithms.arrays import Flags, Floats
from app.errors import Notice, WarningCode, name_some, quote
from app.tables.files import assembly, numerals
from app.tables.files.base import Column, Mark, Options, refusal
from app.tables.table import Text

# More words than this are no slip: the column holds codes, some of which are all digits.
_FEW_STRAYS = 2
_SHARE_OF_STRAYS = 0.02
_SHARE_OF_NUMBERS_WORTH_A_WARNING = 0.25
_SAMPLE_CELLS = 200
_ADVICE: dict[WarningCode, str] = {
    "units_removed": "Read as numbers, without the unit or sign that their cells carry: {}.",
    "decimal_differs": "Read with the other decimal mark than the rest of the file: {}. "
    "If that is wrong, set `decimal`.",
    "na_is_text": "NA was read as a code, like the others beside it: {}. "
    "If it means no value, empty those cells.",
    "mixed_column": "Read as text, because they hold both numbers and words: {}. "
    "To use one as numbers, empty the cells that are not.",
}


@dataclass(frozen=True)
class Cells:
    """A column as parsed. In a workbook it can have both words and known numbers."""

    numbers: Floats | None = None
    words: pa.Array | None = None

    def gaps(self) -> Flags:
        if self.words is not None:
            return np.array(pc.equal(pc.utf8_trim_whitespace(self.words), ""))
        assert self.numbers is not None
        return np.isnan(self.numbers)


def interpret(
    titles: Sequence[str],
    parsed: Sequence[Cells],
    options: Options,
    mark: Mark | None,
    place: Callable[[int], str],
) -> tuple[list[Column], Mark, list[Notice]]:
    """Return the columns, the decimal mark and the warnings.

    `mark` is what the first rows show, and `place` says where a row is in the file.
    """
    kept = [
        (title, cells)
        for title, cells in zip(titles, parsed, strict=True)
        if title or not cells.gaps().all()
    ]
    mark = mark or numerals.decimal_mark(
        cell
        for _, cells in kept
        if cells.words is not None
        for cell in cells.words.filter(pc.match_substring_regex(cells.words, "[0-9][.,][0-9]"))
        .unique()[:10_000]
        .to_pylist()
    )
    reader = _Reader(options, mark, place)
    columns = [reader.column(title, n, cells) for n, (title, cells) in enumerate(kept)]
    notices = [
        Notice(code, _ADVICE[code].format(name_some(names) + reader.first_cases.get(code, "")))
        for code, names in reader.noted.items()
    ]
    return columns, mark or ".", notices


class _Reader:
    def __init__(self, options: Options, mark: Mark | None, place: Callable[[int], str]) -> None:
        self._options = options
        self._mark = mark
        self._place = place
        self.noted: dict[WarningCode, list[str]] = {}
        self.first_cases: dict[WarningCode, str] = {}

    def column(self, title: str, position: int, cells: Cells) -> Column:
        if cells.words is None:
            assert cells.numbers is not None
            return Column(title, cells.numbers)
        encoded = pc.dictionary_encode(cells.words)
        distinct = _one_spelling(encoded.dictionary)
        words = distinct.take(encoded.indices)
        if cells.numbers is not None or _has_numbers(words):
            numbers = self._numbers(title or f"x{position}", words, cells.numbers)
            if numbers is not None:
                return Column(title, numbers, words)
        gaps = numerals.TEXT_GAPS
        if _has_na_among_codes(distinct):
            self.noted.setdefault("na_is_text", []).append(title or f"x{position}")
            gaps -= {"NA"}
        values, rows = _other_values(distinct, gaps), np.asarray(encoded.indices)
        if isinstance(values, list):
            return Column(title, np.array(values, object)[rows].tolist(), words)
        return Column(title, values[rows], words)

    def _numbers(self, name: str, words: pa.Array, known: Floats | None) -> Floats | None:
        """Return the column's numbers, or None if it is not a column of numbers."""
        written = numerals.plain(words)
        if known is not None:
            written = numerals.without(written, ~np.isnan(known))
        present = numerals.flags(written.is_valid())
        mark = self._mark or "."
        unit, values = "", numerals.parse(written, mark)
        if 2 * np.isnan(values[present]).sum() > present.sum():
            written, unit = numerals.without_unit(written)
            values = numerals.parse(written, mark) if unit else values

        strays = present & np.isnan(values)
        if self._options.decimal is None and (self._mark is None or strays.any()):
            other = numerals.parse(written, "," if mark == "." else ".")
            if not np.isnan(other[present]).any():
                if strays.any():
                    self.noted.setdefault("decimal_differs", []).append(name)
                    values, strays = other, np.zeros_like(strays)
                else:
                    self._require_one_reading(name, words, present & (values != other))
        if known is not None:
            values = np.where(present, values, known)
        if strays.any():
            self._judge_strays(name, words, strays, int((~np.isnan(values)).sum()))
            return None
        if unit == "%":
            self._require_all_percentages(name, words, values)
        if unit:
            self.noted.setdefault("units_removed", []).append(name)
        return values

    def _require_one_reading(self, name: str, words: pa.Array, differs: Flags) -> None:
        """A point is taken as decimal, but in a file of semicolons, the sign of decimal commas."""
        if self._options.delimiter != ";":
            differs = differs & numerals.flags(pc.match_substring(words, ","))
        if differs.any():
            raise refusal(
                f"{self._cell(name, words, differs)}, which could have a decimal mark or a "
                'thousands separator. Set `decimal` to "." or ",".',
                "decimal",
            )

    def _require_all_percentages(self, name: str, words: pa.Array, values: Floats) -> None:
        signed = numerals.flags(pc.match_substring(numerals.plain(words), "%"))
        if (bare := ~signed & (np.abs(values) > 0) & (np.abs(values) <= 1)).any():
            raise refusal(
                f"{self._cell(name, words, bare)} among percentages, where it could be a share of "
                "1 or of 100. Write it with a % sign."
            )

    def _judge_strays(self, name: str, words: pa.Array, strays: Flags, n_numbers: int) -> None:
        """Refuse a slip among numbers, and warn of a column that has much of both."""
        n_strays = int(strays.sum())
        few = n_strays < n_numbers and n_strays <= max(_FEW_STRAYS, _SHARE_OF_STRAYS * n_numbers)
        if few and not assembly.names_a_code(name):
            advice = "Correct it, or empty the cell."
            if strays[0]:
                advice += " If this row names the columns, send header=true."
            if numerals.kind_of(words[int(np.argmax(strays))].as_py()) == numerals.Kind.NUMBER:
                advice = "Write all numbers with one decimal mark, and name it in `decimal`."
            raise refusal(f"{self._cell(name, words, strays)}, in a column of numbers. {advice}")
        if n_numbers >= _SHARE_OF_NUMBERS_WORTH_A_WARNING * (n_numbers + n_strays):
            self.noted.setdefault("mixed_column", []).append(name)
            if "mixed_column" not in self.first_cases:
                self.first_cases["mixed_column"] = f". {self._cell(name, words, strays)}"

    def _cell(self, name: str, words: pa.Array, among: Flags) -> str:
        row = int(np.argmax(among))
        return f"{self._place(row)}, column {quote(name)} holds {quote(words[row].as_py())}"


def _one_spelling(words: pa.Array) -> pa.Array:
    """Make equal the words that look equal, but for a separate accent or a no-break space."""
    if not pc.all(pc.string_is_ascii(words)).as_py():
        composed = (unicodedata.normalize("NFC", word) for word in words.to_pylist())
        words = pa.array([word.replace("\u00a0", " ") for word in composed])
    return pc.utf8_trim_whitespace(words)


def _has_numbers(words: pa.Array) -> bool:
    """Judge by cells from all along the column, which spares most text the search for numbers."""
    filled = words.filter(pc.invert(pc.is_in(words, pa.array(numerals.GAPS, words.type))))
    sample = filled[:: len(filled) // _SAMPLE_CELLS + 1].to_pylist()
    return any(numerals.kind_of(word) != numerals.Kind.WORD for word in sample)


def _has_na_among_codes(words: pa.Array) -> bool:
    """Beside EU or ZA, it is more likely North America or Namibia than a gap."""
    codes = words.filter(pc.match_substring_regex(words, "^[A-Z]{2}$")).unique().to_pylist()
    return "NA" in codes and len(codes) > 1


def _other_values(words: pa.Array, gaps: frozenset[str]) -> Floats | list[Text]:
    words = numerals.without(words, pc.is_in(words, pa.array(gaps, words.type)))
    lower = pc.ascii_lower(words)
    if set(lower.drop_null().unique()[:3].to_pylist()) <= {"true", "false"}:
        return list(pc.equal(lower, "true").to_pylist())
    if pc.all(pc.and_(pc.starts_with(words, "["), pc.ends_with(words, "]"))).as_py():
        # pandas writes a list as [1, 2], and an array as [1 2].
        spaced = pc.ascii_trim(pc.replace_substring(words, ",", " "), "[] \n")
        with suppress(pa.ArrowInvalid):
            lists = pc.ascii_split_whitespace(spaced).cast(pa.list_(pa.float64()))
            if (vectors := as_vectors(lists)) is not None:
                return vectors
    return list(words.to_pylist())


def as_vectors(lists: pa.Array) -> Floats | None:
    """Return lists of numbers as a matrix, or None unless they have one length."""
    lengths = pc.list_value_length(lists).drop_null().unique().to_pylist()
    if len(lengths) != 1 or lengths == [0]:
        return None
    matrix = np.full((len(lists), lengths[0]), np.nan)
    flat = np.asarray(lists.flatten().cast(pa.float64(), safe=False))
    matrix[numerals.flags(lists.is_valid())] = flat.reshape(-1, lengths[0])
    return matrix
