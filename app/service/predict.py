"""POST /models/{name}/predict and /transform."""

import numpy as np

from app.core.cluster.predictor import NOISE, Predictor
from app.core.errors import Notice, name_some, quote
from app.core.points import require_measurable
from app.core.reduction.transformers import Projection
from app.core.types import Progress
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service.context import Context, NotQuickError
from app.service.data import require_features_fit
from app.service.inputs import with_row_names
from app.service.models.loading import SavedModel
from app.service.plan import Plan
from app.service.schemas.base import RowsRequest
from app.service.schemas.models import ModelReference, PredictResult, TransformResult
from app.storage.models import Header

_QUICK_TEXTS = 100


class PredictPlan(Plan):
    table: Table

    def __init__(
        self, request: RowsRequest, table: Table, context: Context, model: SavedModel
    ) -> None:
        self.request, self.table, self._model = request, table, model
        if (
            context.quick
            and table.n_rows > _QUICK_TEXTS
            and model.preprocessor.encoder.of_text.any()
        ):
            raise NotQuickError
        self._notices = _unnamed_extras(table, model.header) + _other_units(table, model.header)
        # Unless the request names its rows, the fit's id column does, where the rows have it.
        is_named = request.index is not None or request.id_column is not None
        if not is_named and (id_column := model.id_column) and id_column in table.names:
            try:
                self.table = with_row_names(table, id_column)
            except InvalidRequestError:
                message = (
                    f"Column {quote(id_column)} named the rows of the fit, but does not name "
                    "these. Give every row a name in it, all as text or all as whole numbers."
                )
                self._notices.append(Notice("id_guessed", message))
        require_features_fit(table, model.preprocessor.encoder, context.limits)
        if absent := model.absent_from(table):
            raise InvalidRequestError(
                f"The model needs columns that the data lacks: {name_some(absent)}. Columns match "
                "by name, so send rows as objects, or add `columns`.",
                at=table.path(),
            )

    def run(self, progress: Progress) -> PredictResult | TransformResult:
        model, fit = self._model, self._model.fit
        rows, gaps, notices = model.preprocessor.transform(self.table)
        common = self.common(len(rows), [*self._notices, *notices])
        common["features"] = model.header["features"]
        common["parameters"] = model.header["parameters"]
        if self.table.index is not None:
            common["index"] = self.table.index
        used = ModelReference(name=model.version.name, version=model.version.number)
        if not isinstance(fit, Predictor):
            embedding = fit.transform(
                require_measurable(rows) if isinstance(fit, Projection) else rows
            )
            return TransformResult(kind="transform", model=used, embedding=embedding, **common)
        found = fit.predict(rows, gaps)
        return PredictResult(
            kind="predict",
            model=used,
            labels=np.append(model.cluster_ids, NOISE)[found.clusters],
            distances=found.distances,
            outliers=found.outliers,
            **common,
        )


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
