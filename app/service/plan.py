"""What the endpoints share: a request that is ready to run, and the common fields of its result."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np
from pydantic_core import to_jsonable_python

from app.core.errors import Notice
from app.core.estimator import Estimator, Fitted
from app.core.types import Progress
from app.formats.parts import Parts
from app.formats.table import Name, Table
from app.service.data import Data
from app.service.labelling import Labelling
from app.service.registry import Method
from app.service.schemas.base import ColumnReport, Result, ResultWarning, RowsRequest

_NOT_PARAMETERS = (
    "data",
    "columns",
    "index",
    "dataset",
    "labels",
    "labels_true",
    "include",
    "save_as",
)


class Common(TypedDict):
    n_samples: int
    features: Sequence[str]
    index: NotRequired[Sequence[Name]]
    parameters: dict[str, Any]
    warnings: list[ResultWarning]
    preparation: NotRequired[list[ColumnReport]]


class Plan(ABC):
    """Making one checks a request against its rows, and prepares them."""

    request: RowsRequest
    table: Table | None
    data: Data | None = None
    method: Method | None = None
    labels: Labelling | None = None
    """Those that came with the request, as `truth` did."""
    truth: Labelling | None = None

    @abstractmethod
    def run(self, progress: Progress) -> Result: ...

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows and the features that the work is on."""
        return self.data.features.raw.shape if self.data else (1, 1)

    def rows(self) -> Parts:
        """Return the caller's table, for an export."""
        assert self.table is not None
        return Parts.of(self.table)

    def common(self, n_samples: int, notices: Iterable[Notice], **resolved: object) -> Common:
        """`resolved` holds the parameters whose default came from the data."""
        given = {k: v for k, v in vars(self.request).items() if k not in _NOT_PARAMETERS}
        common = Common(n_samples=n_samples, features=[], parameters=given, warnings=[])
        if self.data:
            table, features = self.data.table, self.data.features
            if self.data.totals:
                common["n_samples"] = self.data.totals.n_used
            common["features"], notices = features.names, (*features.notices, *notices)
            given |= self.data.preparation.resolved() | {"id_column": table.id_column}
            if self.data.preparation.is_asked_for:
                common["preparation"] = self.data.preparation.report()
            if projection := features.preprocessor.projection:
                given["pca"] = len(projection.forward)
            if table.index is not None:
                common["index"] = table.index
        given |= resolved
        if types := given.get("types"):
            given["types"] = to_jsonable_python(types)
        common["warnings"] = [ResultWarning(**vars(notice)) for notice in notices]
        return common


def resolved_by(fit: Fitted, method: Estimator[Any]) -> dict[str, object]:
    """Return the parameters that a fit has filled in."""
    return {k: v for k, v in vars(fit.method).items() if not _is_same(v, getattr(method, k))}


def own_fields(fit: Fitted, result: type[Result]) -> dict[str, Any]:
    """Return what the method alone reports: the fit's fields that are optional in the result."""
    schema = result.model_fields
    return {k: v for k, v in vars(fit).items() if k in schema and not schema[k].is_required()}


def _is_same(fitted: object, given: object) -> bool:
    """An array is never a default: it is what the caller gave, in other units."""
    return fitted is given or isinstance(fitted, np.ndarray)
