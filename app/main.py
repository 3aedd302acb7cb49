"""The app factory. `uvicorn app.main:app` serves the API and runs jobs."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app import __version__
from app.server import logs, tracing
from app.server.api import (
    access,
    analyses,
    datasets,
    exports,
    gzip,
    jobs,
    models,
    page,
    probes,
    problems,
)
from app.server.api.budget import Budget
from app.server.api.observer import Observer
from app.server.api.openapi import complete_document
from app.server.api.root_path import RootPath
from app.server.runtime import running
from app.settings import Settings

_log = logging.getLogger(__name__)

_DESCRIPTION = """\
Clustering and dimensionality reduction over HTTP.

Open a route, pick one of its examples and press **Execute**. Send your own rows as `data`, or
name a built-in `dataset`. On one kind of processor, the same request gives the same result.
"""
_SWAGGER_UI = {
    # Colouring a result of 100,000 labels freezes the page.
    "syntaxHighlight": False,
    "tryItOutEnabled": True,
    "displayRequestDuration": True,
    "validatorUrl": None,
}


def create_app(settings: Settings, *, api: bool = True, worker: bool = True) -> FastAPI:
    """Return an app that answers callers, runs jobs, or both. Each serves the probes."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
        logs.configure(settings.log_level)
        if api and settings.allow_anonymous and not settings.has_keys:
            _log.warning(
                "COVEY_ALLOW_ANONYMOUS is set, so whoever reaches Covey can use it, and read or "
                "delete all that it stores. Set COVEY_API_KEYS to prevent that."
            )
        async with running(settings, api=api, worker=worker) as runtime:
            yield {"runtime": runtime, "budget": Budget(settings.max_in_flight_mb)}

    app = FastAPIOffline(
        title="Covey",
        version=__version__,
        description=_DESCRIPTION,
        docs_url="/docs" if api else None,
        redoc_url=None,
        swagger_ui_parameters=_SWAGGER_UI,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
        telemetry={
            "tracing": tracing.is_wanted(),
            "exclude": lambda scope: (
                scope["path"].removeprefix(settings.root_path) in access.PROBES
            ),
            # Its logs would quote callers' input, and Covey has metrics and stages of its own.
            "logs": False,
            "metrics": False,
            "operation_spans": False,
        },
    )
    if api:
        analyses.install(app)
        app.include_router(jobs.router)
        app.include_router(datasets.router)
        app.include_router(models.router)
        app.include_router(exports.router)
        page.install(app)
    app.include_router(probes.router)
    problems.install(app)
    complete_document(app)

    # The last one added is the first to see a request.
    gzip.compress_answers(app)
    if settings.has_keys:
        app.add_middleware(access.RequireKey)
    else:
        app.add_middleware(access.ProtectedMode, settings.allow_anonymous, settings.allowed_hosts)
    if settings.root_path:
        app.add_middleware(RootPath, prefix=settings.root_path, own_paths=app.openapi()["paths"])
    app.add_middleware(Observer)
    return app


app = create_app(Settings.load())
