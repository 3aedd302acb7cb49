"""The four routes that compute. They differ only in their schemas, so one handler serves."""

from asyncio import to_thread
from typing import Annotated, Any

from fastapi import FastAPI, Request, Response
from pydantic import Field

from app.server.api import problems
from app.server.api.bodies import received, respond
from app.server.api.context import Parameter, ask_child, runtime_of
from app.server.api.examples import EXAMPLES
from app.server.api.openapi import json_body
from app.server.compute.messages import JSON, Action, Answer, Check, ChooseMode, Run, Task
from app.server.jobs.queue import make_ticket
from app.service.endpoints import Endpoint, Mode
from app.service.registry import CLUSTERERS, REDUCERS
from app.service.schemas.jobs import Job
from app.service.schemas.requests import RESULT_TYPES

_WITH_BACKGROUND_METHODS = {
    endpoint
    for endpoint, methods in (("cluster", CLUSTERERS), ("reduce", REDUCERS))
    if any(method.mode == "async" for method in methods)
}
_MODE = Parameter(
    "query",
    "mode",
    Mode,
    "`sync` answers 200 with the result; `async` answers 202 with a job. "
    "The default is `async` for t-SNE and UMAP, and `sync` for all else.",
)
_KEY = Parameter(
    "header",
    "Idempotency-Key",
    Annotated[str, Field(min_length=1, max_length=255)],
    "Makes a job safe to submit twice: the same key and body give the same job.",
)

_ACCEPTED: dict[str, Any] = {
    "model": Job,
    "description": "The request was checked and stored as a job.",
    "headers": {"Location": {"description": "The job's path.", "schema": {"type": "string"}}},
}


async def _analyse(request: Request, endpoint: Endpoint) -> Response:
    runtime, mode, key = runtime_of(request), _MODE.read(request), _KEY.read(request)
    async with received(request) as (body, overflow):

        async def ask(action: Action[Answer]) -> Answer:
            return await ask_child(request, Task(action, body, overflow))

        # Only a child reads a body, so it is asked only where the method can matter.
        if mode is None and endpoint in _WITH_BACKGROUND_METHODS:
            mode = await ask(ChooseMode())
        if mode != "async":
            return respond(await ask(Run(endpoint)))

        ticket = await to_thread(make_ticket, endpoint, body, key)
        job = await to_thread(runtime.jobs.find_earlier, ticket)
        if job is None:
            checked = await ask(Check(endpoint))
            job = await to_thread(runtime.jobs.submit, ticket, body, checked)
        location = request.url_for("get_job", id=job.id).path
        return Response(job.model_dump_json(), 202, {"Location": location}, JSON)


def _add_route(app: FastAPI, endpoint: Endpoint, summary: str) -> None:
    async def handle(request: Request) -> Response:
        return await _analyse(request, endpoint)

    parameters = {"parameters": [_MODE.documented, _KEY.documented]}
    app.add_api_route(
        path_of(endpoint),
        handle,
        methods=["POST"],
        name=endpoint,
        tags=["Analyses"],
        summary=summary,
        response_model=RESULT_TYPES[endpoint],
        response_description="The result.",
        responses={202: _ACCEPTED, **problems.documented(400, 404, 408, 413, 415, 422, 503, 504)},
        openapi_extra=parameters | json_body(endpoint, EXAMPLES[endpoint]),
    )


def path_of(endpoint: Endpoint) -> str:
    return f"/{endpoint.replace('_', '-')}"


def install(app: FastAPI) -> None:
    """Put the routes on the app itself, which finds them sooner than those of a router."""
    _add_route(app, "cluster", "Put the rows into clusters")
    _add_route(app, "reduce", "Give each row a few coordinates")
    _add_route(app, "evaluate", "Score a clustering")
    _add_route(app, "select_k", "Choose the number of clusters")
