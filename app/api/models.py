"""Routes for saved models."""

import bisect
import contextlib
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel

from app.api import problems
from app.api.bodies import answer
from app.api.context import (
    DEFAULT_LIMIT,
    Cursor,
    Limit,
    runtime_of,
)
from app.api.examples import NEW_ROWS
from app.api.openapi import json_body
from app.errors import NotFoundError
from app.messages import ModelUse
from app.schemas.models import ModelDescription, ModelPage, PredictResult, TransformResult
from app.storage.models import ModelShelf

router = APIRouter(prefix="/models", tags=["Models"], responses=problems.documented(422, 503))

ModelName = Annotated[
    str, Path(description="The name that was given as `save_as`.", examples=["iris"])
]
VersionNumber = Annotated[int | None, Query(ge=1, description="Default: the newest.")]

_NO_SUCH_MODEL = problems.documented(404)


@router.get("", summary="List the saved models, by name")
def list_models(request: Request, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None) -> ModelPage:
    names = _shelf(request).names()
    names = names[bisect.bisect_right(names, cursor or "") :]
    items = []
    for name in names[:limit]:
        # It may have been deleted since the listing.
        with contextlib.suppress(NotFoundError):
            items.append(get_model(request, name))
    return ModelPage(items=items, next_cursor=names[limit - 1] if len(names) > limit else None)


@router.get("/{name}", summary="Describe a saved model", responses=_NO_SUCH_MODEL)
def get_model(request: Request, name: ModelName, version: VersionNumber = None) -> ModelDescription:
    shelf = _shelf(request)
    found = shelf.find(name, version)
    versions = [each.number for each in shelf.history(name).live]
    return ModelDescription(
        name=name, version=found.number, versions=versions, **shelf.header(found)
    )


@router.delete(
    "/{name}", summary="Delete a model, or one version", status_code=204, responses=_NO_SUCH_MODEL
)
def delete_model(
    request: Request,
    name: ModelName,
    version: Annotated[
        int | None,
        Query(ge=1, description="Deleting the newest rolls back. Default: all the versions."),
    ] = None,
) -> None:
    shelf = _shelf(request)
    found = shelf.find(name, version)
    if version is None:
        shelf.delete_all(name)
    else:
        shelf.delete_version(found)


def _add_route(
    route: Literal["predict", "transform"], result: type[BaseModel], summary: str
) -> None:
    async def handle(request: Request, name: ModelName, version: VersionNumber = None) -> Response:
        return await answer(request, ModelUse(route, name, version), "new_rows")

    router.add_api_route(
        f"/{{name}}/{route}",
        handle,
        methods=["POST"],
        name=route,
        summary=summary,
        response_model=result,
        response_description="The result.",
        responses=problems.documented(400, 404, 408, 413, 415, 504),
        openapi_extra=json_body("new_rows", NEW_ROWS),
    )


def _shelf(request: Request) -> ModelShelf:
    return ModelShelf(runtime_of(request).store)


_add_route("predict", PredictResult, "Put new rows in a saved model's clusters")
_add_route("transform", TransformResult, "Give new rows a saved model's coordinates")
