"""Routes that give a result as a table, a picture or a report."""

from asyncio import to_thread
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Depends, Query, Request, Response

from app.errors import InvalidRequestError
from app.server.api import problems
from app.server.api.analyses import path_of
from app.server.api.bodies import answer, respond
from app.server.api.context import ask_child, runtime_of, tenant_of
from app.server.api.examples import EXAMPLES, NEW_ROWS
from app.server.api.jobs import JobId, Wait, awaited
from app.server.api.models import ModelName, VersionNumber
from app.server.api.openapi import json_body
from app.server.api.piping import PipedResponse
from app.server.compute.messages import MEDIA_TYPES, Export, Reply, Task
from app.server.jobs import record
from app.service.endpoints import (
    Cells,
    Endpoint,
    ExportFormat,
    ModelRoute,
    ModelUse,
    Output,
    Plot,
    Route,
)
from app.service.requests import REQUEST_TYPES
from app.service.schemas.jobs import JobRows

router = APIRouter(tags=["Exports"])

_FILE = {"schema": {"type": "string", "format": "binary"}}
_EXPORTED: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The table, the picture or the report.",
        # A generated client reads every format as the first type that it knows, so bytes lead.
        "content": dict.fromkeys(["application/octet-stream", *MEDIA_TYPES.values()], _FILE),
    }
}


async def _wanted(
    export_format: Annotated[
        ExportFormat | None,
        Query(alias="format", description="Default: `csv`, or `png` if `plot` is given."),
    ] = None,
    plot: Annotated[
        Plot | None, Query(description="The picture to draw. Each endpoint has a fitting default.")
    ] = None,
    cells: Annotated[
        Cells | None,
        Query(
            description="`original` gives an upload's cells back as they were typed, and a CSV in "
            "its own dialect. Default: `parsed`."
        ),
    ] = None,
) -> Output:
    output = Output(export_format or ("png" if plot else "csv"), plot, cells or "parsed")
    if plot is not None and output.format not in ("png", "svg"):
        kind = "table" if output.is_table else "report"
        raise InvalidRequestError(
            f"A plot is not a {kind}. Use format=png or svg, or remove `plot`."
        )
    return output


Wanted = Annotated[Output, Depends(_wanted)]
MostRows = Annotated[
    int,
    Query(ge=1, le=100_000, description="The most rows. A wide table gives three million cells."),
]


def _named(response: Response, stem: str, output: Output) -> Response:
    """Swagger UI takes a file that is no attachment for text, which these two are not."""
    if response.status_code == 200 and output.format in ("xlsx", "parquet"):
        response.headers["Content-Disposition"] = f'attachment; filename="{stem}.{output.format}"'
    return response


def _add_route(
    route: Route, path: str, handle: Callable[..., Any], examples: dict[str, Any]
) -> None:
    router.add_api_route(
        f"{path}/export",
        handle,
        methods=["POST"],
        name=f"export_{route}",
        summary=f"Run {path}, and get a table, a picture or a report",
        response_class=Response,
        responses=_EXPORTED | problems.documented(400, 403, 404, 408, 409, 413, 415, 422, 503, 504),
        openapi_extra=json_body(REQUEST_TYPES[route].name, examples),
    )


def _add_analysis(endpoint: Endpoint) -> None:
    async def handle(request: Request, output: Wanted) -> Response:
        return _named(await answer(request, Export(endpoint, output)), endpoint, output)

    _add_route(endpoint, path_of(endpoint), handle, EXAMPLES[endpoint])


def _add_use_of_a_model(route: ModelRoute) -> None:
    async def handle(
        request: Request, name: ModelName, output: Wanted, version: VersionNumber = None
    ) -> Response:
        export = Export(ModelUse(route, name, version), output)
        return _named(await answer(request, export), route, output)

    _add_route(route, f"/models/{{name}}/{route}", handle, NEW_ROWS)


for _endpoint in EXAMPLES:
    _add_analysis(_endpoint)
for _route in get_args(ModelRoute):
    _add_use_of_a_model(_route)


@router.get(
    "/jobs/{id}/export",
    summary="Get a finished job as a table, a picture or a report",
    response_class=Response,
    responses=_EXPORTED | problems.documented(403, 404, 409, 422, 503, 504),
)
async def export_job(request: Request, job_id: JobId, output: Wanted, wait: Wait = 0) -> Response:
    return _named(await _of_a_job(request, job_id, output, wait), job_id, output)


@router.get(
    "/jobs/{id}/rows",
    summary="Get a finished job's labelled rows as JSON, or a sample of them",
    response_model=JobRows,
    responses=problems.documented(403, 404, 409, 422, 503, 504),
)
async def get_job_rows(
    request: Request, job_id: JobId, limit: MostRows = 1_000, wait: Wait = 0
) -> Response:
    return await _of_a_job(request, job_id, Output("json", most_rows=limit), wait)


async def _of_a_job(request: Request, job_id: str, output: Output, wait: float) -> Response:
    tenant, scratch = tenant_of(request), runtime_of(request).folder.scratch
    found = await awaited(request, job_id, wait)
    with ExitStack() as held:
        request_file, result_file, overflow = (held.enter_context(scratch()) for _ in range(3))
        result = await to_thread(tenant.jobs.result, found, result_file)
        if found.job.error:
            return respond(result)
        ticket, body = found.ticket, await to_thread(tenant.jobs.request, found, request_file)
        is_piped = ticket.get("has_source", False) and output.format in ("csv", "parquet")
        export = Export(record.target(ticket), output, result.body, is_piped)

        def task(path: Path) -> Task[Reply]:
            return Task(export, body, str(path), record.files(ticket))

        if is_piped:
            media_type = MEDIA_TYPES[output.format]
            return PipedResponse(
                lambda path: tenant.perform(task(path)), media_type, held.pop_all()
            )
        return respond(await ask_child(request, task(overflow)))
