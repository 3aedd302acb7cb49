"""What /predict, /transform and /drift share: rows for a saved model, a part at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from app.core.cluster.predictor import Predictor
from app.core.errors import DataError, Notice, name_some, quote
from app.core.preprocessing.preprocessor import Prepared
from app.core.preprocessing.substitutions import Substitutions
from app.core.types import Progress
from app.errors import InvalidRequestError
from app.formats.parts import Parts
from app.formats.table import Name, Table
from app.service.context import Context, NotQuickError
from app.service.inputs import with_row_names
from app.service.models.loading import SavedModel
from app.service.plan import Common, Plan
from app.service.schemas.models import NewRowsRequest
from app.storage.models import Header

_QUICK_TEXTS = 100

PerRow = dict[str, Any]
"""A result's fields that are arrays with an entry for each row."""


class NewRowsPlan(Plan):
    request: NewRowsRequest
    table: Table
    """The first part alone."""

    def __init__(
        self, request: NewRowsRequest, parts: Parts, context: Context, model: SavedModel
    ) -> None:
        self.request, self.table, self.model = request, parts.first, model
        table, encoder = parts.first, model.preprocessor.encoder
        if context.quick and parts.n_rows > _QUICK_TEXTS and encoder.of_text.any():
            raise NotQuickError
        if absent := model.absent_from(table):
            raise InvalidRequestError(
                f"The model needs columns that the data lacks: {name_some(absent)}. Columns match "
                "by name, so send rows as objects, or add `columns`.",
                at=table.path(),
            )
        self._notices = _unnamed_extras(table, model.header) + _other_units(table, model.header)
        # Unless the request names its rows, the fit's id column does, where the rows have it.
        is_named = request.index is not None or request.id_column is not None
        if not is_named and (id_column := model.id_column) and id_column in table.names:
            try:
                parts = with_row_names(parts, id_column)
            except InvalidRequestError:
                message = (
                    f"Column {quote(id_column)} named the rows of the fit, but does not name "
                    "these. Give every row a name in it, all as text or all as whole numbers."
                )
                self._notices.append(Notice("id_guessed", message))
        self._parts, self.context = parts, context
        self._check()

    def _check(self) -> None:
        if self.request.include:
            message = "Only /predict has `probabilities`. Remove `include`."
            raise InvalidRequestError(message, at=["include"])

    def _require_room(self, numbers_per_row: int) -> None:
        """Of all that the work needs, only its answer grows with the rows."""
        n_rows, at = self._parts.n_rows, self.table.path()
        work, hint = f"The answer for {n_rows:,} rows", "Send the rows in smaller batches."
        self.context.limits.require_memory(8 * numbers_per_row * n_rows, work, hint, at)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._parts.n_rows, len(self.model.preprocessor.encoder.names)

    def rows(self) -> Parts:
        return self._parts

    def for_each_row(
        self, answer: Callable[[Prepared], PerRow], progress: Progress, stage: str
    ) -> tuple[PerRow, Common]:
        whole: PerRow = {}

        def fill(rows: slice, _: Table, prepared: Prepared) -> None:
            for name, part in answer(prepared).items():
                if name not in whole:
                    whole[name] = np.empty((self._parts.n_rows, *part.shape[1:]), part.dtype)
                whole[name][rows] = part

        return whole, self.each_part(fill, progress, stage)

    def each_part(
        self, work: Callable[[slice, Table, Prepared], object], progress: Progress, stage: str
    ) -> Common:
        """Give the work each part with its place, and return the result's common fields."""
        preprocessor, n_rows = self.model.preprocessor, self.rows().n_rows
        substitutions, width = Substitutions(), len(preprocessor.encoder.names)
        if isinstance(self.model.fit, Predictor) and self.model.fit.mixture is not None:
            width = max(width, len(self.model.cluster_ids))
        index: list[Name] = []
        for rows, part in self._parts.split(width):
            progress(rows.start / n_rows, stage)
            try:
                prepared = preprocessor.transform(part)
                work(rows, part, prepared)
            except DataError as error:
                raise error.renumbered(rows.start.__add__) from None
            substitutions += prepared.substitutions
            index += part.index or ()
        common = self.common_of(n_rows, substitutions)
        if index:
            common["index"] = index
        return common

    def common_of(self, n_rows: int, substitutions: Substitutions) -> Common:
        encoder, header = self.model.preprocessor.encoder, self.model.header
        common = self.common(n_rows, self._notices + substitutions.notices(encoder))
        common["features"], common["parameters"] = header["features"], header["parameters"]
        return common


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
