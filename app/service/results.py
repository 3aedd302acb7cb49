"""The fields that every result has."""

from collections.abc import Iterable, Mapping
from typing import Any

from app.errors import Notice
from app.service.features import Features
from app.service.schemas.base import DataRequest

_NOT_PARAMETERS = {
    "data",
    "columns",
    "index",
    "dataset",
    "labels",
    "labels_true",
    "include",
    "save_as",
}


def common_fields(
    request: DataRequest,
    chosen: Features | None,
    *,
    n_samples: int,
    resolved: Mapping[str, object],
    notices: Iterable[Notice],
) -> dict[str, Any]:
    """`resolved` holds the parameters whose default came from the data."""
    given = {name: value for name, value in vars(request).items() if name not in _NOT_PARAMETERS}
    if chosen:
        given["id_column"] = chosen.table.id_column
    if chosen and chosen.projection:
        given["pca"] = len(chosen.projection.forward)
    fields = {
        "n_samples": n_samples,
        "features": chosen.names if chosen else [],
        "parameters": given | dict(resolved),
        "warnings": [vars(notice) for notice in (*(chosen.notices if chosen else ()), *notices)],
    }
    if chosen and chosen.table.index is not None:
        fields["index"] = chosen.table.index
    return fields
