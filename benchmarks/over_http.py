"""The benchmarks that go over HTTP, on loopback, against a plain FastAPI service."""

import asyncio
import contextlib
import functools
import http.client
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
import psutil
import uvloop
from joblib import cpu_count
from sklearn.datasets import load_iris

from benchmarks.measure import TIME_LIMIT_S, Measurement, reset_peak, resident_mb
from benchmarks.work import COVEY, blobs

PLAIN = "plain FastAPI"
_CALLERS = 8
_CALLS_EACH = 60
_CALLS_IN_A_ROW = 300
_ROUNDS = 5


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process

    def call(
        self, connection: http.client.HTTPConnection, body: bytes | None, path: str = "/cluster"
    ) -> tuple[float, bytes]:
        started = time.perf_counter()
        connection.request(
            "POST" if body else "GET", path, body, {"Content-Type": "application/json"}
        )
        response = connection.getresponse()
        content = response.read()
        assert response.status == 200, content
        return time.perf_counter() - started, content

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIME_LIMIT_S)

    def growth(self) -> Callable[[], float]:
        """Return a function that gives how far the peaks of all its processes have risen."""
        family = [self.process, *self.process.children(recursive=True)]
        before = {member.pid: reset_peak(member.pid) for member in family}
        return lambda: sum(resident_mb(pid, peak=True) - was for pid, was in before.items())


@dataclass(frozen=True)
class HttpWork:
    name: str
    measure: Callable[[Server, int], Measurement]
    scales: tuple[int, ...] = ()
    contenders: tuple[str, ...] = (COVEY, PLAIN, f"{PLAIN}, a worker per core")


def measure(work: HttpWork, contenders: Sequence[str]) -> dict[str, Measurement]:
    """Let the contenders take turns, as a machine's speed drifts, and keep each one's best.

    The memory is the first round's, before any has been kept for reuse.
    """
    with contextlib.ExitStack() as running:
        servers = [running.enter_context(serving(name)) for name in contenders]
        rounds = [[work.measure(server, 1) for server in servers] for _ in range(_ROUNDS)]
    return {
        name: replace(min(own, key=lambda found: found.seconds), megabytes=own[0].megabytes)
        for name, own in zip(contenders, zip(*rounds, strict=True), strict=True)
    }


@contextlib.contextmanager
def serving(contender: str) -> Iterator[Server]:
    """Run a contender. With a worker for each core, the plain service has one thread in each."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "uvicorn", "--port", str(port), "--log-level", "warning"]
    with tempfile.TemporaryDirectory() as data_dir:
        if contender == COVEY:
            command += ["app.main:app"]
            settings = {
                "COVEY_DATA_DIR": data_dir,
                "COVEY_MAX_BODY_MB": "2000",
                "COVEY_LOG_LEVEL": "warning",
            }
        elif contender == PLAIN:
            command += ["benchmarks.plain_service:app"]
            settings = {}
        else:
            command += ["benchmarks.plain_service:app", "--workers", str(cpu_count())]
            settings = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        with subprocess.Popen(command, env=os.environ | settings) as process:
            try:
                server = Server(port, psutil.Process(process.pid))
                _wait_until_warm(server)
                yield server
            finally:
                process.terminate()


def _wait_until_warm(server: Server) -> None:
    deadline, calls = time.monotonic() + TIME_LIMIT_S, 0
    while calls < 300 and time.monotonic() < deadline:
        with contextlib.closing(server.connect()) as connection:
            try:
                server.call(connection, _iris())
                calls += 1
            except ConnectionError:
                time.sleep(0.1)


def _iris() -> bytes:
    return json.dumps({"data": load_iris().data.tolist(), "n_clusters": 3}).encode()


def _inertia(content: bytes) -> str:
    return f"inertia {json.loads(content)['inertia']:.6g}"


@functools.cache
def _large_body(scale: int) -> bytes:
    rows = blobs(100_000 * scale, 50, 8)[0].tolist()
    return msgspec.json.encode({"data": rows, "n_clusters": 8, "n_init": 1, "scores": False})


def large_request(server: Server, scale: int) -> Measurement:
    body, growth = _large_body(scale), server.growth()
    with contextlib.closing(server.connect()) as connection:
        first, content = server.call(connection, body)
        megabytes = growth()
        # A virtual machine hands idle memory back to its host, and the first call waits for it.
        seconds = min(first, server.call(connection, body)[0])
    return Measurement(seconds, megabytes, _inertia(content))


def latency(server: Server, _: int) -> Measurement:
    body, growth = _iris(), server.growth()
    with contextlib.closing(server.connect()) as connection:
        calls = [server.call(connection, body) for _ in range(_CALLS_IN_A_ROW)]
    return Measurement(statistics.median(s for s, _ in calls), growth(), _inertia(calls[0][1]))


def throughput(server: Server, _: int) -> Measurement:
    """The callers write to bare sockets, to leave the cores to the service."""
    body, growth = _iris(), server.growth()
    head = "POST /cluster HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    request = f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body

    async def caller() -> None:
        inbox, outbox = await asyncio.open_connection("127.0.0.1", server.port)
        for _ in range(_CALLS_EACH):
            outbox.write(request)
            headers = await inbox.readuntil(b"\r\n\r\n")
            assert headers.startswith(b"HTTP/1.1 200"), headers
            await inbox.readexactly(int(headers.split(b"content-length:")[1].split()[0]))
        outbox.close()

    async def all_callers() -> None:
        await asyncio.gather(*(caller() for _ in range(_CALLERS)))

    started = time.perf_counter()
    uvloop.run(all_callers())
    seconds = (time.perf_counter() - started) / (_CALLERS * _CALLS_EACH)
    return Measurement(seconds, growth(), f"{1 / seconds:,.0f} requests a second")


def prediction(server: Server, _: int) -> Measurement:
    fit = json.dumps({**json.loads(_iris()), "save_as": "iris"}).encode()
    row, growth = b'{"data": [[5.0, 3.4, 1.5, 0.2]]}', server.growth()
    with contextlib.closing(server.connect()) as connection:
        server.call(connection, fit)
        health = [server.call(connection, None, "/health")[0] for _ in range(_CALLS_IN_A_ROW)]
        calls = [
            server.call(connection, row, "/models/iris/predict")[0] for _ in range(_CALLS_IN_A_ROW)
        ]
    seconds = statistics.median(calls)
    return Measurement(
        seconds, growth(), f"{seconds / statistics.median(health):.1f} times /health"
    )


def upload(server: Server, _: int) -> Measurement:
    rows, growth = (
        np.random.default_rng(0).standard_normal((100_000, 384), np.float32),
        server.growth(),
    )
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder, "rows.npy"), rows)
        started = time.perf_counter()
        with shutil.copyfile(file, Path(folder, "copy")).open() as copy:
            os.fsync(copy)
        copied = time.perf_counter()
        command = ["curl", "-sSf", "-F", f"file=@{file}", f"127.0.0.1:{server.port}/datasets"]
        dataset = json.loads(subprocess.check_output(command))["id"]
    least = {"n_clusters": 1, "init": "random", "n_init": 1, "refine": False, "scores": False}
    with contextlib.closing(server.connect()) as connection:
        server.call(connection, json.dumps({"dataset": dataset, **least}).encode())
    seconds = time.perf_counter() - copied
    times = f"{seconds / (copied - started):.1f} times a copy of the file to disk"
    return Measurement(seconds, growth(), times)


HTTP_WORKS = [
    HttpWork("HTTP: uploading 150 MB of npy, and its mean", upload, contenders=(COVEY,)),
    HttpWork("HTTP: 100,000 x 50 as JSON", large_request, scales=(1, 10)),
    HttpWork("HTTP: Iris, median latency", latency),
    HttpWork(f"HTTP: Iris, {_CALLERS} callers", throughput),
    HttpWork("HTTP: predicting one row", prediction, contenders=(COVEY,)),
]
