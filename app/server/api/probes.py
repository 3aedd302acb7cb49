"""Routes for whoever runs the service."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import Field

from app import __version__
from app.server.api import problems
from app.server.api.context import runtime_of
from app.service.schemas.base import Model

router = APIRouter(tags=["Probes"])


class Probe(Model):
    """A sign of life."""

    status: Literal["ok"] = Field(description="Always `ok`; a failure is a 503.")
    version: str = Field(description="Covey's version.")


@router.get("/health", summary="Say that the process lives")
async def health() -> Probe:
    return Probe(status="ok", version=__version__)


@router.get(
    "/ready",
    summary="Say that the process can compute and store",
    responses=problems.documented(503),
)
async def ready(request: Request) -> Probe:
    await runtime_of(request).health.require_ready()
    return Probe(status="ok", version=__version__)


@router.get(
    "/metrics",
    summary="Give this process's metrics to Prometheus",
    response_class=PlainTextResponse,
)
async def metrics(request: Request) -> Response:
    await runtime_of(request).health.measure_queue()
    return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
