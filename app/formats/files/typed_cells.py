"""Giving cells that came with their types, as in JSON or Parquet, the meaning that a file gave."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from app.errors import InvalidRequestError
from app.formats.files import assembly, columns
from app.formats.files.base import Cells, Grid, Options, strings
from app.formats.table import Mark, Table


def without(na_values: Sequence[str], table: Table, names: Collection[str]) -> Table:
    """Return the table with gaps in these columns, where they hold one of the values."""
    options, numbers = Options(na_values=na_values), table.numbers.copy()
    texts, vectors, spellings = dict(table.texts), dict(table.vectors), dict(table.spellings)
    for name in names:
        if name in texts:
            texts[name] = [None if cell in na_values else cell for cell in texts[name]]
        elif table.is_sparse(name):
            continue
        elif name in vectors:
            vectors[name] = vectors[name].copy()
            assembly.clear_named_numbers(vectors[name], options)
        else:
            column = numbers[:, table.number_positions[name]]
            assembly.clear_named_numbers(column, options)
            if name in spellings and name not in table.faults:
                cells = zip(spellings[name], np.isnan(column).tolist(), strict=True)
                spellings[name] = [None if is_gap else cell for cell, is_gap in cells]
    return replace(table, numbers=numbers, texts=texts, vectors=vectors, spellings=spellings)


def as_numbers(table: Table, names: Sequence[str], decimal: Mark | None) -> Table:
    """Read these columns of text as numbers, such as "1,5 kg". One that is not stays as it is."""
    for name in names:
        cells = Cells(strings(cell or "" for cell in table.as_text(name)))
        grid = Grid("json", ["cells"], [cells], str, Options(decimal=decimal, header=True))
        with suppress(InvalidRequestError):
            [column] = columns.interpret_as({"cells": None}, grid, Options())
            if column.fault is None:
                read = assembly.as_they_are([replace(column, title=name)], Options())
                table = table.with_columns_of(read)
    return table
