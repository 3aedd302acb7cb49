"""POST /models/{name}/predict and /transform."""

from typing import Any

import numpy as np

from app.core.cluster.base import NOISE
from app.core.reduction.pca import Projection
from app.errors import InvalidRequestError, Notice, name_some, quote
from app.formats.payload import Payload
from app.formats.table import Table
from app.service import inputs, room, selection
from app.service.actions import ModelUse
from app.service.context import Context
from app.service.models import cache
from app.service.models.model import Model
from app.service.models.placers import Classifier
from app.service.schemas import requests
from app.service.schemas.base import RowsRequest
from app.service.schemas.models import PredictResult, TransformResult
from app.storage.models import Header, History, Version


def place(body: Payload, use: ModelUse, context: Context) -> PredictResult | TransformResult:
    def load(history: History) -> tuple[Version, Header, Model]:
        version = history.find(use.version)
        return version, *cache.load(context.models, version)

    version, header, model = context.models.read(use.name, load)
    placer = model.placer
    fitting_route = "predict" if isinstance(placer, Classifier) else "transform"
    if use.route != fitting_route:
        raise InvalidRequestError(
            f"Model {quote(use.name)} is a fit of {header['method']}. Use /{fitting_route}."
        )

    table, cautions = _table(body, header, model, context)
    room.require_for_features(table, model.recipe.encoding, context.limits)
    values, notices = model.read(table)
    fields: dict[str, Any] = {
        "model": {"name": version.name, "version": version.number},
        "n_samples": table.n_rows,
        "features": header["features"],
        "parameters": header["parameters"],
        "warnings": [vars(notice) for notice in (*cautions, *notices)],
    }
    if table.index is not None:
        fields["index"] = table.index

    if isinstance(placer, Classifier):
        found = placer.predict(values)
        return PredictResult(
            kind="predict",
            labels=np.append(model.cluster_ids, NOISE)[found.clusters],
            distances=found.distances * placer.anchors.unit,
            outliers=found.outliers,
            **fields,
        )
    embedding = placer.apply(values) if isinstance(placer, Projection) else placer.transform(values)
    return TransformResult(kind="transform", embedding=embedding, **fields)


def _table(
    body: Payload, header: Header, model: Model, context: Context
) -> tuple[Table, list[Notice]]:
    """Unless the request names its rows, the fit's id column does, where the rows have it."""
    request = _decode(body, header, context)
    is_named = request.index is not None or request.id_column is not None
    id_column = None if is_named else header["parameters"].get("id_column")
    known = inputs.Known(model.recipe.encoding.sources, id_column)
    table = inputs.required_table(request, context, known)
    notices = _unnamed_extras(table, header) + _other_units(table, header)
    if id_column is not None and id_column in table.names:
        try:
            table = selection.with_row_names(table, id_column)
        except InvalidRequestError:
            message = (
                f"Column {quote(id_column)} named the rows of the fit, but does not name these. "
                "Give every row a name in it, all as text or all as whole numbers."
            )
            notices.append(Notice("id_guessed", message))
    return table, notices


def _unnamed_extras(table: Table, header: Header) -> list[Notice]:
    """With no names to match by, one column too many may have shifted all the others."""
    if not all(name == f"x{position}" for position, name in enumerate(table.names)):
        return []
    left_out = map(str, header["parameters"].get("exclude") or ())
    expected = {*header["columns"], *left_out, header["parameters"].get("id_column")}
    if not (extra := [name for name in table.names if name not in expected]):
        return []
    message = (
        f"The columns have no names, so they were matched by position, and the model does not use "
        f"{name_some(extra)}. Check that the others are in the order of the fit."
    )
    return [Notice("columns_left_out", message)]


def _other_units(table: Table, header: Header) -> list[Notice]:
    """Bare numbers are taken to be in the fit's unit, but a file's 0.9 may well mean 90%."""
    differing = [
        f"{quote(name)} was in {quote(unit)}"
        for name, unit in header.get("units", {}).items()
        if name in header["columns"]
        and table.units.get(name, "" if (unit, table.layout) == ("%", "dataset") else unit) != unit
    ]
    if not differing:
        return []
    message = (
        f"In the fit, column {differing[0]}, and here it is not. Nothing was converted, so write "
        "the numbers in the fit's unit."
    )
    return [Notice("units_removed", message)]


def _decode(body: Payload, header: Header, context: Context) -> RowsRequest:
    """Empty the extra columns first, as they may hold what no table could, such as objects."""
    document = requests.parse(body, context.limits)
    rows, names = document.get("data"), document.get("columns")
    rows = rows if isinstance(rows, list) else []
    names = list(map(str, names)) if isinstance(names, list) else []
    wanted = {*header["columns"], str(document.get("id_column"))}
    if _may_name_rows(id_column := header["parameters"].get("id_column"), rows, names):
        wanted.add(id_column)
    extra = [position for position, name in enumerate(names) if name not in wanted]
    for row in rows:
        if isinstance(row, dict):
            row.update(dict.fromkeys(row.keys() - wanted))
        elif extra and isinstance(row, list) and len(row) > extra[-1]:
            for position in extra:
                row[position] = None
    return requests.validate(requests.REQUEST_TYPES["new_rows"], document)


def _may_name_rows(column: str | None, rows: list[Any], names: list[str]) -> bool:
    key = names.index(column) if column in names else column
    try:
        kinds = {type(row[key]) for row in rows} if column is not None else set()
    except (LookupError, TypeError):
        return False
    return kinds == {str} or kinds <= {int, float}
