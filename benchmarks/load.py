"""Measure the service under load: `python -m benchmarks.load [NAME ...]`."""

import argparse
import contextlib
import http.client
import io
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import psutil
import pyarrow as pa
from pyarrow import parquet

from app.limits import MB
from benchmarks.markdown import header, row
from benchmarks.measure import reset_peak, resident_mb
from tests.support import servers
from tests.support.harness import COVEY, ENDLESS, SIX, Service, eventually
from tests.support.uploads import npy, upload

_CALLERS, _BODY_MB = 50, 40
_SOAK_REQUESTS, _WARMING_REQUESTS = 20_000, 2_000
_BATCH = 12
_MEMORY_LIMIT_MB, _ADDRESS_SPACE_MB, _TIME_LIMIT_S = 1_000, 4_000, 5


class Figure(NamedTuple):
    name: str
    value: str
    target: str
    met: bool


def flood(folder: Path) -> Iterator[Figure]:
    """Many callers send large bodies at once, while another asks for /health."""
    rows = np.random.default_rng(0).random((_BODY_MB * MB // 1_010, 50)).tolist()
    body = json.dumps({"data": rows, "n_clusters": 3, "max_iter": 10, "scores": False}).encode()
    with _serving(folder) as service, ThreadPoolExecutor(_CALLERS) as callers:
        reset_peak(service.process.pid)
        calls = [callers.submit(_post_once, service, body) for _ in range(_CALLERS)]
        slowest = 0.0
        while not all(call.done() for call in calls):
            started = time.perf_counter()
            service.http.get("/health").raise_for_status()
            slowest = max(slowest, time.perf_counter() - started)
            time.sleep(0.01)
        peak = resident_mb(service.process.pid, peak=True)
    statuses = Counter(call.result() for call in calls)
    name = f"{_CALLERS} bodies of {len(body) / MB:.0f} MB at once"
    yield Figure(f"{name}: answers", str(dict(statuses)), "200 or 503", {*statuses} <= {200, 503})
    yield Figure(f"{name}: slowest /health", f"{slowest:.2f} s", "0.5 s", slowest < 0.5)
    yield Figure(f"{name}: the server's peak", f"{peak:.0f} MB", "500 MB", peak < 500)


def soak(folder: Path) -> Iterator[Figure]:
    """Small requests of every kind, good and bad, with a new connection for every tenth."""
    rows = {"data": SIX.tolist()}
    kinds = [
        *[("/cluster", rows | {"n_clusters": 2}, 200), ("/models/six/predict", rows, 200)] * 3,
        ("/reduce", rows, 200),
        ("/evaluate", rows | {"labels": [0, 0, 0, 1, 1, 1]}, 200),
        ("/cluster", rows, 422),
        ("/nowhere", rows, 404),
    ]

    def send(count: int) -> None:
        for round_number in range(count // len(kinds)):
            job = [("/reduce?mode=async", rows, 202)] * (round_number % 10 == 0)
            with contextlib.closing(_connect(service)) as connection:
                for path, body, status in kinds + job:
                    assert _post(connection, path, json.dumps(body).encode()) == status

    def held() -> tuple[float, int]:
        eventually(lambda: not service.metric("covey_queue_depth"))
        family = [psutil.Process(service.process.pid), *service.descendants()]
        return sum(resident_mb(p.pid) for p in family), sum(p.num_fds() for p in family)

    with _serving(folder) as service:
        service.cluster(**rows, n_clusters=2, save_as="six")
        send(_WARMING_REQUESTS)
        before = held()
        send(_SOAK_REQUESTS)
        memory, files = np.subtract(held(), before)
    name = f"{_SOAK_REQUESTS:,} small requests, all processes"
    yield Figure(f"{name}: memory", f"{memory:+.1f} MB", "+10 MB", memory < 10)
    # The database's pools open connections as they are first needed.
    yield Figure(f"{name}: file descriptors", f"{files:+.0f}", "+10", files < 10)


def workers(folder: Path) -> Iterator[Figure]:
    """A batch of t-SNE jobs on one worker and then on two, through PostgreSQL and S3."""
    body = {"dataset": "digits", "method": "tsne", "max_iter": 5_000}
    batch = [body | {"random_state": seed} for seed in range(_BATCH)]

    def as_jobs() -> float:
        started = time.perf_counter()
        jobs = [api.submit("/reduce", **each) for each in batch]
        assert all(api.job(job, wait=60)["status"] == "succeeded" for job in jobs)
        return time.perf_counter() - started

    def with_no_queue(n_callers: int) -> float:
        """Two cores may share a processor's units, so this shows what the machine can give."""
        started = time.perf_counter()
        with ThreadPoolExecutor(n_callers) as callers:
            list(callers.map(lambda each: alone.reduce(**each), batch))
        return time.perf_counter() - started

    def compared(one: float, two: float) -> str:
        return f"{one:.1f} s and {two:.1f} s: {one / two:.2f} times"

    with servers.running() as running, contextlib.ExitStack() as stack:
        shared = running.new_settings() | {"threads": 1, "job_slots": 1}
        api = stack.enter_context(_serving(folder / "api", "serve", "--no-worker", **shared))
        seconds = []
        for name in ("first", "second"):
            stack.enter_context(_serving(folder / name, "worker", **shared))
            seconds.append(as_jobs())
    name = f"{_BATCH} jobs on one and two one-thread workers"
    yield Figure(name, compared(*seconds), "1.7", seconds[0] / seconds[1] >= 1.7)
    with _serving(folder / "alone", "serve", "--no-worker", threads=1) as alone:
        ceiling = compared(with_no_queue(1), with_no_queue(2))
    yield Figure("The same work in `sync`, from one and two callers", ceiling, "", met=True)


def takeover(folder: Path) -> Iterator[Figure]:
    """A worker is killed in the middle of a job, and another starts that job again."""

    def seconds(place: Path, **shared: object) -> float:
        with _serving(place, "serve", **shared) as first:
            job_id = first.submit("/reduce", **ENDLESS)
            started_at = eventually(lambda: first.job(job_id)["started_at"])
            with _serving(place / "other" if shared else place, "serve", **shared) as second:
                # A process judges no other until it has been up for half of the takeover time.
                time.sleep(first.places.takeover_s / 2 if shared else 0)
                first.kill()
                killed = time.perf_counter()
                eventually(lambda: second.job(job_id)["started_at"] > started_at, 300)
                return time.perf_counter() - killed

    with servers.running() as running:
        for layout, shared in (("one folder", {}), ("hosts", running.new_settings())):
            taken = seconds(folder / layout, **shared)
            yield Figure(f"Takeover, {layout}", f"{taken:.1f} s", "60 s", taken < 60)


def limits(folder: Path) -> Iterator[Figure]:
    """Requests far past each limit, to processes that the kernel holds to a cap on memory."""
    command = ("prlimit", f"--as={_ADDRESS_SPACE_MB * MB}", COVEY, "serve")
    settings = {
        "memory_limit_mb": _MEMORY_LIMIT_MB,
        "sync_timeout_s": _TIME_LIMIT_S,
        "max_unpacked_mb": 500,
        "max_queued_jobs": 1,
        "job_slots": 1,
    }
    with Service(folder / "data", command, **settings) as service:
        for name, setting, send in _excesses(service):
            children = service.children()
            before = [reset_peak(child.pid) for child in children]
            started = time.perf_counter()
            response = send()
            seconds, growth = time.perf_counter() - started, 0.0
            for child, was in zip(children, before, strict=True):
                # One that timed out has been killed.
                with contextlib.suppress(OSError, IndexError):
                    growth = max(growth, resident_mb(child.pid, peak=True) - was)
            value = f"{response.status_code} in {seconds:.2f} s, +{growth:.0f} MB"
            met = setting in response.text and seconds < _TIME_LIMIT_S + 1
            yield Figure(name, value, f"names `{setting}`", met and growth < _MEMORY_LIMIT_MB)


def _excesses(service: Service) -> Iterator[tuple[str, str, Callable[[], httpx.Response]]]:
    def posting(chunks: list[bytes], *, declared: bool = True) -> Callable[[], httpx.Response]:
        # In one piece, httpx would copy the rest of the body after each write.
        length = {"Content-Length": str(sum(map(len, chunks)))} if declared else {}
        return partial(service.http.post, "/reduce", content=iter(chunks), headers=length)

    def uploading(column: pa.Array, times: int) -> Callable[[], httpx.Response]:
        file = io.BytesIO()
        parquet.write_table(pa.table([pa.chunked_array([column] * times)], ["x"]), file, **packed)
        return lambda: upload(service, file.getvalue())

    packed = {"compression": "zstd", "use_dictionary": False, "row_group_size": 100_000}
    spaces, memory = [b" " * MB] * 300, "COVEY_MEMORY_LIMIT_MB"
    yield "A body of 300 MB", "COVEY_MAX_BODY_MB", posting(spaces)
    yield "The same, chunked", "COVEY_MAX_BODY_MB", posting(spaces, declared=False)
    yield "2 MB of `[`", "COVEY_MAX_NESTING", posting([b'{"data": ', b"[" * (2 * MB)])
    yield "150 MB of `{},`", memory, posting([b'{"data": [', *[b"{}," * MB] * 50, b"{}]}"])
    yield "Parquet of 120 million cells", "COVEY_MAX_CELLS", uploading(pa.nulls(MB, pa.int8()), 120)
    words = pa.array(["a" * 1_000] * 100_000)
    yield "Parquet that unpacks to 800 MB", "COVEY_MAX_UNPACKED_MB", uploading(words, 8)
    rows = service.upload(npy(np.random.default_rng(0).random((200_000, 2))))
    pairs = {"dataset": rows, "method": "affinity_propagation"}
    yield "Affinity propagation on 200,000 rows", memory, partial(service.post, "/cluster", **pairs)
    endless = partial(service.post, "/reduce?mode=sync", **ENDLESS)
    yield "t-SNE with no end", "COVEY_SYNC_TIMEOUT_S", endless
    running = service.submit("/reduce", **ENDLESS)
    eventually(lambda: service.job(running)["started_at"])
    service.submit("/reduce", **ENDLESS)
    one_more = partial(service.post, "/reduce", **ENDLESS)
    yield "A job for a full queue", "COVEY_MAX_QUEUED_JOBS", one_more


def _serving(folder: Path, *command: str, **settings: object) -> Service:
    folder.mkdir(exist_ok=True)
    return Service(folder / "data", (COVEY, *(command or ["serve"])), **settings)


def _connect(service: Service) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", service.port, timeout=300)


def _post(connection: http.client.HTTPConnection, path: str, body: bytes) -> int:
    connection.request("POST", path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    response.read()
    return response.status


def _post_once(service: Service, body: bytes) -> int:
    with contextlib.closing(_connect(service)) as connection:
        return _post(connection, "/cluster", body)


def main() -> None:
    loads = {load.__name__: load for load in (flood, soak, workers, takeover, limits)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(loads)}; default: all")
    names = parser.parse_args().names or loads
    if unknown := set(names) - set(loads):
        parser.error(f"there is no load named {unknown.pop()}")
    header("Load", "Measured", "Target")
    all_met = True
    for name in names:
        if name in ("workers", "takeover") and servers.MISSING:
            row(name, f"skipped: {' and '.join(servers.MISSING)} not found", "")
            continue
        with tempfile.TemporaryDirectory() as folder:
            for figure in loads[name](Path(folder)):
                missed = "" if figure.met else ", **missed**"
                row(figure.name, figure.value, figure.target + missed)
                all_met &= figure.met
    sys.exit(not all_met)


if __name__ == "__main__":
    main()
