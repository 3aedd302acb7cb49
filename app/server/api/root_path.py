"""Serving under a proxy's path prefix, whether or not the proxy takes it off."""

from collections.abc import Iterable

from starlette.types import ASGIApp, Receive, Scope, Send


class RootPath:
    def __init__(self, app: ASGIApp, prefix: str, own_paths: Iterable[str]) -> None:
        self._app = app
        self._prefix = prefix
        # Under the prefix /cluster, the path /cluster can only be taken to mean the route.
        self._may_arrive = not any(f"{path}/".startswith(f"{prefix}/") for path in own_paths)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["root_path"] = self._prefix
            # ASGI has the path include the root path.
            if not (self._may_arrive and f"{scope['path']}/".startswith(f"{self._prefix}/")):
                scope["path"] = self._prefix + scope["path"]
        await self._app(scope, receive, send)
