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
from app.server.compute.messages import ProgressReport
from app.settings import Settings

_PROGRESS_INTERVAL_S = 0.05


def main(channel: socket.socket, settings: Settings) -> None:
    # Out of the terminal's process group, so that Ctrl-C leaves the shutdown to the server.
    os.setsid()
    _die_with_the_server()

    # The fork server has loaded this already. The server's own process never does.
    from app.server.compute import tasks

    context = tasks.prepare_process(settings)
    with channel, channel.makefile("rb") as inbox, contextlib.suppress(EOFError, ConnectionError):
        channel.sendall(wire.pack("ready"))
        while True:
            task, request_id = wire.receive(inbox)
            logs.request_id.set(request_id)
            channel.sendall(wire.pack(tasks.perform(task, context, _ProgressSender(channel))))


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


class _ProgressSender:
    """Passes progress on at a pace that costs nothing; a quick task sends none."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._last_sent = time.monotonic()

    def __call__(self, fraction: float, stage: str) -> None:
        now = time.monotonic()
        if now - self._last_sent >= _PROGRESS_INTERVAL_S:
            self._last_sent = now
            self._channel.sendall(wire.pack(ProgressReport(float(fraction), stage)))
