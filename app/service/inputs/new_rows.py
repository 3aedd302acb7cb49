"""Rows for a saved model, matched to the columns of its fit."""

from app.core.errors import Message, Notice, name_some, only, quote
from app.errors import InvalidRequestError
from app.formats.parts import Parts
from app.limits import Limits
from app.service.inputs import logs
from app.service.inputs.tables import with_row_names
from app.service.models.loading import SavedModel
from app.service.schemas.base import RowsRequest


def matched(
    request: RowsRequest, parts: Parts, model: SavedModel, limits: Limits
) -> tuple[Parts, list[Notice]]:
    table = parts.first
    if absent := model.absent_from(table):
        cause = f"The model needs columns that the data lacks: {name_some(absent)}."
        advice = "Columns match by name, so send rows as objects, or add `columns`."
        if table.layout == "dataset":
            options, advice = model.reading.options, ""
            how = f"The fit's file was read with {quote(options)}."
            cause += f" {how if options else 'Columns match by name.'}"
        raise InvalidRequestError(Message(cause, advice, column=only(absent)), at=table.path())
    if request.columns is None and table.layout != "objects":
        model.reading.require_width(table)
    parts = parts.map(lambda _, part: model.read(part))
    if model.grouping:
        logs.require_groupable(parts.first, model.grouping.by)
        table = logs.grouped(parts.first, model.grouping, limits)
        return Parts.of(table), list(table.log.notices if table.log else ())
    for name in {**model.reading.units, **parts.first.units}:
        if model.baseline and (fitted := model.baseline.quantiles(name)) is not None:
            model.reading.require_one_scale(parts.first, name, fitted)
    # Unless the request names its rows, the fit's id column does, where the rows have it.
    is_named = request.index is not None or request.id_column is not None
    if is_named or not (id_column := model.id_column) or id_column not in table.names:
        return parts, []
    try:
        return with_row_names(parts, id_column), []
    except InvalidRequestError:
        cause = (
            f"Column {quote(id_column)} named the rows of the fit, but does not name these. Give "
            "every row a name in it, all as text or all as whole numbers."
        )
        return parts, [Notice("ids_unusable", cause, column=id_column)]
