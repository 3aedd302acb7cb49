"""Routes for watching, stopping and collecting jobs."""

import asyncio
import functools
import operator
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from app.server.api import problems
from app.server.api.bodies import respond
from app.server.api.context import (
    DEFAULT_LIMIT,
    Cursor,
    Limit,
    ask_child,
    runtime_of,
    tenant_of,
    unless_caller_leaves,
)
from app.server.api.dispatch import FIELDS
from app.server.compute.messages import Select, Task
from app.server.jobs.record import Record
from app.service.answer import read_fields
from app.service.requests import RESULT_TYPES
from app.service.schemas.jobs import Job, JobPage, JobStatus

router = APIRouter(prefix="/jobs", tags=["Jobs"], responses=problems.documented(422, 503))

JobId = Annotated[str, Path(alias="id", description="The `id` from the 202 answer.")]
Wait = Annotated[
    float,
    Query(ge=0, le=60, description="Hold the answer until the job ends, up to this many seconds."),
]

_WAIT_FOR_A_SAVE_S = 30
_NO_SUCH_JOB = problems.documented(404)


@router.get("", summary="List jobs, newest first")
def list_jobs(
    request: Request,
    status: Annotated[JobStatus | None, Query(description="Only jobs in this state.")] = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> JobPage:
    return tenant_of(request).jobs.page(status, limit, cursor)


@router.get("/{id}", summary="See a job's state and progress", responses=_NO_SUCH_JOB)
async def get_job(request: Request, job_id: JobId, wait: Wait = 0) -> Job:
    return (await awaited(request, job_id, wait)).job


@router.get(
    "/{id}/result",
    summary="Get a job's result",
    response_model=functools.reduce(operator.or_, RESULT_TYPES.values()),
    response_description="What `mode=sync` would have answered. So is a failed job's error.",
    responses=problems.documented(404, 409, 504),
    openapi_extra={"parameters": [FIELDS.documented]},
)
async def get_job_result(request: Request, job_id: JobId, wait: Wait = 0) -> Response:
    found = await awaited(request, job_id, wait)
    ticket, scratch = found.ticket, runtime_of(request).folder.scratch
    fields = read_fields(ticket["endpoint"], FIELDS.read(request)) or ticket.get("fields")
    with scratch() as whole, scratch() as overflow:
        reply = await asyncio.to_thread(tenant_of(request).jobs.result, found, whole)
        if fields and not found.job.error:
            reply = await ask_child(request, Task(Select(fields), reply.body, str(overflow)))
        return respond(reply)


@router.post("/{id}/cancel", summary="Stop a job", responses=_NO_SUCH_JOB)
async def cancel_job(request: Request, job_id: JobId) -> Job:
    """A job that has ended is returned as it is. One that is saving its model is left to end."""
    job = await asyncio.to_thread(tenant_of(request).jobs.cancel, job_id)
    return job or await get_job(request, job_id, _WAIT_FOR_A_SAVE_S)


@router.delete(
    "/{id}", summary="Stop a job and remove all it stored", status_code=204, responses=_NO_SUCH_JOB
)
async def delete_job(request: Request, job_id: JobId) -> None:
    jobs = tenant_of(request).jobs
    if not await asyncio.to_thread(jobs.delete_unless_saving, job_id):
        await get_job(request, job_id, _WAIT_FOR_A_SAVE_S)
        await asyncio.to_thread(jobs.delete, job_id)


async def awaited(request: Request, job_id: str, seconds: float) -> Record:
    return await unless_caller_leaves(request, tenant_of(request).wait(job_id, seconds))
