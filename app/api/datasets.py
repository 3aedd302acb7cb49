"""Routes for uploading a table once, to use it in many requests."""

from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response

from app.api import problems
from app.api.bodies import FORM, received, respond
from app.api.context import runtime_of, unless_caller_leaves
from app.messages import Task, Upload
from app.schemas.datasets import Dataset, DatasetPage, DatasetSummary, UploadForm
from app.storage import datasets

router = APIRouter(prefix="/datasets", tags=["Datasets"], responses=problems.documented(422, 503))

DatasetId = Annotated[str, Path(alias="id", description="The `id` from the upload's answer.")]

_NO_SUCH_DATASET = problems.documented(404)
_LOCATION = {"Location": {"description": "The dataset's path.", "schema": {"type": "string"}}}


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
        schema["properties"][name] = kind | {"description": field["description"]}
    return schema


@router.post(
    "",
    summary="Upload a table",
    status_code=201,
    response_model=Dataset,
    response_description="The table was stored. Check `columns`, `preview` and `warnings`.",
    responses={201: {"headers": _LOCATION}, **problems.documented(408, 413, 415, 504)},
    # FastAPI is told of the form but does not read it: the child does.
    openapi_extra={
        "requestBody": {"required": True, "content": {FORM: {"schema": _form_schema()}}}
    },
)
async def create_dataset(request: Request) -> Response:
    runtime = runtime_of(request)
    dataset_id = datasets.new_id()
    async with received(request, FORM) as (body, overflow):
        content_type = request.headers["content-type"]
        upload = Task(Upload(dataset_id, content_type), "datasets", body, overflow)
        reply = await unless_caller_leaves(request, runtime.perform(upload))
        response = respond(reply)
    if reply.ok:
        response.status_code = 201
        response.headers["Location"] = request.url_for("get_dataset", id=dataset_id).path
    return response


@router.get("", summary="List datasets, newest first")
def list_datasets(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=1_000, description="The most datasets on a page.")] = 50,
    cursor: Annotated[str | None, Query(description="The last page's `next_cursor`.")] = None,
) -> DatasetPage:
    found = islice(datasets.newest_first(runtime_of(request).store, cursor), limit + 1)
    items = [DatasetSummary.model_validate(description) for description in found]
    next_cursor = items[limit - 1].id if len(items) > limit else None
    return DatasetPage(items=items[:limit], next_cursor=next_cursor)


@router.get("/{id}", summary="See a dataset's columns and first rows", responses=_NO_SUCH_DATASET)
def get_dataset(request: Request, dataset_id: DatasetId) -> Dataset:
    return Dataset.model_validate(datasets.describe(runtime_of(request).store, dataset_id))


@router.delete("/{id}", summary="Remove a dataset", status_code=204, responses=_NO_SUCH_DATASET)
def delete_dataset(request: Request, dataset_id: DatasetId) -> None:
    datasets.delete(runtime_of(request).store, dataset_id)
