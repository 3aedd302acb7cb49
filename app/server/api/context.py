"""What routes share: the runtime, their parameters, and asking a child."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect

from app.server.compute.messages import Task
from app.server.runtime import Runtime
from app.server.tenant import Tenant

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=1_000, description="The most items on a page.")]
Cursor = Annotated[str | None, Query(description="The last page's `next_cursor`.")]
DEFAULT_LIMIT = 50


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.state.runtime
    return runtime


def tenant_of(request: Request) -> Tenant:
    return runtime_of(request).tenant(request.state.caller)


async def ask_child(request: Request, task: Task[T]) -> T:
    return await unless_caller_leaves(request, tenant_of(request).perform(task))


async def unless_caller_leaves(request: Request, work: Awaitable[T]) -> T:
    """Await the work, and cancel it if the caller hangs up, which the server does not do."""
    try:
        async with asyncio.timeout(None) as deadline:

            async def watch() -> None:
                while (await request.receive())["type"] != "http.disconnect":
                    pass
                deadline.reschedule(0)

            watcher = asyncio.create_task(watch())
            try:
                return await work
            finally:
                watcher.cancel()
    except TimeoutError:
        raise ClientDisconnect from None


class Parameter:
    """An optional parameter that a route reads for itself.

    FastAPI inspects a parameter's type on every call, which is a twentieth of a small analysis.
    """

    def __init__(
        self, location: Literal["query", "header"], name: str, kind: Any, description: str
    ) -> None:
        self._location, self._name = location, name
        self._adapter: TypeAdapter[Any] = TypeAdapter(kind | None)
        schema = self._adapter.json_schema() | {"description": description, "title": name.title()}
        self.documented = {
            "name": name,
            "in": location,
            "required": False,
            "schema": schema,
            "description": description,
        }

    def read(self, request: Request) -> Any:
        given = request.query_params if self._location == "query" else request.headers
        if (text := given.get(self._name)) is None:
            return None
        try:
            return self._adapter.validate_python(text)
        except ValidationError as error:
            fault = {**error.errors()[0], "loc": (self._location, self._name)}
            raise RequestValidationError([fault]) from None
