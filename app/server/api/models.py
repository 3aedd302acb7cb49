"""Routes for saved models."""

import contextlib
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel

from app.errors import NotFoundError
from app.server.api import problems
from app.server.api.bodies import answer
from app.server.api.context import DEFAULT_LIMIT, Cursor, Limit, runtime_of
from app.server.api.examples import NEW_ROWS
from app.server.api.openapi import json_body
from app.server.compute.messages import Run
from app.service.endpoints import ModelUse
from app.service.schemas.models import ModelDescription, ModelPage, PredictResult, TransformResult
from app.storage.models import History, ModelStore

router = APIRouter(prefix="/models", tags=["Models"], responses=problems.documented(422, 503))

ModelName = Annotated[
    str, Path(description="The name that was given as `save_as`.", examples=["iris"])
]
VersionNumber = Annotated[int | None, Query(ge=1, description="Default: the newest.")]

_NO_SUCH_MODEL = problems.documented(404)


@router.get("", summary="List the saved models, by name")
def list_models(request: Request, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None) -> ModelPage:
    models = runtime_of(request).models
    found = list(islice(_newest_versions(models, after=cursor or ""), limit + 1))
    next_cursor = found[limit - 1].name if len(found) > limit else None
    return ModelPage(items=[*found[:limit]], next_cursor=next_cursor)


@router.get("/{name}", summary="Describe a saved model", responses=_NO_SUCH_MODEL)
def get_model(request: Request, name: ModelName, version: VersionNumber = None) -> ModelDescription:
    return _describe(runtime_of(request).models, name, version)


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
    runtime_of(request).models.delete(name, version)


def _add_route(
    route: Literal["predict", "transform"], result: type[BaseModel], summary: str
) -> None:
    async def handle(request: Request, name: ModelName, version: VersionNumber = None) -> Response:
        return await answer(request, Run(ModelUse(route, name, version)))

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


def _describe(models: ModelStore, name: str, number: int | None) -> ModelDescription:
    def describe(history: History) -> ModelDescription:
        version = history.find(number)
        return ModelDescription(
            name=name, version=version.number, versions=history.live, **models.header(version)
        )

    return models.read(name, describe)


def _newest_versions(models: ModelStore, after: str) -> Iterator[ModelDescription]:
    for name in models.names():
        if name > after:
            # Its last version may just have gone, or the folder may be another program's.
            with contextlib.suppress(NotFoundError):
                yield _describe(models, name, None)


_add_route("predict", PredictResult, "Put new rows in a saved model's clusters")
_add_route("transform", TransformResult, "Give new rows a saved model's coordinates")
