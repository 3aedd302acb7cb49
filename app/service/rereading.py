"""Reading columns of an upload again, for a request that knows better what they hold.

An upload's types are guessed from its own cells. In next month's file a column of codes may be all
`NA`, or all digits, and ids such as 1.10 and 1.1 look like one number.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from app.core.preprocessing.encoder import ColumnEncoder
from app.formats import files
from app.formats.files.numerals import Kind, kind_of
from app.formats.table import Table
from app.service.context import Context


def as_a_model_knows(
    table: Table, sources: Sequence[ColumnEncoder], key: str, context: Context
) -> Table:
    """`key` is where the upload's own bytes are."""
    present = set(table.names)
    wanted = {
        source.name: source.categories or source.levels
        for source in sources
        if source.name in present and _may_differ(table, source)
    }
    again = _read_again(table, wanted, key, context)
    return table if again is None else table.with_columns_of(again)


def ids_as_typed(
    table: Table, name: str, key: str, context: Context
) -> Sequence[str | None] | None:
    """Return a column's cells, unless what the table has of them is surely the same."""
    if name == table.id_column or name in table.spellings or name not in table.number_positions:
        return None
    numbers = table.numbers[:, table.number_positions[name]]
    if (numbers == np.rint(numbers)).all() and len(np.unique(numbers)) == len(numbers):
        return None
    again = _read_again(table, {name: ()}, key, context)
    if again is None or (cells := again.as_text(name)) == table.as_text(name):
        return None
    return cells


def _may_differ(table: Table, source: ColumnEncoder) -> bool:
    if (values := source.categories or source.levels) is None:
        return source.type == "number" and any(table.texts.get(source.name, ()))
    if source.name not in table.texts:
        return True
    cells, known = set(table.as_text(source.name)), set(values)
    # Only gaps and booleans are not kept as they were written.
    may_be_a_gap = any(c and kind_of(c) == Kind.GAP for c in known) or cells == {None}
    has_lost_one = None in cells and may_be_a_gap
    return has_lost_one or not (cells - known).isdisjoint({"NA", "true", "false"})


def _read_again(
    table: Table, wanted: Mapping[str, files.Categories | None], key: str, context: Context
) -> Table | None:
    if not wanted or table.read_with is None:
        return None
    context.require_quick_to_read(key)
    options = files.Options(**table.read_with)
    again = files.read_again(context.store.read(key), options, context.limits, wanted)
    # A later release may find another table in the same file.
    is_same = again and (again.n_rows, set(again.names)) == (table.n_rows, set(wanted))
    return again if is_same else None
