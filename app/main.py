"""The app factory. `uvicorn app.main:app` serves the API and runs jobs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app import __version__
from app.api import analyses, datasets, exports, jobs, models, page, probes, problems
from app.api.openapi import add_body_schemas
from app.runtime import Runtime, running
from app.settings import Settings

_DESCRIPTION = """\
Clustering and dimensionality reduction over HTTP.

Open a route, pick one of its examples and press **Execute**. Send your own rows as `data`, or
name a built-in `dataset`. The same request always gives the same result.
"""
_SWAGGER_UI = {
    # Colouring a result of 100,000 labels freezes the page.
    "syntaxHighlight": False,
    "tryItOutEnabled": True,
    "displayRequestDuration": True,
    "validatorUrl": None,
}


def create_app(*, api: bool = True, worker: bool = True) -> FastAPI:
    """Return an app that answers callers, runs jobs, or both. Each serves the probes."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Runtime]]:
        async with running(Settings(), api=api, worker=worker) as runtime:
            yield {"runtime": runtime}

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
        app.include_router(analyses.router)
        app.include_router(jobs.router)
        app.include_router(datasets.router)
        app.include_router(models.router)
        app.include_router(exports.router)
        page.install(app)
    app.include_router(probes.router)
    problems.install(app)
    add_body_schemas(app)
    return app


app = create_app()
