"""Every error as an RFC 9457 problem, whoever raised it."""

import logging
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.core.errors import quote
from app.errors import (
    CoveyError,
    InvalidRequestError,
    MethodNotAllowedError,
    NotFoundError,
    UnavailableError,
)
from app.server.api.bodies import respond
from app.server.compute.messages import PROBLEM_JSON, Reply
from app.server.jobs.database import DATABASE_ERRORS
from app.storage.store import STORAGE_ERRORS

_log = logging.getLogger(__name__)

_MEANINGS = {
    400: "The body is not JSON, or not the gzip that it is said to be.",
    401: "The service has keys, and the request carries none of them.",
    403: "The service has no keys and does not serve this caller, or a source may not be read.",
    404: "There is no such job, dataset or model.",
    408: "The body took too long to arrive.",
    409: "The job is unfinished or cancelled, the source has changed, or the version has an alias.",
    413: "The body is too large.",
    415: "The body was not sent in the media type that the route takes.",
    422: "The request cannot be done as asked.",
    503: "The service is full or unwell. Try again after `Retry-After` seconds.",
    504: "The work ran out of time.",
}
# The status that proxies log for a caller who hung up. Nobody receives it.
_CALLER_LEFT = 499


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Return the OpenAPI entries for the problems that a route can answer."""
    content = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def install(app: FastAPI) -> None:
    @app.exception_handler(CoveyError)
    async def ours(_: Request, error: CoveyError) -> Response:
        return _response(error)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        location, name = fault["loc"][:2]
        return _response(InvalidRequestError(f"The {location} parameter {name}: {fault['msg']}."))

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        path = quote(request.url.path)
        if error.status_code != MethodNotAllowedError.status:
            return _response(NotFoundError(f"There is nothing at {path}. /docs lists the routes."))
        response = _response(
            MethodNotAllowedError(f"{path} does not take {request.method}. /docs shows what does.")
        )
        response.headers["Allow"] = _allowed(request)
        return response

    @app.exception_handler(ClientDisconnect)
    async def caller_left(_: Request, __: ClientDisconnect) -> Response:
        return Response(status_code=_CALLER_LEFT)

    async def part_failed(_: Request, error: Exception) -> Response:
        part = "database" if isinstance(error, DATABASE_ERRORS) else "storage"
        _log.error("The %s failed", part, exc_info=error)
        return _response(UnavailableError(f"Covey cannot use its {part}. Try again later."))

    for kind in (*STORAGE_ERRORS, *DATABASE_ERRORS):
        app.add_exception_handler(kind, part_failed)


def _allowed(request: Request) -> str:
    """Starlette names only the methods of the first route that has the path."""
    path = getattr(request.scope.get("route"), "path", None)
    methods = {method.upper() for method in request.app.openapi()["paths"].get(path, ["get"])}
    return ", ".join(sorted(methods | ({"HEAD"} if "GET" in methods else set())))


def _response(error: CoveyError) -> Response:
    return respond(Reply.refusing(error))
