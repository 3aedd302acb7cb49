"""Routes for whoever runs the service."""

from fastapi import APIRouter, Request

from app import __version__
from app.api import problems
from app.api.context import runtime_of
from app.schemas.probes import Probe

router = APIRouter(tags=["Probes"])


@router.get("/health", summary="Say that the process lives")
async def health() -> Probe:
    return Probe(status="ok", version=__version__)


@router.get(
    "/ready",
    summary="Say that the process can compute and store",
    responses=problems.documented(503),
)
def ready(request: Request) -> Probe:
    runtime_of(request).require_ready()
    return Probe(status="ok", version=__version__)
