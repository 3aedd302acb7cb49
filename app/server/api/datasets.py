"""Routes for uploading a table once, to use it in many requests."""

from asyncio import to_thread
from itertools import islice
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Path, Request, Response

from app.errors import NotFoundError
from app.server.api import problems
from app.server.api.bodies import FORM, answer, respond
from app.server.api.context import (
    DEFAULT_LIMIT,
    Cursor,
    Limit,
    Parameter,
    ask_child,
    runtime_of,
    tenant_of,
)
from app.server.compute.messages import JSON, Describe, Register, Reply, Task, Upload
from app.service.schemas.datasets import Dataset, DatasetPage, DatasetSummary, UploadForm
from app.storage import datasets
from app.storage.datasets import BUILT_INS

router = APIRouter(prefix="/datasets", tags=["Datasets"], responses=problems.documented(422, 503))

DatasetId = Annotated[
    str,
    Path(alias="id", description="The `id` from the upload's answer, or a built-in set's name."),
]

_NO_SUCH_DATASET = problems.documented(404)
_LOCATION = {"Location": {"description": "The dataset's path.", "schema": {"type": "string"}}}
_SOURCE = {
    "schema": {"$ref": "#/components/schemas/SourceRequest"},
    "example": {"uri": "s3://bucket/events/"},
}
_CODING = Parameter("header", "Content-Encoding", str, "`gzip`, if the whole body is compressed.")
# It skips the columns, which for a wide table would take long enough to stall the server.
_SUMMARY = msgspec.json.Decoder(msgspec.defstruct("Summary", list(DatasetSummary.model_fields)))


def _form_schema() -> dict[str, Any]:
    """Return the form's schema, as Swagger UI needs it to show a file picker and empty fields."""
    schema = UploadForm.model_json_schema()
    for name, field in schema["properties"].items():
        # A form has no null, and without an example Swagger UI fills in "string".
        kind = (
            field["anyOf"][0] | {"example": ""}
            if "anyOf" in field
            else {"type": "string", "format": "binary"}
        )
        if name == "na_values":
            kind = {"type": "string", "example": ""}
        schema["properties"][name] = kind | {"description": field["description"]}
    return schema


@router.post(
    "",
    summary="Upload a table, or register Parquet where it lies",
    status_code=201,
    response_model=Dataset,
    response_description="The table was stored. Check `columns`, `preview` and `warnings`.",
    responses={
        201: {"headers": _LOCATION},
        **problems.documented(400, 403, 408, 409, 413, 415, 504),
    },
    # FastAPI is told of the form but does not read it: the child does.
    openapi_extra={
        "parameters": [_CODING.documented],
        "requestBody": {
            "required": True,
            "content": {FORM: {"schema": _form_schema()}, JSON: _SOURCE},
        },
    },
)
async def create_dataset(request: Request) -> Response:
    dataset_id = datasets.new_id()
    content_type = request.headers.get("content-type", "")
    if content_type.lower().startswith(JSON):
        response = await answer(request, Register(dataset_id))
    else:
        response = await answer(request, Upload(dataset_id, content_type), FORM)
    if response.status_code == 200:
        response.status_code = 201
        response.headers["Location"] = request.url_for("get_dataset", id=dataset_id).path
    return response


@router.get("", summary="List datasets, newest first")
def list_datasets(
    request: Request, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> DatasetPage:
    found = islice(datasets.newest_first(tenant_of(request).store, cursor), limit + 1)
    items = [DatasetSummary(**msgspec.structs.asdict(_SUMMARY.decode(each))) for each in found]
    next_cursor = items[limit - 1].id if len(items) > limit else None
    return DatasetPage(items=items[:limit], next_cursor=next_cursor)


@router.get(
    "/{id}",
    summary="See a dataset's columns and first rows",
    response_model=Dataset,
    responses=_NO_SUCH_DATASET,
)
async def get_dataset(request: Request, dataset_id: DatasetId) -> Response:
    if dataset_id not in BUILT_INS:
        return respond(
            Reply(await to_thread(datasets.describe, tenant_of(request).store, dataset_id))
        )
    with runtime_of(request).folder.scratch() as overflow:
        task = Task(Describe(dataset_id), b"", str(overflow))
        return respond(await ask_child(request, task))


@router.delete("/{id}", summary="Remove a dataset", status_code=204, responses=_NO_SUCH_DATASET)
def delete_dataset(request: Request, dataset_id: DatasetId) -> None:
    if dataset_id in BUILT_INS:
        raise NotFoundError(f"`{dataset_id}` is built in. Only an upload can be removed.")
    datasets.delete(tenant_of(request).store, dataset_id)
