"""API keys. Every path needs one, unless it is listed here."""

import asyncio
import hashlib
import hmac
import ipaddress
import logging
from collections.abc import Sequence

import psutil
from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from app.errors import UnauthorizedError
from app.server.api.bodies import respond
from app.server.compute.messages import Reply

_log = logging.getLogger(__name__)

_OPEN_PATHS = {"", "/", "/health", "/ready", "/metrics", "/docs", "/openapi.json"}
_OPEN_FOLDERS = ("/static/", "/static-offline-docs/")
_LOOKS_FOR_A_PORT = 100
_LOOK_INTERVAL_S = 0.02


def is_open(path: str) -> bool:
    return path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS)


class RequireKey:
    def __init__(self, app: ASGIApp, keys: Sequence[SecretStr]) -> None:
        self._app = app
        self._digests = [_digest(key.get_secret_value().encode()) for key in keys]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or self._admits(scope):
            await self._app(scope, receive, send)
            return
        refusal = UnauthorizedError(
            "The request has no valid key. Send one as 'Authorization: Bearer KEY'."
        )
        await respond(Reply.refusing(refusal))(scope, receive, send)

    def _admits(self, scope: Scope) -> bool:
        if is_open(scope["path"].removeprefix(scope.get("root_path", ""))):
            return True
        scheme, _, key = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        given = _digest(key.strip())
        # Digests have one length and all are compared, so the time taken tells nothing of a key.
        matches = sum(hmac.compare_digest(given, digest) for digest in self._digests)
        return matches > 0 and scheme.lower() == b"bearer"


async def warn_if_exposed() -> None:
    """Warn if this process listens beyond loopback.

    An app is not told where its server listens, and starts before the port is opened.
    """
    for _ in range(_LOOKS_FOR_A_PORT):
        sockets = psutil.Process().net_connections("tcp")
        if hosts := {each.laddr[0] for each in sockets if each.status == psutil.CONN_LISTEN}:
            break
        await asyncio.sleep(_LOOK_INTERVAL_S)
    if exposed := sorted(host for host in hosts if not ipaddress.ip_address(host).is_loopback):
        _log.warning(
            "Covey listens on %s with no key, so whoever reaches it can use it and read or delete "
            "all that it stores. Set COVEY_API_KEYS.",
            " and ".join(exposed),
        )


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
