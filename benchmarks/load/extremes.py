"""Loads within every limit that are extreme in one way: stalled, crowded, wide or long-lived."""

import contextlib
import functools
import json
import socket
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import numpy as np
import psutil

from app.limits import MB
from benchmarks.load.common import Figure, probing, serving
from benchmarks.works.files import as_csv
from tests.support.harness import ENDLESS, SIX, Service, eventually
from tests.support.teams import Member, keys_file
from tests.support.uploads import npy, upload, xlsx

_TIME_LIMIT_S = 15
_WAITERS = 900
_FIT = {"data": SIX, "n_clusters": 2}


def _probed(load: Callable[[Service], Iterator[Figure]]) -> Callable[[Path], list[Figure]]:
    @functools.wraps(load)
    def run(folder: Path) -> list[Figure]:
        figures: list[Figure] = []
        with serving(folder, sync_timeout_s=_TIME_LIMIT_S) as service, probing(service, figures):
            figures += load(service)
        return figures

    return run


@_probed
def stalled(service: Service) -> Iterator[Figure]:
    """Four uploads declare 255 MB and stall, at once or just before their end."""
    body = json.dumps({"data": SIX.tolist()}).encode() + b" " * (20 * MB)
    head = f"POST /reduce HTTP/1.1\r\nHost: covey\r\nContent-Length: {255 * MB}\r\n\r\n".encode()
    for sent_mb in (0, 254):
        with contextlib.ExitStack() as stack:
            for _ in range(4):
                caller = stack.enter_context(_socket(service))
                for part in (head, *[b" " * MB] * sent_mb):
                    caller.sendall(part)
            time.sleep(2.5)
            seconds, answer = _timed(lambda: service.http.post("/reduce", content=body))
        name = f"20 MB, beside four bodies that stalled after {sent_mb} of 255 MB"
        yield Figure(name, f"{answer.status_code} in {seconds:.2f} s", "200", answer.is_success)


@_probed
def waiters(service: Service) -> Iterator[Figure]:
    """Many callers come at once to wait on a running job and on queued ones, which end at once."""

    def share_of_a_core() -> float:
        server.cpu_percent()
        time.sleep(5)
        return server.cpu_percent()

    jobs = [service.submit("/reduce", **ENDLESS) for _ in range(10)]
    server = psutil.Process(service.process.pid)
    before = share_of_a_core()
    with contextlib.ExitStack() as stack:
        callers = [stack.enter_context(_socket(service)) for _ in range(_WAITERS)]
        for number, caller in enumerate(callers):
            path = f"/jobs/{jobs[number % len(jobs)]}?wait=60"
            caller.sendall(f"GET {path} HTTP/1.1\r\nHost: covey\r\n\r\n".encode())
        time.sleep(2)
        added = share_of_a_core() - before
        for job_id in reversed(jobs):
            service.http.post(f"/jobs/{job_id}/cancel").raise_for_status()
        answered = sum(caller.recv(1_000).startswith(b"HTTP/1.1 200") for caller in callers)
    name = f"{_WAITERS} callers waiting on {len(jobs)} jobs"
    yield Figure(f"{name}: answered", str(answered), "All", answered == _WAITERS)
    yield Figure(f"{name}: the server's work", f"{added:+.0f}% of a core", "+10%", added < 10)


@_probed
def queues(service: Service) -> Iterator[Figure]:
    """Short jobs behind a long one, and a long one among short ones."""
    endless = service.submit("/reduce", **ENDLESS)
    eventually(lambda: service.job(endless)["started_at"])
    seconds, _ = _timed(lambda: _run_job(service, "/cluster", dataset="iris", n_clusters=3))
    yield Figure("A job of 150 rows behind an endless one", f"{seconds:.2f} s", "2 s", seconds < 2)
    service.http.delete(f"/jobs/{endless}")
    for _ in range(300):
        service.submit("/reduce", dataset="iris", method="tsne")
    seconds, _ = _timed(lambda: _run_job(service, "/reduce", dataset="digits", method="tsne"))
    left = service.metric("covey_queue_depth")
    value = f"{seconds:.1f} s, with {left:.0f} still waiting"
    yield Figure("A long job behind 300 short ones", value, "Before their end", left > 0)


def teams(folder: Path) -> Iterator[Figure]:
    """One workspace queues a thousand jobs, and another then submits one."""
    (file := folder / "keys.toml").write_text(keys_file())
    slow = {"dataset": "digits", "method": "tsne"}
    with (
        serving(folder, keys_file=file, job_slots=1) as service,
        Member(service, "ann") as flooding,
        Member(service, "bo") as other,
    ):
        endless = flooding.submit("/reduce", **ENDLESS)
        eventually(lambda: flooding.job(endless)["started_at"])
        flood = [flooding.submit("/reduce", **slow) for _ in range(1_000)]
        flooding.http.delete(f"/jobs/{endless}")
        eventually(lambda: flooding.job(flood[2])["started_at"])
        job = other.job(other.submit("/reduce", **slow), wait=60)
        starts = (flooding.job(each)["started_at"] for each in flood[:20])
        ahead = sum(job["created_at"] < (start or "") < job["started_at"] for start in starts)
        created, started, ended = (
            datetime.fromisoformat(job[f"{each}_at"]) for each in ("created", "started", "finished")
        )
    waited, ran = (started - created).total_seconds(), (ended - started).total_seconds()
    value = f"{ahead} went first; it waited {waited:.2f} s, and each takes {ran:.2f} s"
    yield Figure("A job behind another workspace's 1,000", value, "None goes first", not ahead)


@_probed
def wide(service: Service) -> Iterator[Figure]:
    """Tables of many columns, and a workbook that is nearly all empty."""

    def uploading(content: bytes) -> tuple[float, object]:
        return min((_timed(lambda: upload(service, content)) for _ in range(2)), key=lambda t: t[0])

    cells = np.random.default_rng(0).normal(size=2_000_000)
    tall, _ = uploading(as_csv(cells.reshape(-1, 40)))
    yield Figure("A CSV of 50,000 x 40", f"{tall:.2f} s", "", met=True)
    for width in (50_000, 200_000):
        seconds, answer = uploading(as_csv(cells.reshape(-1, width)))
        name = f"The same cells in {width:,} columns"
        value = f"{answer.status_code} in {seconds:.2f} s: {seconds / tall:.0f} times"
        yield Figure(name, value, f"201 in {_TIME_LIMIT_S} s", answer.is_success)
    service.http.get(answer.headers["location"]).raise_for_status()
    service.http.get("/datasets").raise_for_status()

    seconds, answer = uploading(b"1.5," * (50 * MB // 4))
    met = "COVEY_MAX_COLUMNS" in answer.text and seconds < 2
    yield Figure(
        "One line of 50 MB", f"{answer.status_code} in {seconds:.2f} s", "Refused in 2 s", met
    )
    _, answer = uploading(npy(cells[:600_000].reshape(3, -1)))
    preview = len(json.dumps(answer.json()["preview"])) / MB
    value = f"{preview:.2f} MB of {len(answer.content) / MB:.0f} MB"
    yield Figure("An npy of 3 x 200,000: its preview, in its answer", value, "1 MB", preview < 1)

    rows = [["x", "y"], *cells[:400].reshape(-1, 2).tolist()]
    clean, _ = uploading(xlsx(S=rows))
    stray, answer = uploading(xlsx(lambda sheet: sheet.cell(1_048_576, 2, "x"), S=rows))
    value, met = f"{stray:.3f} s, against {clean:.3f} s", answer.is_success and stray < 2 * clean
    yield Figure("A workbook with a stray cell in row 1,048,576", value, "Twice", met)


@_probed
def history(service: Service) -> Iterator[Figure]:
    """The same calls on a new service, and after much has come and gone."""

    def many_models() -> None:
        for number in range(1_500):
            service.cluster(**_FIT, save_as=f"m{number}")
            service.http.delete(f"/models/m{number}").raise_for_status()

    def many_versions() -> None:
        for _ in range(300):
            service.cluster(**_FIT, save_as="versions")

    def many_jobs() -> None:
        for _ in range(4):
            jobs = [service.submit("/reduce", data=SIX) for _ in range(500)]
            eventually(lambda last=jobs[-1]: service.job(last, wait=60)["finished_at"], 300)

    for name, call, pile_up in (
        (
            "Listing models, after 1,500 were deleted",
            lambda: service.http.get("/models"),
            many_models,
        ),
        (
            "A job that saves a version, after 300",
            lambda: _run_job(service, "/cluster", **_FIT, save_as="versions"),
            many_versions,
        ),
        (
            "Listing failed jobs, among 2,000 that succeeded",
            lambda: service.http.get("/jobs?status=failed"),
            many_jobs,
        ),
    ):
        before = _quickest(call)
        pile_up()
        after = _quickest(call)
        value = f"{after * 1e3:.1f} ms, against {before * 1e3:.1f} ms"
        yield Figure(name, value, "Twice", after < 2 * before)


@_probed
def large(service: Service) -> Iterator[Figure]:
    """Very many clusters, and very many rows."""
    rng = np.random.default_rng(0)
    groups = rng.normal(size=(2_000_000, 1)) + 8 * rng.integers(3, size=(2_000_000, 1))
    labelled = {"dataset": service.upload(npy(rng.normal(size=(100_000, 10))))}
    for name, path, body in (
        ("with 50,000 clusters", "/evaluate", labelled | {"labels": np.arange(100_000) % 50_000}),
        ("on 2,000,000 x 1", "/select-k", {"dataset": service.upload(npy(groups))}),
    ):
        seconds, answer = _timed(functools.partial(service.post, path, **body))
        value = f"{answer.status_code} in {seconds:.1f} s"
        yield Figure(f"{path} {name}", value, f"200 in {_TIME_LIMIT_S} s", answer.is_success)


def _socket(service: Service) -> socket.socket:
    return socket.create_connection(("127.0.0.1", service.port), timeout=60)


def _run_job(service: Service, path: str, **body: object) -> None:
    assert service.job(service.submit(path, **body), wait=60)["status"] == "succeeded"


def _timed(call: Callable[[], object]) -> tuple[float, object]:
    started = time.perf_counter()
    answer = call()
    return time.perf_counter() - started, answer


def _quickest(call: Callable[[], object]) -> float:
    return min(_timed(call)[0] for _ in range(21))
