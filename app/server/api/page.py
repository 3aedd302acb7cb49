"""The explorer page: static files, which need no key and are not in the OpenAPI document."""

import json
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from app.core.preprocessing.column_types import NAMED_TYPES
from app.service.registry import CLUSTERERS
from app.service.schemas.cluster import BaseClusterRequest

_FOLDER = Path(__file__).parents[1] / "web"
# So that no browser mixes one release's scripts with another's.
_ALWAYS_ASK = {"Cache-Control": "no-cache"}
# Plotly writes styles, and makes the code that drives WebGL.
_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self' 'unsafe-eval'"
)
_HEADERS = {"Content-Security-Policy": _POLICY}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_ALWAYS_ASK)
        return response


def install(app: FastAPI) -> None:
    app.add_route("/", _index, include_in_schema=False)
    app.add_route("/static/methods.js", _methods, include_in_schema=False)
    app.mount("/static/plotly", _Files(packages=[("plotly", "package_data")]))
    app.mount("/static", _Files(directory=_FOLDER / "static"))


async def _index(_: Request) -> Response:
    return FileResponse(_FOLDER / "index.html", headers=_HEADERS | _ALWAYS_ASK)


async def _methods(_: Request) -> Response:
    """The clustering methods and the types of column, as a module that the page imports."""
    methods = {}
    for method in CLUSTERERS:
        name, _colon, hint = (method.schema.__doc__ or method.title).partition(": ")
        methods[method.name] = {
            "name": name,
            "hint": hint[:1].upper() + hint[1:],
            "fields": [*method.schema.model_fields.keys() - BaseClusterRequest.model_fields.keys()],
        }
    script = f"export const METHODS = {json.dumps(methods)};\n"
    script += f"export const COLUMN_TYPES = {json.dumps(NAMED_TYPES)};\n"
    return Response(script, media_type="text/javascript", headers=_ALWAYS_ASK)
