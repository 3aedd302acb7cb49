"""Much ordinary traffic, more workers, and a worker's death."""

import contextlib
import http.client
import json
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from app.limits import MB
from benchmarks.load.common import Figure, connect, serving
from benchmarks.measure import reset_peak, resident_mb
from tests.support import servers
from tests.support.harness import ENDLESS, SIX, Service, eventually

_CALLERS, _BODY_MB = 50, 40
_SOAK_REQUESTS, _WARMING_REQUESTS = 20_000, 2_000
_BATCH = 12


def flood(folder: Path) -> Iterator[Figure]:
    """Many callers send large bodies at once, while another asks for /health."""
    rows = np.random.default_rng(0).random((_BODY_MB * MB // 1_010, 50)).tolist()
    body = json.dumps({"data": rows, "n_clusters": 3, "max_iter": 10, "scores": False}).encode()
    with serving(folder) as service, ThreadPoolExecutor(_CALLERS) as callers:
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
            with contextlib.closing(connect(service)) as connection:
                for path, body, status in kinds + job:
                    assert _post(connection, path, json.dumps(body).encode()) == status

    def held() -> tuple[float, int]:
        eventually(lambda: not service.metric("covey_queue_depth"))
        family = [psutil.Process(service.process.pid), *service.descendants()]
        return sum(resident_mb(p.pid) for p in family), sum(p.num_fds() for p in family)

    with serving(folder) as service:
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
        api = stack.enter_context(serving(folder / "api", "serve", "--no-worker", **shared))
        seconds = []
        for name in ("first", "second"):
            stack.enter_context(serving(folder / name, "worker", **shared))
            seconds.append(as_jobs())
    name = f"{_BATCH} jobs on one and two one-thread workers"
    yield Figure(name, compared(*seconds), "1.7", seconds[0] / seconds[1] >= 1.7)
    with serving(folder / "alone", "serve", "--no-worker", threads=1) as alone:
        ceiling = compared(with_no_queue(1), with_no_queue(2))
    yield Figure("The same work in `sync`, from one and two callers", ceiling, "", met=True)


def takeover(folder: Path) -> Iterator[Figure]:
    """A worker is killed in the middle of a job, and another starts that job again."""

    def seconds(place: Path, **shared: object) -> float:
        with serving(place, "serve", **shared) as first:
            job_id = first.submit("/reduce", **ENDLESS)
            started_at = eventually(lambda: first.job(job_id)["started_at"])
            with serving(place / "other" if shared else place, "serve", **shared) as second:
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


def _post(connection: http.client.HTTPConnection, path: str, body: bytes) -> int:
    connection.request("POST", path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    response.read()
    return response.status


def _post_once(service: Service, body: bytes) -> int:
    with contextlib.closing(connect(service)) as connection:
        return _post(connection, "/cluster", body)
