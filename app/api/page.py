"""The explorer page: static files, which need no key and are not in the OpenAPI document."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

_FOLDER = Path(__file__).parent.parent / "web"
_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:"}


def install(app: FastAPI) -> None:
    app.add_route("/", _index, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_FOLDER / "static"))


async def _index(_: Request) -> Response:
    return FileResponse(_FOLDER / "index.html", headers=_HEADERS)
