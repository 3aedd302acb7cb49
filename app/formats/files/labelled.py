"""SPSS, Stata and ARFF files, which declare their columns' types, categories and gaps."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from app.core.errors import Notice, name_some
from app.formats.files import dialect
from app.formats.files.base import (
    Cells,
    Format,
    Grid,
    Options,
    as_text,
    no_rows,
    refusal,
    require_fits,
    require_unpackable,
    strings,
)
from app.limits import Limits

_SPSS = re.compile(rb"\$FL[23]@\(#\)")
# Before version 13, a file began with its release, its byte order and its type.
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01")
_ARFF = re.compile(r"(?:\s|%[^\n]*+)*+@relation\s", re.I)
_ARFF_KEYWORD = re.compile(r"^[ \t]*(@relation|@attribute)\t", re.I | re.M)
_ARFF_ATTRIBUTE = re.compile(
    r"""^([ \t]*@attribute\s++(?:'[^'\n]*'|"[^"\n]*"|[^\s{]++))[ \t]*+(\{.*\}|\w+).*""", re.I | re.M
)
# The parser knows no dates, and would round an integer's fraction away.
_ARFF_TYPES = {"date": "string", "integer": "numeric"}
_BYTES_PER_CELL = 64
_DAMAGE = (ValueError, TypeError, LookupError, OverflowError)


def is_spss_or_stata(content: bytes) -> bool:
    return bool(_SPSS.match(content) or _STATA.match(content))


def is_arff(text: str) -> bool:
    return bool(_ARFF.match(text))


def split_spss_or_stata(content: bytes, options: Options, limits: Limits) -> Grid:
    """pyreadstat gives None for each value that the file declares as missing."""
    import pyreadstat

    is_spss = bool(_SPSS.match(content))
    read: Any = pyreadstat.read_sav if is_spss else pyreadstat.read_dta
    settings = {"encoding": options.encoding, "output_format": "dict"}
    try:
        _, declared = read(io.BytesIO(content), metadataonly=True, **settings)
        width, row_size = declared.number_columns, sum(declared.variable_storage_width.values())
        _require_fits(declared.number_rows or 0, width, row_size, limits)
        # SPSS may leave the number of rows open.
        most = min(limits.cells // max(width, 1), limits.unpacked // max(row_size, 1)) + 1
        data, declared = read(io.BytesIO(content), row_limit=min(most, 2**31 - 1), **settings)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, *_DAMAGE) as why:
        raise refusal(
            f"The {'SPSS' if is_spss else 'Stata'} file cannot be read: {str(why)[:200]}. Save it "
            "again, or name its `encoding`."
        ) from None
    _require_fits(declared.number_rows or 0, width, row_size, limits)
    for name, stored_as in declared.readstat_variable_types.items():
        # Stata's default has 32 bits, and would show 19.99 as 19.989999771118164.
        if stored_as == "float" and any(isinstance(value, float) for value in data[name]):
            digits = pa.array(data[name], pa.float32()).cast(pa.string())
            data[name] = digits.cast(pa.float64()).to_pylist()
    labels = declared.variable_value_labels
    return _grid("sav" if is_spss else "dta", data, labels, options, limits)


def split_arff(text: str, options: Options, limits: Limits) -> Grid:
    # This is liac-arff with later mends. SciPy's reader knows no strings, sparse rows or accents.
    from sklearn.externals import _arff

    def usual(line: re.Match[str]) -> str:
        return f"{line[1]} {_ARFF_TYPES.get(line[2].lower(), line[2])}"

    text, width = _ARFF_ATTRIBUTE.subn(usual, _ARFF_KEYWORD.sub(r"\1 ", text))
    # A sparse row has a cell for each attribute, however short its line is.
    _require_fits(max(text.count("\n") - width - 1, 0), width, 0, limits)
    try:
        found = _arff.load(dialect.lines(text))
    except (_arff.ArffException, csv.Error, *_DAMAGE) as error:
        line = getattr(error, "line", 0)
        raise refusal(
            f"{f'Line {line:,}' if line else 'A line'} is not valid ARFF. Give each row one value "
            "for each attribute, of the type or among the values that it declares."
        ) from None
    names = [name for name, _ in found["attributes"]]
    data = dict(zip(names, zip(*found["data"], strict=True), strict=False))
    return _grid("arff", data, {}, options, limits)


def _require_fits(n_rows: int, width: int, row_size: int, limits: Limits) -> None:
    require_fits(n_rows * width, _BYTES_PER_CELL * n_rows * width, limits, width)
    require_unpackable(n_rows * row_size, limits)


def _grid(
    kind: Format,
    data: Mapping[str, Sequence[Any]],
    labels: Mapping[str, Mapping[Any, str]],
    options: Options,
    limits: Limits,
) -> Grid:
    if not any(map(len, data.values())):
        raise no_rows()
    shown = {name: _labelled(values, labels.get(name, {})) for name, values in data.items()}
    # The file holds a label once, however many rows have it.
    require_unpackable(
        sum(len(cell) for cells in shown.values() for cell in cells if isinstance(cell, str)),
        limits,
    )
    columns = {name: _cells(data[name], shown[name]) for name in data}
    partly = [name for name, cells in columns.items() if cells.declared == "number" and cells.words]
    message = (
        f"Read as numbers, because only some of their values have a label: {name_some(partly)}. "
        "If such a value means no answer, list it in `na_values`."
    )
    return Grid(
        kind,
        [name or "" for name in columns],
        list(columns.values()),
        lambda row: f"Row {row + 1:,}",
        Options(decimal=".", header=True, encoding=options.encoding),
        [Notice("labels_not_used", message)] if partly else [],
    )


def _labelled(values: Sequence[Any], labels: Mapping[Any, str]) -> Sequence[Any]:
    return [labels.get(value) or value for value in values] if labels else values


def _cells(values: Sequence[Any], shown: Sequence[Any]) -> Cells:
    """Numbers are categories if each has a label. Otherwise they are amounts, or a scale."""
    is_numeric = all(isinstance(value, int | float | None) for value in values)
    numbers = np.array(values, float) if is_numeric else None
    if is_numeric and not any(isinstance(cell, str) for cell in shown):
        return Cells(None, numbers, "number")
    words = strings("" if cell is None or cell != cell else as_text(cell) for cell in shown)
    has_amounts = any(isinstance(cell, int | float) and cell == cell for cell in shown)
    return Cells(words, numbers, "number" if is_numeric and has_amounts else "text")
