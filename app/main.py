"""The app factory. `uvicorn app.main:app` serves the API and runs jobs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app import __version__
from app.server import logs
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
        async with (
            running(settings, api=api, worker=worker) as runtime,
            asyncio.TaskGroup() as aside,
        ):
            if api and not settings.api_keys:
                aside.create_task(access.warn_if_exposed())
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
    if settings.api_keys:
        app.add_middleware(access.RequireKey, keys=settings.api_keys)
    if settings.root_path:
        app.add_middleware(RootPath, prefix=settings.root_path, own_paths=app.openapi()["paths"])
    app.add_middleware(Observer)
    return app


app = create_app(Settings.load())
