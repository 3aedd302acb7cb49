"""What a request may ask of an upload, and not of a source."""

from app.core.errors import Message
from app.core.preprocessing.columns import named
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service.schemas.base import DataRequest
from app.service.schemas.evaluate import EvaluateRequest
from app.service.summaries.includes import INCLUDES


def check(request: DataRequest, head: Table) -> None:
    for field in "labels", "labels_true", "known_labels", "sample_weight":
        if isinstance(given := getattr(request, field, None), str):
            head.require(given, field)
        elif given is not None:
            message = f"For a dataset from a `uri`, `{field}` is the name of a column. Name one."
            raise InvalidRequestError(message, at=[field])
    for field in (
        "features",
        "exclude",
        "describe",
        "types",
        "transforms",
        "column_weights",
        "na_values",
    ):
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
    include = getattr(request, "include", ())
    asked = [part for part in include if part in INCLUDES and INCLUDES[part].needs_all_rows]
    limits = [
        name
        for name in ("min_size", "max_size", "known_labels")
        if getattr(request, name, None) is not None
    ]
    if isinstance(request, EvaluateRequest) and request.save_as is not None:
        limits.append("save_as")
    if isinstance(getattr(request, "preference", None), list):
        limits.append("preference")
    remedy: dict[str, object] = dict.fromkeys(limits)
    remedy |= {"include": [part for part in include if part not in asked]} if asked else {}
    for name in *asked, *limits:
        cause = f"`{name}` needs all the rows in memory, and this source has too many."
        advice = "Remove it, or register or upload a part of the rows."
        at = ["include" if name in asked else name]
        raise InvalidRequestError(Message(cause, advice, remedy=remedy), at=at)
