"""Blocks of Arrow rows as tables whose columns have the same names, types and roles in each."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np
import pyarrow as pa

from app.core.errors import DataError, Message, Notice, counted
from app.core.kernels.columns import transpose_finite
from app.core.preprocessing.columns import Text, number_as_text
from app.core.types import Floats
from app.formats.files import assembly, cell_values, identifiers, parquet
from app.formats.files.base import Column
from app.formats.table import Name, Table


@dataclass(frozen=True)
class Field:
    stored: str
    """Its name in the files."""
    kind: Literal["number", "text", "vector"]
    length: int = 1
    unit: str = ""


@dataclass(frozen=True)
class Layout:
    fields: dict[str, Field]
    """By the name that a request gives the column."""
    id_column: str | None
    set_aside: list[str]

    @classmethod
    def of(cls, head: pa.Table, index: Collection[str]) -> tuple["Layout", list[Notice]]:
        """Give the columns the roles that they would have in an upload of these first rows."""
        stored = sorted(head.schema, key=lambda field: field.name not in index)
        read = [(f.name, parquet.column_of(f, head[f.name].combine_chunks())) for f in stored]
        kept, notices = parquet.usable(read, index)
        columns = list(kept.values())
        names, _ = assembly.distinct_names([column.title for column in columns], True)
        found = identifiers.find(columns, has_header=True)
        fields = {
            names[n]: _field(stored[position].name, column, is_text=n in found.as_text)
            for n, (position, column) in enumerate(kept.items())
        }
        id_column = None if found.position is None else names[found.position]
        notices += assembly.notice("id_guessed", [names[n] for n in found.guessed])
        levels = {n for n, column in enumerate(columns) if column.is_index} - {found.position}
        set_aside = [names[n] for n in sorted({*found.set_aside, *levels})]
        return cls(fields, id_column, set_aside), notices

    def stored(self, names: Iterable[str]) -> list[str]:
        return [self.fields[name].stored for name in dict.fromkeys(names)]

    def width(self, names: Iterable[str]) -> int:
        return sum(self.fields[name].length for name in names)

    def named_by(self, id_column: str | None) -> "Layout":
        former = [self.id_column] if self.id_column not in (None, id_column) else []
        return replace(self, id_column=id_column, set_aside=[*self.set_aside, *map(str, former)])

    def table(self, block: pa.Table) -> Table:
        """Return the columns that the block has. Its rows have no names."""
        present = set(block.schema.names)
        fields = {name: field for name, field in self.fields.items() if field.stored in present}
        numeric = {name: field.stored for name, field in fields.items() if field.kind == "number"}
        return Table(
            _numbers(block, list(numeric.values())),
            list(numeric),
            list(fields),
            "dataset",
            units={n: f.unit for n, f in fields.items() if f.unit},
            texts={n: _text(block, f) for n, f in fields.items() if f.kind == "text"},
            vectors={n: _vectors(block, n, f) for n, f in fields.items() if f.kind == "vector"},
            id_column=self.id_column,
            set_aside=self.set_aside,
        )

    def row_names(self, block: pa.Table, numbers: Iterable[int]) -> list[Name]:
        """Return the ids, or with no id column the rows' numbers."""
        if self.id_column is None:
            return list(numbers)
        field = self.fields[self.id_column]
        is_whole = field.kind == "number" and pa.types.is_integer(block[field.stored].type)
        ids = block[field.stored].to_pylist() if is_whole else _text(block, field)
        if None not in ids:
            return cast("list[Name]", ids)
        # A bare number could be another row's id.
        named = zip(numbers, ids, strict=True)
        return [f"(no id, row {n})" if name is None else str(name) for n, name in named]


def _field(stored: str, column: Column, *, is_text: bool) -> Field:
    if is_text or isinstance(column.values, list):
        return Field(stored, "text", unit=column.unit)
    if column.values.ndim == 1:
        return Field(stored, "number", unit=column.unit)
    return Field(stored, "vector", column.values.shape[1])


def _numbers(block: pa.Table, columns: Sequence[str]) -> Floats:
    stacked, rows = np.empty((len(columns), len(block))), np.empty((len(block), len(columns)))
    for position, stored in enumerate(columns):
        cells = block[stored]
        if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
            stacked[position] = cells.to_numpy()
        else:
            column = parquet.column_of(block.field(stored), cells.combine_chunks())
            assert column is not None
            stacked[position] = column.values
    transpose_finite(stacked, rows)
    return rows


def _text(block: pa.Table, field: Field) -> list[Text]:
    cells = block[field.stored].combine_chunks()
    if cells.null_count == len(cells):
        return [None] * len(cells)
    # A source that was stored with no unit for a duration keeps its ticks, as its models do.
    if pa.types.is_integer(cells.type) or (pa.types.is_duration(cells.type) and not field.unit):
        cells = cells.cast(pa.string())
    # In a dictionary, a word that repeats becomes one Python string.
    cells = cells.dictionary_encode() if parquet.is_text(cells.type) else cells
    column = parquet.column_of(block.field(field.stored), cells)
    assert column is not None
    if isinstance(column.values, list):
        return column.values
    return [None if x != x else number_as_text(x) for x in column.values.tolist()]


def _vectors(block: pa.Table, name: str, field: Field) -> Floats:
    cells = block[field.stored].combine_chunks()
    cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    if cells.null_count == len(cells):
        return np.full((len(cells), field.length), np.nan)
    matrix = cell_values.as_vectors(cells)
    if matrix is None or matrix.shape[1] != field.length:
        lengths = [field.length if cell is None else len(cell) for cell in cells.to_pylist()]
        row = int(np.argmax(np.array(lengths) != field.length))
        cause = (
            f"holds {counted(lengths[row], 'number')}, where the first rows hold {field.length:,}"
        )
        raise DataError(Message(cause, "Give every list the same length.", column=name, row=row))
    matrix[np.isinf(matrix)] = np.nan
    return matrix
