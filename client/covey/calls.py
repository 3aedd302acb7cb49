"""What a client can be asked to do, each as a flow of `session.py`."""

import json
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeVar, Unpack
from urllib.parse import quote

import httpx

from covey import files, naming, options, tables
from covey.errors import CoveyError
from covey.files import FilePath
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
from covey.session import Flow, KeptJob, Session, json_body

R = TypeVar("R", bound=Result)
T = TypeVar("T")
Version = int | str | None
"""Its number or an alias. The default is the newest."""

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
    version: Version = None,
    fields: Iterable[str] | None = None,
    **given: Unpack[options.PredictOptions],
) -> Flow[PredictResult]:
    """Put new rows in a saved model's clusters. `version` defaults to the newest.

    `fields`, such as `["labels"]`, leaves out the rest of the answer, with the fit's parameters.
    """
    wanted = None if fields is None else ",".join([*fields, "model", "n_samples"])
    path = f"{_path_of(name)}/predict"
    return _compute(session, PredictResult, path, data, given, version, wanted)


def transform(
    session: Session,
    /,
    name: str,
    data: Any = None,
    *,
    version: Version = None,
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
    version: Version = None,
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
    yield from files.replace(path, lambda file: _export(session, result, params, file))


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


def model(session: Session, /, name: str, *, version: Version = None) -> Flow[Model]:
    """Describe a saved model."""
    return Model(
        (yield from session.send("GET", _path_of(name), params={"version": version})).json()
    )


def name_clusters(
    session: Session, /, name: str, names: Mapping[int, str | None], *, version: Version = None
) -> Flow[Model]:
    """Name clusters by their numbers, or with None take a name away. The others keep theirs."""
    parts: dict[str, Any] = {
        "params": {"version": version},
        "json": {"cluster_names": tables.plain(names)},
    }
    return Model((yield from session.send("PATCH", _path_of(name), **parts)).json())


def merge_clusters(
    session: Session, /, name: str, *groups: Iterable[int], version: Version = None
) -> Flow[Model]:
    """Add a version in which each group of clusters is one, under its first number."""
    parts: dict[str, Any] = {
        "params": {"version": version},
        "json": {"merge": tables.plain(groups)},
    }
    return Model((yield from session.send_once("POST", f"{_path_of(name)}/edit", **parts)).json())


def split_cluster(
    session: Session,
    /,
    name: str,
    cluster: int,
    data: Any = None,
    *,
    n_clusters: int | None = None,
    version: Version = None,
    **fields: Unpack[options.RowsOptions],
) -> Flow[Model]:
    """Add a version in which a cluster is cut into parts, by its rows in `data`."""
    given = {"split": {"cluster": cluster, "n_clusters": n_clusters}, **fields}
    request, _ = yield from _packed(session, f"{_path_of(name)}/edit", data, given, version)

    def send(body: bytes) -> Flow[httpx.Response]:
        return session.send_once(
            "POST", request.path, params={"version": version}, **json_body(body)
        )

    return Model((yield from _with_upload(session, request, send))[0].json())


def rules(session: Session, /, name: str, *, version: Version = None) -> Flow[dict[str, Any]]:
    """Return a few plain rules that repeat a model's clusters, and their fidelity."""
    path = f"{_path_of(name)}/rules"
    return dict((yield from session.send("GET", path, params={"version": version})).json())


def rules_as_sql(session: Session, /, name: str, *, version: Version = None) -> Flow[str]:
    """Return the same rules as one CASE expression."""
    params = {"version": version, "format": "sql"}
    return (yield from session.send("GET", f"{_path_of(name)}/rules", params=params)).text


def set_alias(session: Session, /, name: str, alias: str, version: int) -> Flow[Model]:
    """Give a version a name, such as `production`, which every `version` then takes."""
    path = f"{_path_of(name)}/aliases/{_in_a_path(alias, 'alias')}"
    return Model((yield from session.send("PUT", path, json={"version": version})).json())


def delete_alias(session: Session, /, name: str, alias: str) -> Flow[None]:
    """Remove an alias. Its version stays."""
    return session.delete(f"{_path_of(name)}/aliases/{_in_a_path(alias, 'alias')}")


def export_model(
    session: Session, /, name: str, path: FilePath, *, version: Version = None
) -> Flow[None]:
    """Write one version of a model as a file."""
    route, params = f"{_path_of(name)}/archive", {"version": version}
    return files.replace(path, lambda file: session.send("GET", route, params=params, into=file))


def import_model(session: Session, /, name: str, path: FilePath) -> Flow[Model]:
    """Save such a file as the next version of a model."""
    content = yield Path(path).read_bytes
    return Model(
        (yield from session.send_once("PUT", f"{_path_of(name)}/archive", content=content)).json()
    )


def delete_model(session: Session, /, name: str, *, version: Version = None) -> Flow[None]:
    """Delete one version of a model, or by default all of them, and this client's jobs on it."""

    def used_it(job: KeptJob) -> bool:
        used = job.model
        return used is not None and used["name"] == name and version in (None, used["version"])

    yield from session.remove_jobs(used_it)
    yield from session.delete(_path_of(name), params={"version": version})


def delete_job(session: Session, /, job_id: str) -> Flow[None]:
    """Stop a job, such as a result's `job_id`, and remove all that it stored."""
    yield from session.delete(_path_of(job_id, "job"))
    session.jobs.pop(job_id, None)


def delete_dataset(session: Session, /, dataset: str) -> Flow[None]:
    """Remove an upload, or forget a source. A source's files stay."""
    return session.delete(_path_of(dataset, "dataset"))


def _path_of(name: str, kind: str = "model") -> str:
    return f"/{kind}s/{_in_a_path(name, kind)}"


def _in_a_path(name: str, kind: str) -> str:
    if not name or name.strip(".") == "":
        raise ValueError(f"{name!r} cannot name a {kind}.")
    return quote(name, safe="")


def _export(
    session: Session, result: Result, params: dict[str, Any], file: BinaryIO
) -> Flow[object]:
    def of_job(job_id: str) -> Flow[httpx.Response]:
        return session.send("GET", f"/jobs/{job_id}/export", params=params, into=file)

    # The same request gives the same result, if it is held to the same version.
    request: _Request | None = result._request
    if request is None:
        raise ValueError("This result was pickled without its rows. Export a prediction for them.")
    pinned = {"version": (result.raw.get("model") or {}).get("version")}

    def directly(body: bytes) -> Flow[httpx.Response]:
        route = f"{request.path}/export"
        return session.send("POST", route, params=params | pinned, into=file, **json_body(body))

    if result.job_id is None:
        return (yield from _with_upload(session, request, directly))
    try:
        return (yield from of_job(result.job_id))
    except CoveyError as error:
        if error.code != "not_found":
            raise
    unsaved = replace(request, fields={k: v for k, v in request.fields.items() if k != "save_as"})
    (job_id, response), _ = yield from _with_upload(
        session, unsaved, lambda body: session.as_job(request.path, pinned, body)
    )
    try:
        again = yield response.json
        if any(again.get(name) != result.raw.get(name) for name in ("labels", "cluster_ids")):
            detail = (
                "The result's job is gone, and a new fit would not number the clusters as its "
                "model did. Export before you close the client or delete the model, or export "
                "what `predict` gives for the same rows."
            )
            raise CoveyError(404, "not_found", detail)
        return (yield from of_job(job_id))
    finally:
        session.jobs[job_id] = KeptJob()


def _compute(
    session: Session,
    result_type: type[R],
    path: str,
    data: Any,
    given: Mapping[str, Any],
    version: Version = None,
    wanted: str | None = None,
) -> Flow[R]:
    request, data = yield from _packed(session, path, data, given, version)
    request.params["fields"] = wanted
    fields, payload = request.fields, request.payload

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

    try:
        (job_id, response), of_upload = yield from _with_upload(session, request, send)
    except CoveyError as error:
        is_refused = error.code == "forbidden" and path.startswith("/models/")
        if not is_refused or not (rows := tables.inline(data, payload)):
            raise
        # A key with the role `predict` has neither uploads nor jobs.
        request, job_id, of_upload = replace(request, payload=rows), None, []
        body = json_body(json.dumps(rows.fields | fields).encode())
        response = yield from session.send("POST", path, params=request.params, **body)

    def read() -> R:
        raw = response.json()
        raw["warnings"] = [*of_upload, *raw["warnings"]]
        return result_type(raw, Kind.of(data).for_answer(raw))

    result: R = yield read
    result.job_id, result._request = job_id, request
    per_row = result.raw.get("labels", result.raw.get("embedding", ()))
    if job_id and data is None and per_row is None:
        # On a source, the job has the only copy of each row's answer, and no copy of the rows.
        del session.jobs[job_id]
    elif job_id:
        session.jobs[job_id] = KeptJob(weakref.ref(result), result.raw.get("model"))
    return result


def _packed(
    session: Session, path: str, data: Any, given: Mapping[str, Any], version: Version
) -> Flow[tuple[_Request, Any]]:
    """Also return the data as the rows that it was taken for."""
    fields = {name: tables.aligned(value, data) for name, value in given.items()}
    of_a_file = options.FileOptions.__annotations__.keys() & fields
    form = _as_form({n: fields.pop(n) for n in of_a_file if not isinstance(fields[n], Mapping)})
    columns, is_fit = fields.pop("columns", None), not path.startswith("/models/")
    known: list[str] = []
    if not is_fit:
        if naming.depends_on_the_model(data):
            route = path.rpartition("/")[0]
            described = (yield from session.send("GET", route, params={"version": version})).json()
            known, version = described["columns"], described["version"]
        data = tables.as_rows(data, known)
    payload: tables.Payload = yield lambda: tables.pack(data, columns, is_fit=is_fit, known=known)
    fields = naming.translated(fields, payload.names)
    if form and not isinstance(data, str | os.PathLike):
        raise TypeError(f"`{min(form)}` says how to read a file, and `data` is no path.")
    if data is not None and fields.get("dataset"):
        raise TypeError("Give `data` or `dataset`, not both.")
    if payload.categories and fields.get("prepare") == "auto":
        fields["types"] = dict.fromkeys(payload.categories, "category") | dict(
            fields.get("types") or {}
        )
    return _Request(path, {"version": version}, tables.plain(fields), payload, form), data


def _as_form(file_options: Mapping[str, Any]) -> dict[str, Any]:
    form = {name: value for name, value in file_options.items() if value is not None}
    if "na_values" in form:
        # One mark must not be taken for a list of its characters.
        marks = tables.plain(form["na_values"])
        marks = marks if isinstance(marks, list) else [marks]
        form["na_values"] = json.dumps([str(mark) for mark in marks if mark is not None])
    return form


def _with_upload(
    session: Session, request: _Request, send: Callable[[bytes], Flow[T]]
) -> Flow[tuple[T, list[Any]]]:
    """Send a request while its table is on the service. Also return the upload's warnings."""
    payload, dataset = request.payload, None
    fields = payload.fields | request.fields
    if payload.file is not None:
        parts: dict[str, Any] = {
            "files": {"file": (payload.filename, payload.file)},
            "data": request.form | {"ttl_s": _UPLOAD_TTL_S},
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
