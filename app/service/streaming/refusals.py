"""What a request may ask of an upload, and not of a source."""

from app.core.preprocessing.columns import named
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service.schemas.base import DataRequest

_NEED_ALL_ROWS = ("silhouette_samples", "strengths", "outliers", "map")


def check(request: DataRequest, head: Table) -> None:
    for field in "labels", "labels_true", "sample_weight":
        if isinstance(given := getattr(request, field, None), str):
            head.require(given, field)
        elif given is not None:
            message = f"For a dataset from a `uri`, `{field}` is the name of a column. Name one."
            raise InvalidRequestError(message, at=[field])
    for field in "features", "exclude", "describe", "types", "transforms", "column_weights":
        named(head, list(getattr(request, field) or ()), field)
    if request.point_metric().is_matrix:
        message = "A precomputed matrix cannot be read in parts. Upload it, or use the rows."
        raise InvalidRequestError(message, at=["dataset"])
    if "reconstruction" in getattr(request, "include", ()):
        message = (
            "`reconstruction` is as large as the source. Remove it, or upload some of the rows."
        )
        raise InvalidRequestError(message, at=["include"])


def check_for_a_sample(request: DataRequest) -> None:
    asked = [part for part in getattr(request, "include", ()) if part in _NEED_ALL_ROWS]
    limits = [name for name in ("min_size", "max_size") if getattr(request, name, None) is not None]
    if isinstance(getattr(request, "preference", None), list):
        limits.append("preference")
    for name in *asked, *limits:
        raise InvalidRequestError(
            f"`{name}` needs all the rows in memory, and this source has too many. Remove it, or "
            "register or upload a part of the rows.",
            at=["include" if name in asked else name],
        )
