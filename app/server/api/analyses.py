"""The four routes that compute. They differ only in their schemas, so one handler serves."""

from fastapi import FastAPI, Request, Response

from app.server.api import dispatch, problems
from app.server.api.examples import EXAMPLES
from app.server.api.openapi import json_body
from app.service.endpoints import Endpoint
from app.service.requests import REQUEST_TYPES, RESULT_TYPES


def _add_route(app: FastAPI, endpoint: Endpoint, summary: str) -> None:
    async def handle(request: Request) -> Response:
        return await dispatch.compute(request, endpoint)

    app.add_api_route(
        path_of(endpoint),
        handle,
        methods=["POST"],
        name=endpoint,
        tags=["Analyses"],
        summary=summary,
        response_model=RESULT_TYPES[endpoint],
        response_description="The result.",
        responses={
            202: dispatch.ACCEPTED,
            **problems.documented(400, 404, 408, 409, 413, 415, 422, 503, 504),
        },
        openapi_extra=dispatch.PARAMETERS
        | json_body(REQUEST_TYPES[endpoint].name, EXAMPLES[endpoint]),
    )


def path_of(endpoint: Endpoint) -> str:
    return f"/{endpoint.replace('_', '-')}"


def install(app: FastAPI) -> None:
    """Put the routes on the app itself, which finds them sooner than those of a router."""
    _add_route(app, "cluster", "Put the rows into clusters")
    _add_route(app, "reduce", "Give each row a few coordinates")
    _add_route(app, "evaluate", "Score a clustering")
    _add_route(app, "select_k", "Choose the number of clusters")
