"""Routes for saved models."""

from asyncio import to_thread
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import Field, PositiveInt

from app.errors import BodyTooLargeError
from app.server.api import dispatch, problems
from app.server.api.bodies import answer, received, respond
from app.server.api.context import DEFAULT_LIMIT, Cursor, Limit, ask_child, runtime_of, tenant_of
from app.server.api.examples import ALIASES, EDITS, NAMES, NEW_ROWS
from app.server.api.openapi import json_body
from app.server.compute.messages import ARCHIVE, JSON, AddModel, EditModel, PackModel, Task
from app.service.endpoints import ModelRoute, ModelUse
from app.service.models import catalog
from app.service.requests import RESULT_TYPES
from app.service.schemas.base import Expected
from app.service.schemas.models import ModelDescription, ModelPage
from app.service.schemas.rules import Rules
from app.storage.models import ALIAS_PATTERN

router = APIRouter(prefix="/models", tags=["Models"], responses=problems.documented(422, 503))

ModelName = Annotated[
    str, Path(description="The name that was given as `save_as`.", examples=["iris"])
]
_Version = Annotated[
    PositiveInt | Annotated[str, Field(pattern=ALIAS_PATTERN)] | None,
    Expected("a whole number from 1, or an alias"),
]
VersionNumber = Annotated[
    _Version, Query(description="Its number or an alias. Default: the newest.")
]
Alias = Annotated[
    str, Path(description="A name that starts with a letter.", examples=["production"])
]

_NO_SUCH_MODEL = problems.documented(404)
_BYTES, _TEXT = "application/octet-stream", "text/plain"
_FILE = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in (_BYTES, ARCHIVE)}


@router.get("", summary="List the saved models, by name")
def list_models(request: Request, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None) -> ModelPage:
    found = list(islice(catalog.summaries(tenant_of(request).models, cursor or ""), limit + 1))
    next_cursor = found[limit - 1].name if len(found) > limit else None
    return ModelPage(items=found[:limit], next_cursor=next_cursor)


@router.get(
    "/{name}",
    summary="Describe a saved model",
    response_model_exclude_unset=True,
    responses=_NO_SUCH_MODEL,
)
def get_model(request: Request, name: ModelName, version: VersionNumber = None) -> ModelDescription:
    return catalog.describe(tenant_of(request).models, name, version)


@router.patch(
    "/{name}",
    summary="Name a saved model's clusters",
    response_model_exclude_unset=True,
    responses=problems.documented(400, 404, 408, 413, 415),
    openapi_extra=json_body("RenameRequest", NAMES),
)
async def rename_clusters(
    request: Request, name: ModelName, version: VersionNumber = None
) -> ModelDescription:
    """A name stays with its cluster in later versions, and shows in predictions and exports."""
    models = tenant_of(request).models
    names = catalog.read_names(await _small_body(request))
    await to_thread(catalog.rename, models, name, version, names)
    return await to_thread(catalog.describe, models, name, version)


@router.delete(
    "/{name}",
    summary="Delete a model, or one version",
    status_code=204,
    responses=problems.documented(404, 409),
)
def delete_model(
    request: Request,
    name: ModelName,
    version: Annotated[
        _Version,
        Query(description="Deleting the newest rolls back. Default: all the versions."),
    ] = None,
) -> None:
    tenant_of(request).models.delete(name, version)


@router.post(
    "/{name}/edit",
    summary="Merge or split clusters, as a new version",
    response_model=ModelDescription,
    response_description="The version that was added. Deleting it undoes the edit.",
    responses=problems.documented(400, 404, 408, 413, 415, 504),
    openapi_extra={"parameters": [dispatch.KEY.documented]} | json_body("EditRequest", EDITS),
)
async def edit_model(request: Request, name: ModelName, version: VersionNumber = None) -> Response:
    return await answer(
        request, EditModel(ModelUse("edit", name, version), dispatch.KEY.read(request))
    )


@router.get(
    "/{name}/rules",
    summary="Get a few plain rules that repeat a model's clusters",
    response_model=Rules,
    responses={200: {"content": {_TEXT: {"schema": {"type": "string"}}}}, **_NO_SUCH_MODEL},
)
def get_model_rules(
    request: Request,
    name: ModelName,
    version: VersionNumber = None,
    kind: Annotated[
        Literal["json", "sql"], Query(alias="format", description="`sql` is one CASE expression.")
    ] = "json",
) -> Response:
    rules = catalog.rules(tenant_of(request).models, name, version)
    if kind == "json":
        return Response(rules.model_dump_json(), media_type=JSON)
    return Response(
        catalog.as_sql(rules), headers={"X-Content-Type-Options": "nosniff"}, media_type=_TEXT
    )


@router.put(
    "/{name}/aliases/{alias}",
    summary="Give a version a name, such as production",
    response_model_exclude_unset=True,
    responses=problems.documented(400, 404, 408, 413, 415),
    openapi_extra=json_body("AliasRequest", ALIASES),
)
async def set_alias(request: Request, name: ModelName, alias: Alias) -> ModelDescription:
    """Every `version` takes an alias, which stays where it is when a new version is saved."""
    models, version = tenant_of(request).models, catalog.read_version(await _small_body(request))
    await to_thread(catalog.set_alias, models, name, alias, version)
    return await to_thread(catalog.describe, models, name, version)


@router.delete(
    "/{name}/aliases/{alias}", summary="Remove an alias", status_code=204, responses=_NO_SUCH_MODEL
)
def delete_alias(request: Request, name: ModelName, alias: Alias) -> None:
    catalog.set_alias(tenant_of(request).models, name, alias, None)


async def _small_body(request: Request) -> bytes:
    async with received(request) as (body, _):
        if not isinstance(body, bytes):
            raise BodyTooLargeError("The body is over 1 MB. Send it in several requests.")
        return body


@router.get(
    "/{name}/archive",
    summary="Get one version as a file",
    response_class=Response,
    responses={
        200: {"description": "The file.", "content": _FILE},
        **problems.documented(404, 504),
    },
)
async def get_model_archive(
    request: Request, name: ModelName, version: VersionNumber = None
) -> Response:
    with runtime_of(request).folder.scratch() as overflow:
        response = respond(
            await ask_child(request, Task(PackModel(name, version), b"", str(overflow)))
        )
    # A model's name has no character that would need quoting.
    response.headers["Content-Disposition"] = f'attachment; filename="{name}.covey"'
    return response


@router.put(
    "/{name}/archive",
    summary="Save such a file as a new version",
    status_code=201,
    response_model=ModelDescription,
    response_description="The version that was added.",
    responses=problems.documented(400, 404, 408, 413, 415, 504),
    openapi_extra={
        "parameters": [dispatch.KEY.documented],
        "requestBody": {"required": True, "content": {_BYTES: _FILE[_BYTES]}},
    },
)
async def put_model_archive(request: Request, name: ModelName) -> Response:
    return await answer(request, AddModel(name, dispatch.KEY.read(request)), None)


def _add_route(route: ModelRoute, summary: str) -> None:
    async def handle(request: Request, name: ModelName, version: VersionNumber = None) -> Response:
        return await dispatch.compute(request, ModelUse(route, name, version))

    router.add_api_route(
        f"/{{name}}/{route}",
        handle,
        methods=["POST"],
        name=route,
        summary=summary,
        response_model=RESULT_TYPES[route],
        response_description="The result.",
        responses={
            202: dispatch.ACCEPTED,
            **problems.documented(400, 404, 408, 409, 413, 415, 504),
        },
        openapi_extra=dispatch.PARAMETERS | json_body("NewRowsRequest", NEW_ROWS),
    )


_add_route("predict", "Put new rows in a saved model's clusters")
_add_route("transform", "Give new rows a saved model's coordinates")
_add_route("drift", "See whether new rows are still like those of the fit")
