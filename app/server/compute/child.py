"""The life of a child process: answer tasks until the server goes."""

import contextlib
import ctypes
import fcntl
import multiprocessing
import os
import signal
import socket
import time

from app.server import logs
from app.server.compute import wire
from app.server.compute.messages import ProgressReport, StageReport
from app.settings import Settings

_PROGRESS_INTERVAL_S = 0.05


def main(channel: socket.socket, settings: Settings) -> None:
    # Out of the terminal's process group, so that Ctrl-C leaves the shutdown to the server.
    os.setsid()
    _die_with_the_server()

    # The fork server has loaded this already. The server's own process never does.
    from app.server.compute import tasks

    context_of = tasks.prepare_process(settings)
    with channel, channel.makefile("rb") as inbox, contextlib.suppress(EOFError, ConnectionError):
        channel.sendall(wire.pack("ready"))
        while True:
            task, request_id, is_traced = wire.receive(inbox)
            logs.request_id.set(request_id)
            logs.caller.set(task.caller)
            reports = _Reports(channel, is_traced)
            answer = tasks.perform(task, context_of, reports.progress, reports.enter_stage)
            channel.sendall(wire.pack(answer))


def _die_with_the_server() -> None:
    """Have the kernel send SIGIO when the server's end of a pipe closes, and exit on it.

    Neither a watching thread nor a handler in Python would do: native code can hold the GIL for
    minutes. Linux ends a process on SIGIO by default, but macOS ignores it, hence C's own `_exit`.
    """
    libc = ctypes.CDLL(None)
    libc.signal(int(signal.SIGIO), libc._exit)
    server = multiprocessing.parent_process()
    assert server is not None
    fcntl.fcntl(server.sentinel, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(server.sentinel, fcntl.F_SETFL, os.O_ASYNC)


class _Reports:
    def __init__(self, channel: socket.socket, is_traced: bool) -> None:
        self._channel, self._is_traced = channel, is_traced
        self._last_sent = time.monotonic()
        self._stages: set[str] = set()

    def enter_stage(self, stage: str) -> None:
        """Stages that take turns, as in restarts, would otherwise make thousands of spans."""
        if self._is_traced and stage not in self._stages:
            self._stages.add(stage)
            self._channel.sendall(wire.pack(StageReport(stage, time.time_ns())))

    def progress(self, fraction: float, stage: str) -> None:
        """Pass it on at a pace that costs nothing; a quick task sends none."""
        self.enter_stage(stage)
        now = time.monotonic()
        if now - self._last_sent >= _PROGRESS_INTERVAL_S:
            self._last_sent = now
            self._channel.sendall(wire.pack(ProgressReport(float(fraction), stage)))
