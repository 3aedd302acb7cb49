"""A caller's table as the service takes it: a file to upload, or fields of the request."""

import array
import importlib.util
import io
import itertools
import math
import os
import sys
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from covey import naming
from covey.kinds import is_of, is_sparse

_BUILT_IN = ("iris", "digits")
_FEW_CELLS = 10_000
_LARGEST_EXACT_INTEGER = 2**53 - 1
_TICKS: dict[Literal["ms", "us", "ns"], float] = {"ms": 1e3, "us": 1e6, "ns": 1e9}


@dataclass(frozen=True)
class Payload:
    fields: dict[str, Any] = field(default_factory=dict)
    file: bytes | None = None
    filename: str = "table"
    categories: tuple[str, ...] = ()
    """The columns that a frame declares to be so, though their values look like numbers."""
    names: Mapping[Any, str] = field(default_factory=dict)
    """What the service calls each column of a pandas frame."""
    columns: list[str] | None = None
    """The names that were given for an array's."""


def pack(
    data: Any, columns: Iterable[Any] | None, *, is_fit: bool, known: Collection[str] = ()
) -> Payload:
    """A frame is a file at any size, and so is an array to fit, so that size changes no result.

    `known` are the columns of the model that the rows are for.
    """
    names = None if columns is None else list(map(str, columns))
    if is_of(data, "pandas", "Series") or is_of(data, "polars", "Series"):
        data = data.to_frame()
    is_named = is_of(data, "pandas", "DataFrame") or is_of(data, "polars", "DataFrame")
    if names is not None and (is_named or isinstance(data, str | os.PathLike)):
        raise TypeError("This table has names of its own. Choose among them with `features`.")
    if isinstance(data, str | os.PathLike):
        if data in _BUILT_IN and not Path(data).exists():
            return Payload({"dataset": data})
        return Payload({}, Path(data).read_bytes(), Path(data).name)
    if is_of(data, "pandas", "DataFrame"):
        return _of_pandas(data, known, is_fit)
    if is_of(data, "polars", "DataFrame"):
        return _of_polars(data)
    if is_of(data, "numpy", "ndarray"):
        data = _in_seconds(data)
        if file := _of_array(data, names, is_fit):
            return Payload({}, file, columns=names)
    if is_sparse(data):
        save = sys.modules["scipy.sparse"].save_npz
        return Payload({}, _written(lambda file: save(file, data.tocsr(), compressed=False)))
    if data is None:
        return Payload()
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise TypeError(
            f"Cannot send a {type(data).__name__}. Give a DataFrame, an array, a list of rows "
            "or the path of a file."
        )
    rows = data if isinstance(data, list) else plain(data)
    if known and (keys := naming.labels_of(rows)):
        name_of = dict(zip(keys, naming.names_of(keys, known), strict=True))
        rows = [{name_of[key]: cell for key, cell in row.items()} for row in rows]
    if names is None and (file := _of_lists(rows)):
        return Payload({}, file)
    rows = [row if isinstance(row, list | dict) else [row] for row in plain(rows)]
    return Payload({"data": rows} | ({"columns": names} if names else {}))


def inline(data: Any, packed: Payload) -> Payload | None:
    """Return a table that was packed as fields of the request, or None if it has to be a file."""
    if packed.file is None:
        return packed if "data" in packed.fields else None
    if is_of(data, "pandas", "Series") or is_of(data, "polars", "Series"):
        data = data.to_frame()
    if is_of(data, "pandas", "DataFrame"):
        columns = (plain(_values(column, is_fit=False)) for _, column in data.items())
        rows = [list(row) for row in zip(*columns, strict=True)]
        return Payload({"data": rows, "columns": list(packed.names.values())})
    if is_of(data, "polars", "DataFrame"):
        return Payload({"data": plain(data.rows()), "columns": data.columns})
    if isinstance(data, str | os.PathLike) or is_sparse(data):
        return None
    rows = [row if isinstance(row, list) else [row] for row in plain(data)]
    names = packed.columns or getattr(getattr(data, "dtype", None), "names", None)
    return Payload({"data": rows} | ({"columns": list(names)} if names else {}))


def as_rows(data: Any, known: Collection[str]) -> Any:
    """Return one row for a model, which is a dict or a Series of its columns, as a table."""
    if isinstance(data, Mapping):
        return [data]
    if not is_of(data, "pandas", "Series"):
        return data
    # A Series is otherwise a column, which only a model of one column could take.
    is_row = len(known) > 1 or any(
        name != data.name and name in map(naming.written, data.index) for name in known
    )
    return data.to_frame().T.infer_objects() if is_row else data


def plain(value: Any) -> Any:
    """Return a value as JSON can hold it, with None for a gap."""
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else plain(float(value))
    if isinstance(value, timedelta):
        return value / timedelta(seconds=1)
    if is_of(value, "numpy", "ndarray", "generic"):
        # `tolist` would give nanoseconds as a bare count.
        value = _in_seconds(value)
        if value.dtype.kind == "M":
            value = value.astype("datetime64[us]")
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if is_of(value, "pandas", "DataFrame"):
        return plain(value.to_numpy())
    if isinstance(value, Iterable):
        return [plain(each) for each in value]
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def _in_seconds(values: Any) -> Any:
    """Return NumPy's values with each duration as a number."""
    import numpy as np

    if values.dtype.kind == "m":
        return values / np.timedelta64(1, "s")
    fields = values.dtype.names or ()
    if not any(values.dtype[name].base.kind == "m" for name in fields):
        return values
    columns = {name: _in_seconds(values[name]) for name in fields}
    records = np.empty(
        values.shape, [(n, c.dtype, values.dtype[n].shape) for n, c in columns.items()]
    )
    for name, column in columns.items():
        records[name] = column
    return records


def _written(write: Any) -> bytes:
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def _of_array(values: Any, names: list[str] | None, is_fit: bool) -> bytes | None:
    import numpy as np

    if np.ma.isMaskedArray(values):
        if values.dtype.kind in "iu" and _has_long_integers(values.compressed().tolist()):
            return None
        values = np.ma.filled(values.astype(float), np.nan)
    is_numeric = values.dtype.kind in "iufb"
    is_small = not is_fit and values.size <= _FEW_CELLS and values.ndim == 2
    if is_numeric and names is not None:
        if values.shape[1:] != (len(names),) or len(set(names)) < len(names):
            raise ValueError(f"`columns` should give each column of {values.shape} its own name.")
        return _as_records(dict(zip(names, np.asarray(values).T, strict=True)))
    if values.dtype.names or (is_numeric and not (is_small and values.dtype.kind != "b")):
        return _written(lambda file: np.save(file, values, allow_pickle=False))
    return None


def _of_lists(rows: list[Any]) -> bytes | None:
    """Write many rows of plain numbers as npy, which needs no NumPy."""
    if not rows or not set(map(type, rows)) <= {list, tuple} or len(set(map(len, rows))) > 1:
        return None
    shape = len(rows), len(rows[0])
    if math.prod(shape) <= _FEW_CELLS:
        return None
    with suppress(TypeError, OverflowError):
        numbers = array.array("d", itertools.chain.from_iterable(rows))
        if _has_long_integers(itertools.chain.from_iterable(rows)):
            return None
        header = repr({"descr": "=f8", "fortran_order": False, "shape": shape}).ljust(117) + "\n"
        return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + numbers
    return None


def _has_long_integers(numbers: Iterable[Any]) -> bool:
    """A float would round them, and make two ids one. JSON keeps every digit."""
    return any(not isinstance(n, float) and abs(n) > _LARGEST_EXACT_INTEGER for n in numbers)


def aligned(value: Any, data: Any) -> Any:
    """Put a Series in the order of the frame, if it has the same index in another order."""
    if not (is_of(value, "pandas", "Series") and is_of(data, "pandas", "DataFrame", "Series")):
        return value
    ours, theirs = data.index, value.index
    if ours.equals(theirs) or len(ours) != len(theirs) or not ours.isin(theirs).all():
        return value
    if not theirs.is_unique:
        raise ValueError("The Series is in another order than the frame, and its index repeats.")
    return value.reindex(ours)


def _of_polars(frame: Any) -> Payload:
    import polars as pl

    # In seconds, as pandas' durations go.
    frame = frame.with_columns(
        pl.col(pl.Duration(unit)).cast(pl.Int64) / ticks for unit, ticks in _TICKS.items()
    )
    return Payload({}, _written(lambda file: frame.write_parquet(file, compression="lz4")))


def _of_pandas(frame: Any, known: Collection[str], is_fit: bool) -> Payload:
    names = naming.names_of(frame.columns, known)
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"Two columns are named {repeated!r}. Rename one.")
    columns = {
        name: _values(column, is_fit)
        for name, (_, column) in zip(names, frame.items(), strict=True)
    }
    # Labels go back by position. The index is sent too, for profiles and exports.
    fields, id_column = {}, _name_for(frame.index)
    if id_column and id_column not in columns:
        columns = {id_column: _values(frame.index.to_series(), is_fit), **columns}
        fields["id_column"] = id_column
    has_objects = any(column.dtype == object for column in columns.values())
    as_file = _as_parquet if has_objects and importlib.util.find_spec("pyarrow") else _as_records
    coded = (
        name
        for name, kind in zip(names, frame.dtypes, strict=True)
        if kind == "category" and kind.categories.dtype.kind in "iuf"
    )
    name_of = dict(zip(frame.columns, names, strict=True))
    return Payload(fields, as_file(columns), categories=tuple(coded), names=name_of)


def _name_for(index: Any) -> str | None:
    """Return None for an index that says nothing, or that cannot name every row."""
    kind = index.inferred_type
    if kind not in ("integer", "string", "datetime64", "date") or index.hasnans:
        return None
    if (kind == "integer" and index.name is None) or (kind == "string" and "" in index):
        return None
    return " ".join(str(index.name or "").split()) or "index"


def _values(column: Any, is_fit: bool) -> Any:
    """Return numbers, a matrix of vectors, or objects that are text or booleans and None."""
    import numpy as np
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        # pandas' own conversion makes floats of whole numbers, and of intervals' ends, for a gap.
        categories = column.cat.categories
        cells = np.append(categories.astype(object), np.array([None]))
        if is_fit and categories.dtype.kind in "iuf":
            # As text, so that a code is not taken for an amount. A model knows it for a code,
            # and finds a number under either spelling, 7 or 7.0.
            cells[:-1] = list(map(str, categories))
        column = pd.Series(cells[column.cat.codes], dtype=object, name=column.name)
    else:
        column = column.infer_objects()
    kind, gaps = pd.api.types.infer_dtype(column), column.isna().to_numpy()
    if kind in ("integer", "floating", "mixed-integer-float", "decimal", "empty"):
        if kind == "integer" and not gaps.any() and column.dtype != object:
            return np.asarray(column, getattr(column.dtype, "numpy_dtype", column.dtype))
        if kind != "integer" or not (column.dropna().abs() > _LARGEST_EXACT_INTEGER).any():
            return column.to_numpy(float, na_value=np.nan)
    if kind.startswith("timedelta"):
        return pd.to_timedelta(column).dt.total_seconds().to_numpy()
    cells = column.to_numpy(object)[~gaps]
    if len(cells) and isinstance(cells[0], list | tuple | np.ndarray):
        vectors = np.full((len(column), len(cells[0])), np.nan)
        try:
            vectors[~gaps] = np.stack(cells)
        except (ValueError, TypeError):
            message = f"Column {column.name!r} holds lists, but not of numbers and of one length."
            raise ValueError(f"{message} Drop it.") from None
        return vectors
    values = np.full(len(column), None, object)
    values[~gaps] = list(map(bool if kind == "boolean" else str, cells))
    return values


def _as_parquet(columns: Mapping[str, Any]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrays = {
        name: pa.FixedSizeListArray.from_arrays(v.ravel(), v.shape[1]) if v.ndim > 1 else v
        for name, v in columns.items()
    }
    texts = [name for name, values in columns.items() if values.dtype == object]
    return _written(lambda file: pq.write_table(pa.table(arrays), file, use_dictionary=texts))


def _as_records(columns: Mapping[str, Any]) -> bytes:
    import numpy as np

    def as_text(cell: object) -> str:
        return str(cell).lower() if isinstance(cell, bool) else str(cell or "")

    arrays = [np.array([*map(as_text, v)]) if v.dtype == object else v for v in columns.values()]
    # NumPy would name a blank one itself.
    names = [name or " " for name in columns]
    fields = [(name, v.dtype, v.shape[1:]) for name, v in zip(names, arrays, strict=True)]
    records = np.empty(len(arrays[0]) if arrays else 0, fields)
    for name, values in zip(names, arrays, strict=True):
        records[name] = values
    # NumPy warns of a long header, and of names that are not Latin, for the sake of old versions.
    with warnings.catch_warnings(action="ignore"):
        return _written(lambda file: np.save(file, records, allow_pickle=False))
