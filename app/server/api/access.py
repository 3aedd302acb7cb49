"""Who may call: whoever has a key, or with no keys, programs and pages on this machine."""

import ipaddress
import re
from collections.abc import Collection
from typing import NamedTuple

from starlette.datastructures import Headers, QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.errors import quote
from app.errors import CoveyError, ForbiddenError, UnauthorizedError
from app.server import logs
from app.server.api.bodies import respond
from app.server.caller import ANONYMOUS, Caller
from app.server.compute.messages import Reply

PROBES = {"/health", "/ready", "/metrics"}
_PAGES = {"", "/", "/docs", "/openapi.json"}
_FOLDERS_OF_PAGES = ("/static/", "/static-offline-docs/")
# A route is closed to the role `predict` until it is listed here. An archive may hold rows.
_FOR_PREDICTING = re.compile(
    r"GET /models(/[^/]+(/rules)?)?|POST /models/[^/]+/(predict|transform|drift)(/export)?"
)
_AUTHORITY = re.compile(r"(?:\[(?P<ipv6>[^\]]*)\]|(?P<name>[^:]*))(?::(?P<port>\d*))?")


def is_open(path: str) -> bool:
    """Say whether a path needs no key."""
    return path in PROBES or path in _PAGES or path.startswith(_FOLDERS_OF_PAGES)


class _Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http":
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            try:
                scope["state"]["caller"] = caller = self._admit(scope, path)
                logs.caller.set(caller)
            except CoveyError as refusal:
                answer = respond(Reply.refusing(refusal))
        await answer(scope, receive, send)

    def _admit(self, scope: Scope, path: str) -> Caller | None:
        """Return None where a path needs no caller."""
        raise NotImplementedError


class RequireKey(_Guard):
    def _admit(self, scope: Scope, path: str) -> Caller | None:
        if is_open(path):
            return None
        scheme, _, key = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        caller: Caller | None = scope["state"]["runtime"].keys.find(key.strip())
        if caller is None or scheme.lower() != b"bearer":
            raise UnauthorizedError(
                "The request has no valid key. Send one as 'Authorization: Bearer KEY'."
            )
        if caller.role == "predict" and not _FOR_PREDICTING.fullmatch(f"{scope['method']} {path}"):
            logs.caller.set(caller)
            raise ForbiddenError(
                "This key has the role `predict`. It can read models, and predict, transform and "
                "test drift on rows sent as `data`. Ask the service's operator for a `write` key."
            )
        return caller


class ProtectedMode(_Guard):
    """Guards a service with no keys from the network, and from the pages that its user visits."""

    def __init__(self, app: ASGIApp, allow_anonymous: bool, hosts: Collection[str]) -> None:
        super().__init__(app)
        self._allow_anonymous, self._hosts = allow_anonymous, hosts

    def _admit(self, scope: Scope, path: str) -> Caller | None:
        if path in PROBES:
            return None
        if not self._allow_anonymous and _is_remote(scope):
            raise ForbiddenError(
                "Covey has no keys, so it serves only callers on its own machine. Set "
                "COVEY_API_KEYS, or COVEY_ALLOW_ANONYMOUS=true to serve whoever can reach it."
            )
        headers = Headers(scope=scope)
        host = _Authority.of(headers.get("host", ""))
        # Whoever owns a name in the DNS can point it here, and their pages are then same-origin.
        if "." in host.name and _address(host.name) is None and host.name not in self._hosts:
            raise ForbiddenError(
                f"Covey has no keys, so it does not answer to the name {quote(host.name)}. List "
                "the name in COVEY_ALLOWED_HOSTS, or set COVEY_API_KEYS."
            )
        if self._is_cross_origin(path, headers, host) and not _follows_a_link(scope, path, headers):
            raise ForbiddenError(
                "Covey has no keys, so it refuses requests that another site's page makes. If "
                "the page is Covey's own behind a proxy, have the proxy pass the Host header on, "
                "or list the page's host name in COVEY_ALLOWED_HOSTS."
            )
        return ANONYMOUS

    def _is_cross_origin(self, path: str, headers: Headers, host: "_Authority") -> bool:
        if site := headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        # Browsers send Sec-Fetch-Site only over HTTPS and to loopback. By Origin alone the page may
        # be taken for a stranger, and it needs its scripts to say so.
        if "origin" not in headers or path.startswith(_FOLDERS_OF_PAGES):
            return False
        origin = _Authority.of(headers["origin"].partition("://")[2])
        if origin.name == host.name and (host.port or not origin.port):
            return origin.port != host.port
        # A proxy may have put its own Host in place of the caller's, or left out the port.
        return origin.name not in self._hosts


class _Authority(NamedTuple):
    name: str
    port: str | None

    @classmethod
    def of(cls, header: str) -> "_Authority":
        parts = _AUTHORITY.fullmatch(header := header.lower())
        return (
            cls(parts["ipv6"] or parts["name"] or "", parts["port"]) if parts else cls(header, "")
        )


def _is_remote(scope: Scope) -> bool:
    """uvicorn gives the caller that a local proxy names, and none for a Unix socket."""
    address = _address(scope["client"][0]) if scope.get("client") else None
    mapped = address.ipv4_mapped if isinstance(address, ipaddress.IPv6Address) else None
    return address is not None and not (mapped or address).is_loopback


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _follows_a_link(scope: Scope, path: str, headers: Headers) -> bool:
    """A frame is no link: a page could hide Covey's buttons under its own."""
    is_report = (
        path.endswith("/export") and QueryParams(scope["query_string"]).get("format") == "html"
    )
    return (
        scope["method"] == "GET"
        and headers.get("sec-fetch-mode") == "navigate"
        and headers.get("sec-fetch-dest", "document") == "document"
        and (path in _PAGES or is_report)
    )
