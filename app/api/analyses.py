"""The four routes that compute. They differ only in their schemas, so one handler serves."""

from asyncio import to_thread
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import BaseModel

from app.api import problems
from app.api.bodies import received, respond
from app.api.context import ask_child, runtime_of
from app.api.examples import EXAMPLES
from app.api.openapi import json_body
from app.jobs.queue import make_ticket
from app.messages import JSON, Action, Endpoint, Mode, Reply, Task, read
from app.schemas.clustering import ClusterResult
from app.schemas.evaluate import EvaluateResult
from app.schemas.jobs import Job
from app.schemas.reduce import ReduceResult
from app.schemas.select_k import SelectKResult

router = APIRouter(tags=["Analyses"])

ModeParameter = Annotated[
    Mode | None,
    Query(
        description="`sync` answers 200 with the result; `async` answers 202 with a job. "
        "The default is `async` for t-SNE and UMAP, and `sync` for all else."
    ),
]
KeyParameter = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="Makes a job safe to submit twice: the same key and body give the same job.",
    ),
]

_ACCEPTED: dict[str, Any] = {
    "model": Job,
    "description": "The request was checked and stored as a job.",
    "headers": {"Location": {"description": "The job's path.", "schema": {"type": "string"}}},
}


async def _analyse(
    request: Request, endpoint: Endpoint, mode: Mode | None, key: str | None
) -> Response:
    runtime = runtime_of(request)
    async with received(request) as (body, overflow):

        async def ask(action: Action) -> Reply:
            return await ask_child(request, Task(action, endpoint, body, overflow))

        # Only /reduce has methods that default to a job, and only a child reads a body.
        if mode is None and endpoint == "reduce" and (await ask("choose_mode")).body == b"async":
            mode = "async"
        if mode != "async":
            return respond(await ask("run"))

        ticket = await to_thread(make_ticket, endpoint, body, key)
        job = await to_thread(runtime.jobs.find_earlier, ticket)
        if job is None:
            verdict = await ask("check")
            if not verdict.ok:
                return respond(verdict)
            job = await to_thread(runtime.jobs.submit, ticket, body, read(verdict.body).decode())
        location = request.url_for("get_job", id=job.id).path
        return Response(job.model_dump_json(), 202, {"Location": location}, JSON)


def _add_route(path: str, endpoint: Endpoint, result: type[BaseModel], summary: str) -> None:
    async def handle(
        request: Request, mode: ModeParameter = None, key: KeyParameter = None
    ) -> Response:
        return await _analyse(request, endpoint, mode, key)

    router.add_api_route(
        path,
        handle,
        methods=["POST"],
        name=endpoint,
        summary=summary,
        response_model=result,
        response_description="The result.",
        responses={202: _ACCEPTED, **problems.documented(400, 404, 408, 413, 415, 422, 503, 504)},
        openapi_extra=json_body(endpoint, EXAMPLES[endpoint]),
    )


_add_route("/cluster", "cluster", ClusterResult, "Put the rows into clusters")
_add_route("/reduce", "reduce", ReduceResult, "Give each row a few coordinates")
_add_route("/evaluate", "evaluate", EvaluateResult, "Score a clustering")
_add_route("/select-k", "select_k", SelectKResult, "Choose the number of clusters")
