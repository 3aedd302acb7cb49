"""Routes that give a result as a table or a picture."""

from asyncio import to_thread
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from app.errors import InvalidRequestError
from app.server.api import problems
from app.server.api.analyses import path_of
from app.server.api.bodies import answer, respond
from app.server.api.context import ask_child, runtime_of
from app.server.api.examples import EXAMPLES
from app.server.api.jobs import JobId, Wait, awaited
from app.server.api.openapi import json_body
from app.server.compute.messages import MEDIA_TYPES, Export, Task
from app.server.jobs import record
from app.service.endpoints import Endpoint, ExportFormat, Plot
from app.service.schemas.requests import RESULT_TYPES

router = APIRouter(tags=["Exports"])

_FILE = {"schema": {"type": "string", "format": "binary"}}
_EXPORTED: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The table or the picture.",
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
) -> tuple[ExportFormat, Plot | None]:
    if export_format == "csv" and plot is not None:
        raise InvalidRequestError("A plot is not a table. Use format=png or svg, or remove `plot`.")
    return export_format or ("png" if plot else "csv"), plot


Wanted = Annotated[tuple[ExportFormat, Plot | None], Depends(_wanted)]


def _add_route(endpoint: Endpoint) -> None:
    async def handle(request: Request, export: Wanted) -> Response:
        return await answer(request, Export(endpoint, *export))

    router.add_api_route(
        f"{path_of(endpoint)}/export",
        handle,
        methods=["POST"],
        name=f"export_{endpoint}",
        summary=f"Run {path_of(endpoint)}, and get a table or a picture",
        response_class=Response,
        responses=_EXPORTED | problems.documented(400, 404, 408, 413, 415, 422, 503, 504),
        openapi_extra=json_body(endpoint, EXAMPLES[endpoint]),
    )


for _endpoint in RESULT_TYPES:
    _add_route(_endpoint)


@router.get(
    "/jobs/{id}/export",
    summary="Get a finished job as a table or a picture",
    response_class=Response,
    responses=_EXPORTED | problems.documented(404, 409, 422, 503, 504),
)
async def export_job(request: Request, job_id: JobId, export: Wanted, wait: Wait = 0) -> Response:
    runtime, scratch = runtime_of(request), runtime_of(request).workspace.scratch
    found = await awaited(request, job_id, wait)
    with scratch() as request_file, scratch() as result_file, scratch() as overflow:
        result = await to_thread(runtime.jobs.result, found, result_file)
        if found.job.error:
            return respond(result)
        ticket, body = found.ticket, await to_thread(runtime.jobs.request, found, request_file)
        of_result = Export(ticket["endpoint"], *export, result.body)
        task = Task(of_result, body, str(overflow), record.files(ticket))
        return respond(await ask_child(request, task))
