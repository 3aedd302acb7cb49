"""The table of a request, which every endpoint reads in the same way."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.errors import quote
from app.errors import DatasetGoneError, InvalidRequestError
from app.formats import builtin, inline
from app.formats.table import LARGEST_EXACT_INTEGER, Name, Table
from app.service import rereading
from app.service.context import Context
from app.service.models.loading import SavedModel
from app.service.schemas.base import PREPARING_FIELDS, RowsRequest
from app.storage import datasets, table_file
from app.storage.datasets import BUILT_INS, DatasetFiles


def read_table(
    request: RowsRequest, context: Context, model: SavedModel | None, wanted: Collection[str] | None
) -> Table | None:
    """With a model, only the `wanted` columns are read, and as the model knows them."""
    if request.data is None:
        _refuse_without(request, "`data`", "columns", "index")
        if request.dataset is None:
            _refuse_without(
                request, "the data", "id_column", "features", "exclude", "pca", *PREPARING_FIELDS
            )
            return None
        table = _dataset(request, request.dataset, model, context)
    elif request.dataset is not None:
        raise InvalidRequestError("Give `data` or `dataset`, not both.", at=["dataset"])
    elif request.index is not None and request.id_column is not None:
        raise InvalidRequestError("Give `index` or `id_column`, not both.", at=["id_column"])
    else:
        table = inline.read(request.data, request.columns, request.index, context.limits, wanted)
    return table if request.id_column is None else with_row_names(table, request.id_column)


def keep_known_columns(document: dict[str, Any], model: SavedModel) -> set[str]:
    """Empty the other columns, which may hold what no table could. Return the names of the rest."""
    rows, names = document.get("data"), document.get("columns")
    rows = rows if isinstance(rows, list) else []
    names = list(map(str, names)) if isinstance(names, list) else []
    wanted = {*model.preprocessor.columns, str(document.get("id_column"))}
    if model.id_column is not None and _may_name_rows(model.id_column, rows, names):
        wanted.add(model.id_column)
    extra = [position for position, name in enumerate(names) if name not in wanted]
    for row in rows:
        if isinstance(row, dict):
            row.update(dict.fromkeys(row.keys() - wanted))
        elif extra and isinstance(row, list) and len(row) > extra[-1]:
            for position in extra:
                row[position] = None
    return wanted | {str(model.id_column)}


def dataset_files(dataset: str | None, context: Context) -> DatasetFiles | None:
    """Return where an uploaded dataset is stored. A job has a copy of its own."""
    if dataset is None or dataset in BUILT_INS:
        return None
    return context.job.dataset if context.job else datasets.require(context.store, dataset)


def _dataset(request: RowsRequest, name: str, model: SavedModel | None, context: Context) -> Table:
    stored = dataset_files(name, context)
    if stored is None:
        return builtin.load(name)
    id_column = (model and model.id_column) if request.id_column is None else str(request.id_column)
    try:
        context.require_quick_to_read(stored.table)
        table = table_file.load(context.store, stored.table)
        if id_column and (
            ids := rereading.ids_as_typed(table, id_column, stored.original, context)
        ):
            table = replace(table, spellings={**table.spellings, id_column: ids})
        known = model.preprocessor.encoder.sources if model else ()
        return rereading.as_a_model_knows(table, known, stored.original, context)
    except FileNotFoundError:
        raise DatasetGoneError from None


def _may_name_rows(column: str, rows: list[Any], names: list[str]) -> bool:
    key = names.index(column) if column in names else column
    try:
        kinds = {type(row[key]) for row in rows}
    except (LookupError, TypeError):
        return False
    return kinds == {str} or kinds <= {int, float}


def _refuse_without(request: RowsRequest, absent: str, *fields: str) -> None:
    for field in fields:
        if getattr(request, field, None) is not None:
            raise InvalidRequestError(
                f"`{field}` applies to {absent}, which is absent. Remove `{field}`.", at=[field]
            )


def with_row_names(table: Table, id_column: Name) -> Table:
    name = table.require(id_column, "id_column")
    if name == table.id_column:
        return table
    if name in table.vectors:
        raise InvalidRequestError(
            f"Column {quote(name)} holds lists, which cannot name rows. Choose another.",
            at=["id_column"],
        )
    cells = table.as_text(name)
    if None in cells:
        row = cells.index(None)
        raise InvalidRequestError(
            f"Row {row} has no name in column {quote(name)}. Fill it in, or remove `id_column`.",
            at=table.path(row, name),
        )
    is_number = name not in table.texts and name not in table.spellings
    if is_number:
        _require_every_digit(table, name)
    # JSON's long integers are spelled too, and go back as integers.
    is_json_number = name not in table.texts and table.layout != "dataset"
    whole = (is_number or is_json_number) and all(str(c).lstrip("-").isdigit() for c in cells)
    index: list[Name] = [int(str(cell)) if whole else str(cell) for cell in cells]
    set_aside = {*table.set_aside, table.id_column} if table.id_column else table.set_aside
    return replace(table, index=index, id_column=name, set_aside=set_aside)


def _require_every_digit(table: Table, name: str) -> None:
    too_long = np.abs(table.numbers[:, table.number_positions[name]]) > LARGEST_EXACT_INTEGER
    if too_long.any():
        row = int(np.argmax(too_long))
        raise InvalidRequestError(
            f"Row {row}, column {quote(name)} has more digits than a number keeps, so two ids "
            "could become one. Send this column as text.",
            at=table.path(row, name),
        )
