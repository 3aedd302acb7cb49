"""The fields that every result has, and those of them that a saved model keeps."""

from collections.abc import Iterable, Sequence
from typing import Any, NotRequired, TypedDict

import msgspec
import numpy as np
from pydantic_core import to_jsonable_python

from app.core.errors import Notice
from app.core.estimator import Estimator, Fitted
from app.core.preprocessing.options import Options
from app.formats.table import Name
from app.service.inputs.problems import for_request
from app.service.schemas.base import (
    PREPARING_FIELDS,
    ColumnReport,
    Result,
    ResultWarning,
    RowsRequest,
)
from app.service.summaries.summary import RowSummary

_MOST_COLUMNS_SAVED = 1_000
_NOT_PARAMETERS = (
    "data",
    "columns",
    "index",
    "dataset",
    "labels",
    "labels_true",
    "known_labels",
    "include",
    "save_as",
    "refit",
)


class Common(TypedDict):
    n_samples: int
    features: Sequence[str]
    index: NotRequired[Sequence[Name]]
    parameters: dict[str, Any]
    warnings: list[ResultWarning]
    preparation: NotRequired[list[ColumnReport]]


def without_features(request: RowsRequest, n_samples: int, notices: Iterable[Notice]) -> Common:
    given = {name: value for name, value in vars(request).items() if name not in _NOT_PARAMETERS}
    warnings = [ResultWarning.of(for_request(notice, request)) for notice in notices]
    return Common(n_samples=n_samples, features=[], parameters=given, warnings=warnings)


def common_fields(
    request: RowsRequest, rows: RowSummary, notices: Iterable[Notice], **resolved: object
) -> Common:
    """`resolved` holds the method's parameters whose default came from the data."""
    common, data = without_features(request, rows.n_used, [*rows.notices, *notices]), rows.data
    common["features"], given = data.features.names, common["parameters"]
    given |= data.decisions.resolved() | {"id_column": data.table.id_column} | resolved
    if data.table.log is not None:
        # What was said of the log's own columns is needed to group it again.
        of_log = data.table.log.grouping.encoder.na_values
        given["na_values"] = {**(given["na_values"] or {}), **of_log} or given["na_values"]
        given["types"] = (vars(request)["types"] or {}) | (given["types"] or {}) or None
        given["pivot"] = to_jsonable_python(given["pivot"])
    if data.points.metric.is_series:
        given["window"] = data.decisions.options.window
    given["types"] = to_jsonable_python(given["types"])
    if projection := data.features.preprocessor.projection:
        given["pca"] = len(projection.forward)
    if _says_how_to_prepare(request, data.decisions.options):
        common["preparation"] = rows.report()
    if data.table.index is not None:
        common["index"] = data.table.index
    return common


def model_facts(common: Common, rows: RowSummary) -> dict[str, Any]:
    """Return the fields of a model's header that any fit gives."""
    parameters = {"method": "labels"} | common["parameters"]
    if isinstance(parameters["sample_weight"], list):
        parameters = parameters | {"sample_weight": None}
    return {
        "method": parameters["method"],
        "n_samples": rows.n_used,
        "n_dropped": rows.n_rows - rows.n_used,
        "features": common["features"],
        "parameters": msgspec.to_builtins(parameters, enc_hook=np.generic.item),
        "preparation": [vars(column) for column in rows.report(_MOST_COLUMNS_SAVED)],
    }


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


def _says_how_to_prepare(request: RowsRequest, options: Options) -> bool:
    return (
        options.is_auto
        or any(getattr(request, name) is not None for name in PREPARING_FIELDS)
        or options.scale in ("rows", "balanced", "counts")
        or options.missing in ("impute", "keep")
        or options.ignores_gaps
        or options.metric.is_geographic
    )
