"""What routes share: the runtime, a list's parameters, and asking a child."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated, TypeVar

from fastapi import Query, Request
from starlette.requests import ClientDisconnect

from app.server.compute.messages import Reply, Task
from app.server.runtime import Runtime

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=1_000, description="The most items on a page.")]
Cursor = Annotated[str | None, Query(description="The last page's `next_cursor`.")]
DEFAULT_LIMIT = 50


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.state.runtime
    return runtime


async def ask_child(request: Request, task: Task) -> Reply:
    return await unless_caller_leaves(request, runtime_of(request).perform(task))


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
