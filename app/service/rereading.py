"""Reading columns of an upload again, for a request that knows better what they hold.

An upload's types are guessed from its own cells. In next month's file a column of codes may be all
`NA`, or all digits, and ids such as 1.10 and 1.1 look like one number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from app.core.preprocessing.encoder import ColumnEncoder
from app.formats import files
from app.formats.files.numerals import Kind, kind_of
from app.formats.parts import Parts
from app.formats.table import Table
from app.service.context import Context


def as_a_model_knows(
    parts: Parts, sources: Sequence[ColumnEncoder], key: str, context: Context
) -> Parts:
    """`key` is where the upload's own bytes are."""
    present = set(parts.first.names)
    sources = [
        source
        for source in sources
        if source.name in present and (source.type != "number" or source.name in parts.first.texts)
    ]
    wanted = {
        source.name: source.categories or source.levels
        for _, part in (parts if sources else ())
        for source in sources
        if _may_differ(part, source)
    }
    if (again := _read_again(parts, wanted, key, context)) is None:
        return parts
    return parts.map(lambda rows, part: part.with_columns_of(again.take(rows)))


def with_ids_as_typed(parts: Parts, name: str, key: str, context: Context) -> Parts:
    """Give a column of numbers its written cells, unless what the table has is surely the same."""
    first = parts.first
    if name == first.id_column or name in first.spellings or name not in first.number_positions:
        return parts
    position = first.number_positions[name]
    numbers = np.concatenate([part.numbers[:, position].copy() for _, part in parts])
    if (numbers == np.rint(numbers)).all() and len(np.unique(numbers)) == len(numbers):
        return parts
    if (again := _read_again(parts, {name: ()}, key, context)) is None:
        return parts
    cells = again.as_text(name)
    if all(cells[rows] == part.as_text(name) for rows, part in parts):
        return parts
    return parts.map(
        lambda rows, part: replace(part, spellings={**part.spellings, name: cells[rows]})
    )


def _may_differ(table: Table, source: ColumnEncoder) -> bool:
    if (values := source.categories or source.levels) is None:
        return source.type == "number" and any(table.texts.get(source.name, ()))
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
    parts: Parts, wanted: Mapping[str, files.Categories | None], key: str, context: Context
) -> Table | None:
    if not wanted or parts.first.read_with is None:
        return None
    context.require_quick_to_read(key)
    options = files.Options(**parts.first.read_with)
    again = files.read_again(context.store.read(key), options, context.limits, wanted)
    # A later release may find another table in the same file.
    is_same = again and (again.n_rows, set(again.names)) == (parts.n_rows, set(wanted))
    return again if is_same else None
