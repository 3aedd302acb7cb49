"""Routes for whoever runs the service."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from app import __version__
from app.server.api import problems
from app.server.api.context import runtime_of
from app.service.schemas.probes import Probe

router = APIRouter(tags=["Probes"])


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
