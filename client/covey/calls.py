"""What a client can be asked to do, each as a flow of `session.py`."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, Unpack
from urllib.parse import quote

import httpx

from covey import options, tables
from covey.errors import CoveyError
from covey.kinds import Kind
from covey.results import (
    ClusterResult,
    DriftResult,
    EvaluateResult,
    Model,
    PredictResult,
    ReduceResult,
    Result,
    SelectKResult,
    TransformResult,
)
from covey.session import Flow, Session, json_body

R = TypeVar("R", bound=Result)
T = TypeVar("T")
FilePath = str | os.PathLike[str]

# Above this a call goes as a job, which has progress and no short time limit.
_LARGE_BODY = 250_000
# In case the client dies before it has removed its upload.
_UPLOAD_TTL_S = 3_600
_FORMATS = ("csv", "xlsx", "parquet", "html", "png", "svg")
_SLOW_METHODS = ("tsne", "umap")


@dataclass(frozen=True)
class _Request:
    path: str
    params: dict[str, Any]
    fields: dict[str, Any]
    payload: tables.Payload
    form: dict[str, Any]


def cluster(
    session: Session, /, data: Any = None, **fields: Unpack[options.ClusterOptions]
) -> Flow[ClusterResult]:
    """Put rows into clusters. `data` is a DataFrame, an array, a list of rows or a file's path."""
    return _compute(session, ClusterResult, "/cluster", data, fields)


def reduce(
    session: Session, /, data: Any = None, **fields: Unpack[options.ReduceOptions]
) -> Flow[ReduceResult]:
    """Give each row a few coordinates, in the result's `embedding`."""
    return _compute(session, ReduceResult, "/reduce", data, fields)


def select_k(
    session: Session, /, data: Any = None, **fields: Unpack[options.SelectKOptions]
) -> Flow[SelectKResult]:
    """Choose the number of clusters."""
    return _compute(session, SelectKResult, "/select-k", data, fields)


def evaluate(
    session: Session,
    /,
    data: Any = None,
    labels: options.PerRow = (),
    **fields: Unpack[options.EvaluateOptions],
) -> Flow[EvaluateResult]:
    """Score labels against the data, against `labels_true`, or both."""
    return _compute(session, EvaluateResult, "/evaluate", data, {"labels": labels, **fields})


def predict(
    session: Session,
    /,
    name: str,
    data: Any = None,
    *,
    version: int | None = None,
    **fields: Unpack[options.PredictOptions],
) -> Flow[PredictResult]:
    """Put new rows in a saved model's clusters. `version` defaults to the newest."""
    return _compute(session, PredictResult, f"{_path_of(name)}/predict", data, fields, version)


def transform(
    session: Session,
    /,
    name: str,
    data: Any = None,
    *,
    version: int | None = None,
    **fields: Unpack[options.RowsOptions],
) -> Flow[TransformResult]:
    """Give new rows a saved model's coordinates."""
    return _compute(session, TransformResult, f"{_path_of(name)}/transform", data, fields, version)


def drift(
    session: Session,
    /,
    name: str,
    data: Any = None,
    *,
    version: int | None = None,
    **fields: Unpack[options.RowsOptions],
) -> Flow[DriftResult]:
    """See whether new rows are still like those of a saved model's fit."""
    return _compute(session, DriftResult, f"{_path_of(name)}/drift", data, fields, version)


def export(
    session: Session,
    /,
    result: Result,
    path: FilePath,
    *,
    plot: str | None = None,
    cells: Literal["original", "parsed"] | None = None,
) -> Flow[None]:
    """Write a result as its file's ending says: csv, xlsx, parquet, html, png or svg.

    A file's cells come back as they were typed, but in Parquet as the numbers that they stand for.
    """
    if (ending := Path(path).suffix[1:].lower()) not in _FORMATS:
        raise ValueError(f"The file's ending says its format. Use one of {', '.join(_FORMATS)}.")
    # For a source, whose labels are not in the result, `original` would mean all its columns.
    is_as_typed = ending != "parquet" and (result.raw.get("labels") or result.raw.get("embedding"))
    cells = cells or ("original" if is_as_typed else "parsed")
    params = {"format": ending, "plot": plot, "cells": cells}
    request: _Request = result._request
    if result.job_id is not None:
        response = yield from session.send("GET", f"/jobs/{result.job_id}/export", params=params)
    else:
        # The same request gives the same result, if it is held to the same version.
        params["version"] = (result.raw.get("model") or {}).get("version")

        def send(body: bytes) -> Flow[httpx.Response]:
            return session.send("POST", f"{request.path}/export", params=params, **json_body(body))

        response, _ = yield from _with_upload(session, request, send)
    yield lambda: Path(path).write_bytes(response.content)


def register(session: Session, /, uri: str, *, ttl_s: float | None = None) -> Flow[str]:
    """Register Parquet that the service reads where it lies. Return the id for `dataset`."""
    response = yield from session.send("POST", "/datasets", json={"uri": uri, "ttl_s": ttl_s})
    return str(response.json()["id"])


def models(session: Session, /) -> Flow[list[dict[str, Any]]]:
    """List the newest version of each saved model."""
    items: list[dict[str, Any]] = []
    params = {"limit": 1_000, "cursor": None}
    while True:
        page = (yield from session.send("GET", "/models", params=params)).json()
        items += page["items"]
        if (cursor := page["next_cursor"]) is None:
            return items
        params["cursor"] = cursor


def model(session: Session, /, name: str, *, version: int | None = None) -> Flow[Model]:
    """Describe a saved model."""
    return Model(
        (yield from session.send("GET", _path_of(name), params={"version": version})).json()
    )


def name_clusters(
    session: Session, /, name: str, names: Mapping[int, str | None], *, version: int | None = None
) -> Flow[Model]:
    """Name clusters by their numbers, or with None take a name away. The others keep theirs."""
    parts: dict[str, Any] = {
        "params": {"version": version},
        "json": {"cluster_names": tables.plain(names)},
    }
    return Model((yield from session.send("PATCH", _path_of(name), **parts)).json())


def export_model(
    session: Session, /, name: str, path: FilePath, *, version: int | None = None
) -> Flow[None]:
    """Write one version of a model as a file."""
    response = yield from session.send(
        "GET", f"{_path_of(name)}/archive", params={"version": version}
    )
    yield lambda: Path(path).write_bytes(response.content)


def import_model(session: Session, /, name: str, path: FilePath) -> Flow[Model]:
    """Save such a file as the next version of a model."""
    content = yield Path(path).read_bytes
    return Model(
        (yield from session.send_once("PUT", f"{_path_of(name)}/archive", content=content)).json()
    )


def delete_model(session: Session, /, name: str, *, version: int | None = None) -> Flow[None]:
    """Delete one version of a model, or by default all of them."""
    yield from session.send("DELETE", _path_of(name), params={"version": version})


def _path_of(name: str) -> str:
    if name.strip(".") == "":
        raise ValueError(f"{name!r} cannot name a model.")
    return f"/models/{quote(name, safe='')}"


def _compute(
    session: Session,
    result_type: type[R],
    path: str,
    data: Any,
    given: Mapping[str, Any],
    version: int | None = None,
) -> Flow[R]:
    fields = {name: tables.aligned(value, data) for name, value in given.items()}
    form = {name: fields.pop(name) for name in options.FileOptions.__annotations__.keys() & fields}
    columns, is_fit = fields.pop("columns", None), not path.startswith("/models/")
    payload: tables.Payload = yield lambda: tables.pack(data, columns, is_fit=is_fit)
    if form and not isinstance(data, str | os.PathLike):
        raise TypeError(f"`{min(form)}` says how to read a file, and `data` is no path.")
    if data is not None and fields.get("dataset"):
        raise TypeError("Give `data` or `dataset`, not both.")
    if payload.categories and fields.get("prepare") == "auto":
        fields["types"] = dict.fromkeys(payload.categories, "category") | dict(
            fields.get("types") or {}
        )
    request = _Request(path, {"version": version}, tables.plain(fields), payload, form)

    def send(body: bytes) -> Flow[tuple[str | None, httpx.Response]]:
        # How large a dataset on the service is cannot be seen from here.
        is_large = len(body) + len(payload.file or b"") > _LARGE_BODY or fields.get("dataset")
        if not (is_large or fields.get("save_as") or fields.get("method") in _SLOW_METHODS):
            params = request.params | {"mode": "sync"}
            try:
                return None, (
                    yield from session.send("POST", path, params=params, **json_body(body))
                )
            except CoveyError as error:
                if error.code != "timed_out":
                    raise
        return (yield from session.as_job(path, request.params, body))

    (job_id, response), of_upload = yield from _with_upload(session, request, send)

    def read() -> R:
        raw = response.json()
        raw["warnings"] = [*of_upload, *raw["warnings"]]
        return result_type(raw, Kind.of(data))

    result: R = yield read
    result.job_id, result._request = job_id, None if job_id else request
    return result


def _with_upload(
    session: Session, request: _Request, send: Callable[[bytes], Flow[T]]
) -> Flow[tuple[T, list[Any]]]:
    """Send a request while its table is on the service. Also return the upload's warnings."""
    payload, dataset = request.payload, None
    fields = payload.fields | request.fields
    if payload.file is not None:
        form = {k: json.dumps(list(v)) if k == "na_values" else v for k, v in request.form.items()}
        parts: dict[str, Any] = {
            "files": {"file": (payload.filename, payload.file)},
            "data": form | {"ttl_s": _UPLOAD_TTL_S},
        }
        dataset = (yield from session.send("POST", "/datasets", **parts)).json()
        fields["dataset"] = dataset["id"]
    try:
        outcome = yield from send((yield lambda: json.dumps(fields).encode()))
    except GeneratorExit:
        dataset = None
        raise
    finally:
        if dataset:
            yield from session.tidy("DELETE", f"/datasets/{dataset['id']}")
    return outcome, dataset["warnings"] if dataset else []
