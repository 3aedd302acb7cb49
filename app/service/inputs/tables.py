"""The table of a request, which every endpoint reads in the same way."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.errors import Message, quote
from app.errors import DatasetGoneError, ForbiddenError, InvalidRequestError
from app.formats import builtin, inline
from app.formats.parts import Parts
from app.formats.table import LARGEST_EXACT_INTEGER, Name, Table
from app.service.context import Context
from app.service.inputs import rereading
from app.service.models.loading import SavedModel
from app.service.schemas.base import PREPARING_FIELDS, RowsRequest
from app.service.schemas.models import EditRequest
from app.storage import datasets, table_file
from app.storage.datasets import BUILT_INS, DatasetFiles


def read(
    request: RowsRequest, context: Context, model: SavedModel | None, wanted: Collection[str] | None
) -> Parts | None:
    """With a model, only the `wanted` columns are read, and as the model knows them.

    With none, the table is one part.
    """
    if request.data is None:
        _refuse_without(request, "`data`", "columns", "index")
        if request.dataset is None:
            _refuse_without(
                request, "the data", "id_column", "features", "exclude", "pca", *PREPARING_FIELDS
            )
            return None
        parts = _dataset(request, request.dataset, model, context)
    elif request.dataset is not None:
        raise InvalidRequestError("Give `data` or `dataset`, not both.", at=["dataset"])
    elif request.index is not None and request.id_column is not None:
        raise InvalidRequestError("Give `index` or `id_column`, not both.", at=["id_column"])
    else:
        data = _without(model.reading.na_values, request.data) if model else request.data
        table = inline.read(data, request.columns, request.index, context.limits, wanted)
        parts = Parts.of(table)
    is_grouped = getattr(request, "group_by", None) is not None or (model and model.grouping)
    is_named = request.id_column is None or parts.first.is_source or is_grouped
    return parts if is_named else with_row_names(parts, str(request.id_column))


def keep_known_columns(document: dict[str, Any], model: SavedModel) -> set[str]:
    """Empty the other columns, which may hold what no table could. Return the names of the rest."""
    rows, names = document.get("data"), document.get("columns")
    rows = rows if isinstance(rows, list) else []
    names = list(map(str, names)) if isinstance(names, list) else []
    wanted = {*model.columns}
    if document.get("id_column") is not None:
        wanted.add(str(document["id_column"]))
    if model.id_column is not None and _may_name_rows(model.id_column, rows, names):
        wanted.add(model.id_column)
    extra = [position for position, name in enumerate(names) if name not in wanted]
    for row in rows:
        if isinstance(row, dict):
            row.update(dict.fromkeys(row.keys() - wanted))
        elif extra and isinstance(row, list) and len(row) > extra[-1]:
            for position in extra:
                row[position] = None
    return wanted if model.id_column is None else wanted | {model.id_column}


def _without(na_values: Collection[str], rows: Any) -> Any:
    """A word that stands for no value would otherwise be refused in a column of numbers."""
    if not na_values or isinstance(rows, np.ndarray):
        return rows
    return [
        {name: None if cell in na_values else cell for name, cell in row.items()}
        if isinstance(row, dict)
        else [None if cell in na_values else cell for cell in row]
        for row in rows
    ]


def dataset_files(dataset: str | None, context: Context) -> DatasetFiles | None:
    """Return where an uploaded dataset is stored. A job has a copy of its own."""
    if dataset is None or dataset in BUILT_INS:
        return None
    return context.job.dataset if context.job else datasets.require(context.store, dataset)


def _dataset(request: RowsRequest, name: str, model: SavedModel | None, context: Context) -> Parts:
    if context.inline_only:
        raise ForbiddenError(
            "This key has the role `predict`, and cannot use a dataset. Send the rows as `data`."
        )
    stored = dataset_files(name, context)
    if stored is None:
        return Parts.of(builtin.load(name))
    id_column = (model and model.id_column) if request.id_column is None else str(request.id_column)
    try:
        context.require_quick_to_read(stored.table)
        if model is None or model.grouping or isinstance(request, EditRequest):
            parts = Parts.of(table_file.load(context.store, stored.table))
        else:
            parts = table_file.open_parts(context.store, stored.table)
        if parts.first.is_source:
            return parts
        if id_column and not (model and model.grouping) and not getattr(request, "group_by", None):
            parts = rereading.with_ids_as_typed(parts, id_column, stored.original, context)
        if model:
            parts = rereading.as_a_model_knows(parts, model, stored.original, context)
        return parts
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
            cause = f"`{field}` applies to {absent}, which is absent."
            message = Message(cause, f"Remove `{field}`.", remedy={field: None})
            raise InvalidRequestError(message, at=[field])


def with_row_names(parts: Parts, id_column: Name) -> Parts:
    first = parts.first
    name = first.require(id_column, "id_column")
    if name == first.id_column:
        return parts
    if name in first.vectors:
        raise InvalidRequestError(
            f"Column {quote(name)} holds lists, which cannot name rows. Choose another.",
            at=["id_column"],
        )
    index = [each for rows, part in parts for each in _row_names(part, name, rows.start)]
    if len(set(map(type, index))) > 1:
        index = list(map(str, index))
    set_aside = {*first.set_aside, first.id_column} if first.id_column else first.set_aside
    return parts.map(
        lambda rows, part: replace(part, index=index[rows], id_column=name, set_aside=set_aside)
    )


def _row_names(table: Table, name: str, first_row: int) -> list[Name]:
    cells = table.as_text(name)
    if None in cells:
        row = first_row + cells.index(None)
        advice = "Fill it in, or remove `id_column`."
        message = Message("has no name for the row", advice, column=name, row=row)
        raise InvalidRequestError(message, at=table.path(row, name))
    is_number = name not in table.texts and name not in table.spellings
    if is_number:
        too_long = np.abs(table.numbers[:, table.number_positions[name]]) > LARGEST_EXACT_INTEGER
        if too_long.any():
            row = first_row + int(np.argmax(too_long))
            cause = "has more digits than a number keeps, so two ids could become one"
            message = Message(cause, "Send this column as text.", column=name, row=row)
            raise InvalidRequestError(message, at=table.path(row, name))
    # JSON's long integers are spelled too, and go back as integers.
    is_json_number = name not in table.texts and table.layout != "dataset"
    whole = (is_number or is_json_number) and all(str(c).lstrip("-").isdigit() for c in cells)
    return [int(str(cell)) if whole else str(cell) for cell in cells]
