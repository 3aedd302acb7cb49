"""Answering a request that computes: at once, or with a job."""

from asyncio import to_thread
from typing import Annotated, Any

from fastapi import Request, Response
from pydantic import Field

from app.server.api.bodies import received, respond
from app.server.api.context import Parameter, ask_child, tenant_of
from app.server.compute.messages import JSON, Action, Answer, Check, ChooseMode, Run, Task
from app.server.jobs.queue import make_ticket
from app.service.answer import read_fields
from app.service.endpoints import Mode, Target, route_of
from app.service.registry import CLUSTERERS, REDUCERS
from app.service.schemas.jobs import Job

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
KEY = Parameter(
    "header",
    "Idempotency-Key",
    Annotated[str, Field(min_length=1, max_length=255)],
    "Makes a job, an edit or an archive safe to send again with the same key and body.",
)
FIELDS = Parameter(
    "query",
    "fields",
    str,
    "Sends only these fields of the result, such as `sizes,profiles`, with `kind` and `warnings`.",
)
PARAMETERS = {"parameters": [_MODE.documented, KEY.documented, FIELDS.documented]}

ACCEPTED: dict[str, Any] = {
    "model": Job,
    "description": "The request was checked and stored as a job.",
    "headers": {"Location": {"description": "The job's path.", "schema": {"type": "string"}}},
}


async def compute(request: Request, target: Target) -> Response:
    mode, key = _MODE.read(request), KEY.read(request)
    fields = read_fields(route_of(target), FIELDS.read(request))
    async with received(request) as (body, overflow):

        async def ask(action: Action[Answer]) -> Answer:
            return await ask_child(request, Task(action, body, overflow))

        # Only a child reads a body, so it is asked only where the method can matter.
        if mode is None and target in _WITH_BACKGROUND_METHODS:
            mode = await ask(ChooseMode())
        if mode != "async":
            return respond(await ask(Run(target, fields)))

        tenant = tenant_of(request)
        ticket = await to_thread(make_ticket, tenant.caller, target, body, key, fields)
        job = await to_thread(tenant.jobs.find_earlier, ticket)
        if job is None:
            checked = await ask(Check(target))
            job = await to_thread(tenant.jobs.submit, ticket, body, checked)
        location = request.url_for("get_job", id=job.id).path
        return Response(job.model_dump_json(), 202, {"Location": location}, JSON)
