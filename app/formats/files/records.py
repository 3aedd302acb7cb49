"""JSON and JSON Lines. Strings are read as the cells of a CSV would be."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from app.core.errors import counted
from app.formats.files import layout
from app.formats.files.base import (
    Cells,
    Grid,
    Options,
    Row,
    no_rows,
    refusal,
    require_fits,
    strings,
)
from app.formats.files.header import HeaderDetector
from app.formats.table import LARGEST_EXACT_INTEGER
from app.limits import Limits

# A CSV may begin with a bracket too, in a name or a vector. JSON below a comment or in Markdown's
# fence is invalid, but no CSV either.
_BEGINNING = re.compile(
    r"(?:\s*+(?:```|//|/\*)[^\n]*+)*+"
    r'\s*(?:(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*(?:\[|-?[0-9][0-9.eE+-]*\s*,|\]\s*\Z))'
)
_SPACE = re.compile(r"\s*")
_BYTES_PER_VALUE = 130
_BYTES_PER_CELL = 32


class _Number(str):
    """A number as it was written, so that a long id keeps its digits."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number)


def is_json(text: str) -> bool:
    return bool(_BEGINNING.match(text))


def split(text: str, options: Options, limits: Limits) -> Grid:
    n_values = text.count(",") + text.count("{") + text.count("[")
    require_fits(0, 3 * len(text) + _BYTES_PER_VALUE * n_values, limits)
    try:
        documents = list(_documents(text))
        rows = _rows(documents[0]) if len(documents) == 1 else documents
        if all(isinstance(row, dict) for row in rows):
            titles, columns = _of_objects(rows, limits)
        else:
            titles, columns = _of_arrays(rows, options.header, limits)
    except json.JSONDecodeError as error:
        raise refusal(
            f"The file is not valid JSON at line {error.lineno:,}, character {error.colno:,}: "
            f"{error.msg}. Correct it, or set `delimiter` if it is CSV."
        ) from None
    except (RecursionError, UnicodeEncodeError):
        raise refusal("The JSON is nested too deeply, or escapes half a character.") from None
    if not columns:
        raise no_rows()
    detected = Options(decimal=options.decimal, header=any(titles), encoding=options.encoding)
    first = len(rows) - columns[0].n_rows + 1
    return Grid("json", titles, columns, lambda row: f"Record {first + row:,}", detected)


def _documents(text: str) -> Iterator[Any]:
    end = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        document, end = _DECODER.raw_decode(text, space.end())
        yield document


def _rows(document: Any) -> list[Any]:
    """Find the records in the shapes that services and pandas give them."""
    if isinstance(document, list):
        is_one_column = all(isinstance(cell, _Number | None) for cell in document)
        return [[cell] for cell in document] if is_one_column else document
    parts = list(document.values())
    lists = [part for part in parts if isinstance(part, list) and part]
    tables = [part for part in lists if all(isinstance(row, dict | list) for row in part)]
    if len(tables) == 1 and isinstance(names := document.get("columns"), list):
        rows = [dict(zip(map(_as_text, names), row, strict=False)) for row in tables[0]]
        if all(isinstance(row, list) and len(row) == len(names) for row in tables[0]):
            labels = document.get("index")
            return _with_index(labels, rows) if isinstance(labels, list) else rows
    if len(lists) == len(parts) > len(tables) and len(set(map(len, lists))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if len(tables) == 1:
        return tables[0]
    if not tables and all(isinstance(part, dict) for part in parts):
        if all(map(str.isdigit, document)):
            return _with_index(list(document), parts)
        if all(label.isdigit() for part in parts for label in part):
            labels = list(dict.fromkeys(label for part in parts for label in part))
            by_row = [{name: document[name].get(label) for name in document} for label in labels]
            return _with_index(labels, by_row)
    elif not tables:
        return [document]
    raise refusal(
        "The JSON does not say which of its parts are the rows. Send one array of objects, as "
        'pandas writes with orient="records".'
    )


def _with_index(labels: list[Any], rows: list[Any]) -> list[Any]:
    if labels == list(map(str, range(len(rows)))) or len(labels) != len(rows):
        return rows
    return [{"": label, **row} for label, row in zip(labels, rows, strict=True)]


def _of_objects(rows: list[Any], limits: Limits) -> tuple[list[str], list[Cells]]:
    flat = [dict(_flattened(row)) if dict in map(type, row.values()) else row for row in rows]
    titles = list(dict.fromkeys(key for row in flat for key in row))
    _require_fits(len(rows), len(titles), limits)
    # For the sake of the error that half a character gives.
    strings(titles)
    return titles, [_cells([row.get(key) for row in flat]) for key in titles]


def _of_arrays(
    rows: list[Any], header: bool | None, limits: Limits
) -> tuple[list[str], list[Cells]]:
    width = len(rows[0]) if isinstance(rows[0], list) else -1
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != width:
            raise refusal(
                f"Record {number:,} is unlike the others. Make every record an object, or an "
                f"array of {counted(max(width, 1), 'value')}."
            )
    _require_fits(len(rows), width, limits)
    head = layout.head(Row(n, list(map(_as_text, row))) for n, row in enumerate(rows, 1))
    if header is None:
        header = (
            bool(head)
            and _Number not in map(type, rows[0])
            and HeaderDetector(head).names_columns(0)
        )
    titles = strings(map(_as_text, rows[0])).to_pylist() if header else [""] * width
    return titles, [_cells(column) for column in zip(*rows[header:], strict=True)]


def _cells(values: Sequence[object]) -> Cells:
    """JSON's own numbers have a decimal point, whatever mark its strings have."""
    is_number = [type(value) is _Number for value in values]
    if not any(is_number):
        return Cells(strings(map(_as_text, values)))
    numbers = np.array([v if type(v) is _Number else "nan" for v in values], object).astype(float)
    is_plain = sum(is_number) + values.count(None) == len(values)
    if is_plain and not (np.abs(numbers) > LARGEST_EXACT_INTEGER).any():
        return Cells(None, numbers)
    return Cells(strings(map(_as_text, values)), numbers)


def _require_fits(n_rows: int, width: int, limits: Limits) -> None:
    require_fits(n_rows * width, _BYTES_PER_CELL * n_rows * width, limits, width)


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join('NaN' if each is None else _as_text(each) for each in value)}]"
    return "" if value is None else json.dumps(value, ensure_ascii=False)
