"""What a route needs besides its parameters."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from app.runtime import Runtime

T = TypeVar("T")


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.state.runtime
    return runtime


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
