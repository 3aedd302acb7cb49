"""What the loads share."""

import contextlib
import http.client
import multiprocessing
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from tests.support.harness import COVEY, Service

_PROBE_TARGET_S = 0.3


class Figure(NamedTuple):
    name: str
    value: str
    target: str
    met: bool


def serving(folder: Path, *command: str, **settings: object) -> Service:
    folder.mkdir(exist_ok=True)
    return Service(folder / "data", (COVEY, *(command or ["serve"])), **settings)


def connect(service: Service) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", service.port, timeout=300)


@contextlib.contextmanager
def probing(service: Service, figures: list[Figure]) -> Iterator[None]:
    """Ask /health and /ready all the while, and then add a figure for the slowest answers.

    The probes have a process of their own, so that the load's own work does not delay them.
    """
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    prober = context.Process(target=_probe, args=(service.port, theirs), daemon=True)
    prober.start()
    ours.recv()
    try:
        yield
    finally:
        ours.send("stop")
    slowest, statuses = ours.recv()
    prober.join()
    value = " and ".join(f"{seconds:.2f} s" for seconds in slowest)
    met = max(slowest) < _PROBE_TARGET_S and statuses == {200}
    refused = "" if statuses == {200} else f", {statuses}"
    figures.append(
        Figure("The slowest /health and /ready meanwhile", value + refused, "0.3 s", met)
    )


def _probe(port: int, channel: Connection) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    slowest, statuses = {"/health": 0.0, "/ready": 0.0}, set()
    channel.send("started")
    while not channel.poll(0.02):
        for path in slowest:
            started = time.perf_counter()
            connection.request("GET", path)
            with connection.getresponse() as response:
                response.read()
            statuses.add(response.status)
            slowest[path] = max(slowest[path], time.perf_counter() - started)
    channel.send((list(slowest.values()), statuses))
