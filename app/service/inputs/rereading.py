"""Reading columns of an upload again, for a request that knows better what they hold.

An upload's types are guessed from its own cells. In next month's file a column of codes may be all
`NA`, or all digits, and ids such as 1.10 and 1.1 look like one number.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.preprocessing.column_types.number import Number
from app.formats import files
from app.formats.files.numerals import Kind, kind_of
from app.formats.parts import Parts
from app.formats.table import Table
from app.service.context import Context
from app.service.models.loading import SavedModel
from app.service.models.reading import Reading


def as_a_model_knows(parts: Parts, model: SavedModel, key: str, context: Context) -> Parts:
    """`key` is where the upload's own bytes are."""
    first, reading = parts.first, model.reading
    if first.read_with is None:
        return parts
    present = set(first.names)
    sources = [each for each in model.sources if each.name in present]
    doubtful = [
        source
        for source in sources
        if not isinstance(source, Number)
        or source.name in first.texts
        or source.name in first.faults
    ]
    wanted = {
        source.name: source.values or None
        for _, part in (parts if doubtful else ())
        for source in doubtful
        if _may_differ(part, source, reading)
    }
    options = {"na_values": [*first.read_with.get("na_values", ()), *reading.na_values]}
    again = None
    if _needs_the_fits_mark(first, reading):
        numbers = (s.name for s in sources if isinstance(s, Number) or s.name in reading.codes)
        with_mark = options | {"decimal": reading.decimal}
        again = _read_again(parts, wanted | dict.fromkeys(numbers), key, context, with_mark)
    if again is None or again.faults:
        again = _read_again(parts, wanted, key, context, options)
    if again is None:
        return parts
    return parts.map(lambda rows, part: part.with_columns_of(again.take(rows)))


def _needs_the_fits_mark(upload: Table, reading: Reading) -> bool:
    """A mark that was given outranks one that cells show, and the upload's outranks the fit's."""
    if "decimal" in (upload.read_with or {}) or reading.decimal in (None, upload.decimal or "."):
        return False
    return upload.decimal is None or "decimal" in (reading.options or {})


def with_ids_as_typed(parts: Parts, name: str, key: str, context: Context) -> Parts:
    """Give a column of numbers its written cells, unless what the table has is surely the same."""
    first = parts.first
    if name == first.id_column or name in first.spellings or name not in first.number_positions:
        return parts
    position = first.number_positions[name]
    numbers = np.concatenate([part.numbers[:, position].copy() for _, part in parts])
    if (numbers == np.rint(numbers)).all() and len(np.unique(numbers)) == len(numbers):
        return parts
    if (again := _read_again(parts, {name: ()}, key, context, {})) is None:
        return parts
    cells = again.as_text(name)
    if all(cells[rows] == part.as_text(name) for rows, part in parts):
        return parts
    return parts.map(
        lambda rows, part: replace(part, spellings={**part.spellings, name: cells[rows]})
    )


def _may_differ(table: Table, source: ColumnEncoder, reading: Reading) -> bool:
    if not (values := source.values):
        has_words = any(isinstance(cell, str) for cell in table.texts.get(source.name, ()))
        return isinstance(source, Number) and (has_words or source.name in table.faults)
    if source.name in reading.codes and source.name in table.number_positions:
        return source.name in table.faults
    if source.name in table.vectors:
        return True
    cells, known = set(table.as_text(source.name)), set(values)
    if source.name not in table.texts:
        is_plain = all(value is None or value.removeprefix("-").isdigit() for value in known)
        return not (is_plain and cells - {None} <= known)
    # Only gaps and booleans are not kept as they were written.
    may_be_a_gap = any(c and kind_of(c) == Kind.GAP for c in known) or cells == {None}
    has_lost_one = None in cells and may_be_a_gap
    return has_lost_one or not (cells - known).isdisjoint({"NA", "true", "false"})


def _read_again(
    parts: Parts,
    wanted: Mapping[str, files.Categories | None],
    key: str,
    context: Context,
    changes: Mapping[str, Any],
) -> Table | None:
    if not wanted or parts.first.read_with is None:
        return None
    context.require_quick_to_read(key)
    options = files.Options(**{**parts.first.read_with, **changes})
    again = files.read_again(context.store.read(key), options, context.limits, wanted)
    # A later release may find another table in the same file.
    is_same = again and (again.n_rows, set(again.names)) == (parts.n_rows, set(wanted))
    return again if is_same else None
