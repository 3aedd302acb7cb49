"""Bytes into text, and text into rows of cells."""

import codecs
import csv
import io
import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import chardet

from app.core.errors import quote
from app.errors import InvalidRequestError
from app.formats.files.base import JUDGED_COLUMNS, Mark, Row, refusal
from app.formats.files.numerals import Kind, kind_of

NO_DELIMITER = "\x1f"
"""Stands for the delimiter of a file with one column."""

# Among all encodings, a short Western file is more often misjudged than not.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030")
_DELIMITERS = ("\t", ";", "|", ",")
_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 100_000
_FEWEST_SAMPLE_ROWS = 8
_MOST_WORDS_IN_A_NAME = 4
_SHARE_OF_EVEN_ROWS = 0.75
_EXCEL_HINT = re.compile(r'"?sep=([\t !#-~])"?[,;\t ]*\n')
_QUOTED = re.compile('"[^"]*"')
_WIDE_SPACE = re.compile(r" {2,}")

csv.field_size_limit(2**31 - 1)


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text, with one kind of line end, and its encoding."""
    # ASCII says nothing of the encoding, yet chardet would take as long over it as the parsing,
    # and would take a header that begins "BMI" for the signature of a bitmap.
    evidence = b"" if content.isascii() else content.lstrip(string.ascii_letters.encode())
    encoding = (
        encoding
        or chardet.detect(
            evidence, include_encodings=_ENCODINGS, max_bytes=len(content) + 1, compat_names=False
        )["encoding"]
    )
    if encoding is None:
        raise refusal(
            "The file is not CSV, TSV, JSON, Excel, Parquet, npy, SPSS, Stata or ARFF. Save the "
            "table as one of these; if it is text, name its `encoding`."
        )
    try:
        # Decoding an empty file would not look at the name.
        text, name = content.decode(encoding), codecs.lookup(encoding).name
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise refusal(
            f"Line {line:,} is not {quote(encoding)} text. Name the file's `encoding`, or save it "
            "as UTF-8.",
            "encoding",
        ) from None
    except (LookupError, ValueError):
        raise refusal(
            f"{quote(encoding)} is not an encoding of this file. Name one such as utf-8 or cp1252.",
            "encoding",
        ) from None
    # Some programs pad with NULs, and DOS ended a file with Ctrl-Z.
    text = text.replace("\0", "") if "\0" in text else text
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    return text.removeprefix("\ufeff").removesuffix("\x1a"), name


def lines(text: str, start: int = 0) -> Iterator[str]:
    """Yield the lines one by one, so that a look at the first few costs nothing."""
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def rows(text: str, delimiter: str, first_line: int = 1) -> Iterator[Row]:
    ended = False

    def source() -> Iterator[str]:
        nonlocal ended
        yield from lines(text)
        ended = True

    reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True)
    line = first_line
    for cells in reader:
        if ended:
            raise refusal(f"Line {line:,} opens a quote that is never closed. Close or remove it.")
        yield Row(line, cells)
        line = first_line + reader.line_num


def is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith("# ") or cells[0] == "#"


def most_columns(text: str, delimiter: str | None, limit: int) -> int:
    """Count the cells of the first lines that could pass the limit, without splitting them."""
    long_lines = (line for line in islice(lines(text), _SAMPLE_ROWS) if len(line) > limit)
    unquoted = (_QUOTED.sub("", line) for line in long_lines)
    counts = (
        max(map(line.count, delimiter or _DELIMITERS)) or (0 if delimiter else line.count(" "))
        for line in unquoted
    )
    return max(counts, default=0) + 1


def separate(text: str, delimiter: str | None, decimal: Mark | None) -> tuple[str, str]:
    """Return the text, made ready to be split, and the delimiter to split it by."""
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = text[hint.end() - 1 :], delimiter or hint[1]
    delimiter = delimiter or _detect(text, decimal)
    if delimiter != " ":
        return text, delimiter
    # Aligned cells may hold single spaces, as in "New York".
    sample = "".join(islice(lines(text), _SAMPLE_ROWS))
    by_wide_spaces = _sample(_tabbed(sample), "\t")
    if _splits(by_wide_spaces) and _evenness(by_wide_spaces) > _evenness(_sample(sample, " ")):
        return _tabbed(text), "\t"
    return text.replace("\t", " "), " "


def _tabbed(text: str) -> str:
    return "\n".join(_WIDE_SPACE.sub("\t", line.strip()) for line in text.split("\n"))


def _detect(text: str, decimal: Mark | None) -> str:
    """Rule out what cannot be the delimiter, and let clevercsv choose among the rest.

    Left to itself, it is misled by titles, and splits numbers at their decimal commas.
    """
    candidates = [each for each in (*_DELIMITERS, " ") if each in text]
    samples = {delimiter: _sample(text, delimiter) for delimiter in candidates}
    fitting = [delimiter for delimiter, sample in samples.items() if _splits(sample)]
    top = "".join(islice(lines(text), _SAMPLE_ROWS))[:_SAMPLE_CHARACTERS]
    fitting = [each for each in fitting if not _splits_prose(top, each, samples[each])]
    if "," in fitting:
        if " " in fitting and _spaces_are_in_cells(samples[","], samples[" "]):
            fitting.remove(" ")
        rivals = (samples[delimiter] for delimiter in fitting if delimiter != ",")
        if any(map(_has_commas_in_numbers, rivals)) or _is_one_column(samples[","], decimal):
            fitting.remove(",")
    if " " in fitting:
        has_numbers = Kind.NUMBER in map(kind_of, samples[" "][-1])
        is_one_number = (
            kind_of(" ".join(samples[" "][-1])) != Kind.WORD and len(samples[" "][0]) < 2
        )
        if len(fitting) > 1 or not has_numbers or is_one_number:
            fitting.remove(" ")
    if not fitting:
        return NO_DELIMITER
    evenest = max(_evenness(samples[delimiter]) for delimiter in fitting)
    fitting = [delimiter for delimiter in fitting if _evenness(samples[delimiter]) == evenest]
    # Eurostat has commas in the first cell of each row. A tab that only pads follows the delimiter.
    if "\t" in fitting and not samples["\t"][-1][0].rstrip().endswith(_DELIMITERS):
        return "\t"
    if len(fitting) == 1:
        return fitting[0]
    import clevercsv

    found = clevercsv.Detector().detect(top, delimiters=fitting)
    if found is None or found.delimiter not in fitting:
        raise refusal(
            f"The columns could be separated by {' or by '.join(map(quote, fitting))}. "
            "Say which in `delimiter`.",
            "delimiter",
        )
    return str(found.delimiter)


def _sample(text: str, delimiter: str) -> list[list[str]]:
    sample: list[list[str]] = []
    size = 0
    # A quote may seem unclosed only because this is the wrong delimiter.
    with suppress(InvalidRequestError):
        for _, cells in rows(text, delimiter):
            joined = "".join(cells)
            if joined.strip() and not joined.startswith("# "):
                sample.append([cell for cell in cells if cell] if delimiter == " " else cells)
                size += len(joined)
            if len(sample) >= (_SAMPLE_ROWS if size < _SAMPLE_CHARACTERS else _FEWEST_SAMPLE_ROWS):
                break
    return sample


def _splits(sample: Sequence[Sequence[str]]) -> bool:
    later = sample[len(sample) // 2 :]
    return any(
        2 * sum(len(cells) > 1 for cells in part) >= len(part) > 0 for part in (sample, later)
    )


def _evenness(sample: Sequence[Sequence[str]]) -> float:
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    return max(widths.values(), default=0) / max(len(sample), 1)


def _spaces_are_in_cells(
    by_commas: Sequence[Sequence[str]], by_spaces: Sequence[Sequence[str]]
) -> bool:
    """Tell whether 31,70 kg is two values, as it is below two names, and not 31.7 and a word."""
    lines = (",".join(cells) for cells in by_commas)
    first = next((n for n, line in enumerate(lines) if re.search(r"\d,\d", line)), 0)
    if first:
        return len(by_commas[first - 1]) == len(by_commas[first])
    return Kind.NUMBER not in map(kind_of, by_spaces[-1][1:JUDGED_COLUMNS])


def _has_names(sample: Sequence[Sequence[str]]) -> bool:
    """Tell whether the rows of the usual width begin with one of short names."""
    [(width, _)] = Counter(map(len, sample[len(sample) // 2 :])).most_common(1)
    # R writes no name above its row names.
    first = next(cells for cells in sample if len(cells) in (width, max(width - 1, 2)))
    kinds = set(map(kind_of, first[:JUDGED_COLUMNS]))
    are_short = all(cell.count(" ") < _MOST_WORDS_IN_A_NAME for cell in first)
    return Kind.WORD in kinds and Kind.NUMBER not in kinds and are_short


def _splits_prose(text: str, delimiter: str, sample: Sequence[Sequence[str]]) -> bool:
    """Tell the spaces and the punctuation of sentences from what separates columns."""
    later = sample[len(sample) // 2 :]
    kinds = Counter(kind_of(cell) for cells in later[-20:] for cell in cells[:JUDGED_COLUMNS])
    if delimiter not in " ,;" or 2 * kinds[Kind.WORD] <= kinds.total():
        return False
    is_even = _evenness(later) >= _SHARE_OF_EVEN_ROWS
    if is_even and _has_names(sample):
        return False
    if delimiter == " ":
        is_aligned = _evenness(_sample(_tabbed(text), "\t")) > 0.5
        # Sentences of one length have a name above them, or follow one pattern.
        n_fixed = sum(len(set(words)) == 1 for words in zip(*sample, strict=False))
        has_columns = is_even and len(sample[0]) == len(later[-1]) and n_fixed < 2
        return not (is_aligned or has_columns)
    is_punctuation = not re.search(rf"{delimiter}(?![ \n]|(?<=\d,)\d{{3}}\b)", text)
    has_numbers = 2 * kinds[Kind.NUMBER] > len(later[-20:])
    return is_punctuation and not has_numbers and _evenness(sample) < 1


def _is_one_column(by_commas: Sequence[Sequence[str]], decimal: Mark | None) -> bool:
    """Tell whether lines such as 1,5 are single numbers, as they are below a single name."""
    split = [",".join(cells) for cells in by_commas if len(cells) > 1]
    is_named = len(by_commas[0]) == 1 and kind_of(by_commas[0][0]) == Kind.WORD
    return (is_named or decimal == ",") and Kind.WORD not in map(kind_of, split)


def _has_commas_in_numbers(sample: Sequence[Sequence[str]]) -> bool:
    # What follows a tab that only pads a text, such as ",8", is no number.
    judged = (cell for cells in sample[-20:] for cell in cells[:JUDGED_COLUMNS])
    kinds = [kind_of(cell) for cell in judged if "," in cell[1:]]
    return 2 * kinds.count(Kind.WORD) < len(kinds)
