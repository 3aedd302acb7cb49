"""What every request gets: an id, a line in the log, a place in the metrics, and an answer.

This is plain ASGI, since Starlette's own middleware class costs more than a small request.
"""

import asyncio
import logging
import re
import secrets
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import CoveyError, InternalError, UnavailableError
from app.server import logs, metrics
from app.server.api.bodies import respond
from app.server.compute.messages import Reply

_log = logging.getLogger(__name__)

_HEADER = b"x-request-id"
_HARMLESS_ID = re.compile(rb"[\w.:=-]{1,128}")


class Observer:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, request_id, status = time.perf_counter(), _request_id(scope), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (_HEADER, request_id)]
            await send(message)

        async def refuse(error: CoveyError) -> None:
            if not status:
                await respond(Reply.refusing(error))(scope, receive, send_with_id)

        # RFC 9110 has HEAD answered as GET. The server, which has the first scope, drops the body.
        method = scope["method"]
        if method == "HEAD":
            scope = {**scope, "method": "GET"}
        token, of_caller = logs.request_id.set(request_id.decode()), logs.caller.set(None)
        try:
            await self._app(scope, receive, send_with_id)
        except asyncio.CancelledError:
            # uvicorn cancels what outlasts the drain, and would answer it with a 500.
            await refuse(UnavailableError("The server is stopping (COVEY_DRAIN_S). Try again."))
        except Exception:
            _log.exception("A request failed")
            await refuse(InternalError())
        finally:
            _record(scope, method, status, time.perf_counter() - started)
            logs.request_id.reset(token)
            logs.caller.reset(of_caller)


def _request_id(scope: Scope) -> bytes:
    """Keep a proxy's or a caller's id, so that one id follows a request through all services."""
    given: bytes = dict(scope["headers"]).get(_HEADER, b"")
    return given if _HARMLESS_ID.fullmatch(given) else secrets.token_hex(16).encode()


def _record(scope: Scope, method: str, status: int, seconds: float) -> None:
    # The route's template, since a path or a query may hold anything.
    route = getattr(scope.get("route"), "path", "none")
    metrics.REQUESTS.labels(route, method, status).inc()
    metrics.REQUEST_SECONDS.labels(route).observe(seconds)
    facts = logs.fields(method=method, route=route, status=status, ms=round(seconds * 1000, 2))
    _log.info("Request answered", extra=facts)
