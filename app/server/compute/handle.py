"""The server's hold on one child process."""

import asyncio
import contextlib
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psutil

from app.errors import CrashedError
from app.server import logs, tracing
from app.server.compute import child, wire
from app.server.compute.fork_server import CONTEXT
from app.server.compute.memory import MemoryWatch
from app.server.compute.messages import ProgressReport, StageReport, Task
from app.settings import Settings

OnProgress = Callable[[ProgressReport], None]

# Starting a process blocks, and `multiprocessing` does not expect two starts at once.
_starter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="child-starter")


class Child:
    def __init__(
        self,
        process: psutil.Process,
        inbox: asyncio.StreamReader,
        outbox: asyncio.StreamWriter,
        memory_limit: int,
    ) -> None:
        self._process = process
        self._inbox = inbox
        self._outbox = outbox
        self._memory_limit = memory_limit

    @classmethod
    async def start(cls, settings: Settings) -> "Child":
        """Return a child that is ready for its first task."""
        ours, theirs = socket.socketpair()
        inbox, outbox = await asyncio.open_connection(sock=ours)
        try:
            process = await asyncio.wrap_future(_starter.submit(_fork, theirs, settings))
            await wire.receive_async(inbox)
        except BaseException:
            outbox.close()
            raise
        return cls(process, inbox, outbox, settings.limits().memory)

    async def perform(self, task: Task[Any], on_progress: OnProgress | None) -> Any:
        """Return what the child sent, or None if it had died while idle and never saw the task."""
        if self._inbox.at_eof() or self._outbox.is_closing():
            return None
        with tracing.computation(type(task.action).__name__, self._process.pid) as on_stage:
            self._outbox.write(wire.pack((task, logs.request_id.get(), on_stage is not None)))
            with MemoryWatch(self._process, self._memory_limit):
                return await self._reply(on_progress, on_stage)

    async def _reply(self, on_progress: OnProgress | None, on_stage: tracing.OnStage | None) -> Any:
        try:
            while True:
                match message := await wire.receive_async(self._inbox):
                    case ProgressReport():
                        if on_progress is not None:
                            on_progress(message)
                    case StageReport(stage, time_ns) if on_stage is not None:
                        on_stage(stage, time_ns)
                    case _:
                        return message
        except ConnectionError:
            # A socket is reset, and not just ended, if its peer goes with something unread.
            return None
        except EOFError:
            raise CrashedError(
                "The process that was computing this request died, perhaps for lack of memory. "
                "Try again, or send fewer rows."
            ) from None

    def kill(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            self._process.kill()
        self._outbox.close()


def _fork(channel: socket.socket, settings: Settings) -> psutil.Process:
    with channel:
        process = CONTEXT.Process(target=child.main, args=(channel, settings), daemon=True)
        process.start()
    # Unlike a bare pid, psutil's handle never signals a later process of the same number.
    return psutil.Process(process.pid)
