"""Measure the service under load: `python -m benchmarks.load [flood] [soak] [workers]`."""

import argparse
import contextlib
import http.client
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from app.messages import MB
from benchmarks.measure import reset_peak, resident_mb
from tests import servers
from tests.harness import COVEY, SIX, Service, eventually

_CALLERS, _BODY_MB = 50, 40
_SOAK_REQUESTS, _WARMING_REQUESTS = 20_000, 2_000
_BATCH = 24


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

    def batch_seconds() -> float:
        started = time.perf_counter()
        body = {"dataset": "digits", "method": "tsne"}
        jobs = [api.submit("/reduce", **body, random_state=seed) for seed in range(_BATCH)]
        assert all(api.job(job, wait=60)["status"] == "succeeded" for job in jobs)
        return time.perf_counter() - started

    with servers.running() as running, contextlib.ExitStack() as stack:
        shared = running.new_settings() | {"threads": 1, "job_slots": 1}
        api = stack.enter_context(_serving(folder / "api", "serve", "--no-worker", **shared))
        seconds = []
        for name in ("first", "second"):
            stack.enter_context(_serving(folder / name, "worker", **shared))
            seconds.append(batch_seconds())
    one, two = seconds
    value = f"{one:.1f} s and {two:.1f} s: {one / two:.2f} times"
    yield Figure(f"{_BATCH} jobs on one and two one-thread workers", value, "1.7", one / two >= 1.7)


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
    loads = {load.__name__: load for load in (flood, soak, workers)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(loads)}; default: all")
    names = parser.parse_args().names or loads
    if unknown := set(names) - set(loads):
        parser.error(f"there is no load named {unknown.pop()}")
    print("| Load | Measured | Target |\n| --- | --- | --- |")
    all_met = True
    for name in names:
        if name == "workers" and servers.MISSING:
            print(f"| {name} | skipped: {' and '.join(servers.MISSING)} not found | |")
            continue
        with tempfile.TemporaryDirectory() as folder:
            for figure in loads[name](Path(folder)):
                missed = "" if figure.met else ", **missed**"
                print(f"| {figure.name} | {figure.value} | {figure.target}{missed} |", flush=True)
                all_met &= figure.met
    sys.exit(not all_met)


if __name__ == "__main__":
    main()
