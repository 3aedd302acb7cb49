"""Passing on a file while a child writes it, at the caller's pace and with no end fixed."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from app.errors import CoveyError
from app.formats.payload import LARGE_PAYLOAD
from app.server.api.bodies import respond
from app.server.api.context import runtime_of, unless_caller_leaves
from app.server.compute.messages import Reply


class PipedResponse(Response):
    """A refusal before the first byte is a problem. After it, the answer is cut off unfinished."""

    def __init__(
        self, write: Callable[[Path], Coroutine[Any, Any, Reply]], media_type: str, held: ExitStack
    ) -> None:
        super().__init__(media_type=media_type)
        del self.headers["content-length"]
        self._write, self._held, self._has_begun = write, held, False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        with self._held:
            try:
                await unless_caller_leaves(request, self._pass_on(request, send))
            except CoveyError as error:
                if not self._has_begun:
                    await respond(Reply.refusing(error))(scope, receive, send)
            except ClientDisconnect:
                if not self._has_begun:
                    raise

    async def _pass_on(self, request: Request, send: Send) -> None:
        runtime = runtime_of(request)
        os.mkfifo(path := self._held.enter_context(runtime.folder.scratch()))
        reader, loop = asyncio.StreamReader(LARGE_PAYLOAD), asyncio.get_running_loop()
        ours = os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", 0)
        # While this end is open, the pipe does not end before the child has opened it.
        theirs = os.open(path, os.O_WRONLY)
        writing = asyncio.create_task(self._write(path))
        writing.add_done_callback(lambda _: os.close(theirs))
        self._held.callback(writing.cancel)
        pipe, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), ours)
        self._held.callback(pipe.close)

        async def deliver(message: Message) -> None:
            # A caller who stops reading would otherwise hold a child for ever.
            async with asyncio.timeout(runtime.settings.body_timeout_s):
                await send(message)

        while chunk := await reader.read(LARGE_PAYLOAD):
            if not self._has_begun:
                self._has_begun = True
                await deliver(
                    {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
                )
            await deliver({"type": "http.response.body", "body": chunk, "more_body": True})
        await writing
        await deliver({"type": "http.response.body"})
