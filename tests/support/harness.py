"""Real Covey processes for the tests to talk to."""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path, PurePosixPath

import httpx
import numpy as np
import psutil
from obstore.store import S3Store
from prometheus_client.parser import text_string_to_metric_families

from app.settings import Settings
from app.storage.store import Store

ROOT = Path(__file__).parents[2]
COVEY = str(Path(sys.executable).with_name("covey"))
START_DEADLINE_S = 300
# A child that replaces another is busy too, for about half of this.
_MORE_THAN_A_START_S = 0.2
_HTTP = {"allow_http": True}

SIX = np.array([[0, 0], [0, 1], [1, 0], [9, 9], [9, 10], [10, 9]], float)
TWO_TRIOS = [0, 0, 0, 1, 1, 1]
ENDLESS = {"dataset": "digits", "method": "tsne", "max_iter": 1_000_000_000}
"""A /reduce request that computes until it is stopped."""


def eventually(condition, deadline_s=30, pause_s=0.02):
    """Return the condition's first true value, and fail if none comes in time."""
    deadline = time.monotonic() + deadline_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {deadline_s} s"
        time.sleep(pause_s)
    return value


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port():
    """Return a port below those that the kernel hands to clients, so that none takes it first."""
    while True:
        port = 10_000 + secrets.randbelow(22_000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def environment(data_dir, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("COVEY_")}
    # Each of the many starts would compile the app's source again.
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)
    ours = {f"COVEY_{name.upper()}": str(value) for name, value in settings.items()}
    # An overflow or a 0/0 anywhere in the arithmetic then fails the request.
    strict = {"PYTHONWARNINGS": "error::RuntimeWarning"}
    # A job that a test leaves running should not hold up the next test.
    base = {"COVEY_DATA_DIR": str(data_dir), "COVEY_DRAIN_S": "0"}
    return inherited | base | ours | strict


class Service:
    """A running `covey` command, and a client for it."""

    def __init__(self, data_dir, command=(COVEY, "serve"), *, wait=True, **settings):
        self.data_dir = data_dir
        shared = {name: settings.get(name) for name in ("database_url", "storage_url")}
        self.places = Settings(data_dir=data_dir, **shared)
        self.environment = environment(data_dir, **settings)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.log = data_dir.with_name(f"{data_dir.name}-{self.port}.log")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--port", str(self.port)],
                env=self.environment,
                stdout=log,
                stderr=log,
            )
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self, probe="/ready"):
        eventually(lambda: self._answers(probe), START_DEADLINE_S, pause_s=0.1)

    def _answers(self, probe):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(httpx.TransportError):
            return self.http.get(probe).is_success

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def children(self):
        """The computing processes, which are forked by a child of the server."""
        return [
            p for parent in psutil.Process(self.process.pid).children() for p in parent.children()
        ]

    def busy_child(self):
        """Wait for a child to be computing, and return it."""

        def working():
            with contextlib.suppress(psutil.NoSuchProcess):
                before = {child: child.cpu_times().user for child in self.children()}
                time.sleep(0.2)
                return [
                    child
                    for child, was in before.items()
                    if child.cpu_times().user > max(was + 0.05, _MORE_THAN_A_START_S)
                ]

        return eventually(working)[0]

    def post(self, path, headers=None, **body):
        plain = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in body.items()}
        return self.http.post(path, json=plain, headers=headers)

    def result(self, path, **body):
        response = self.post(f"{path}?mode=sync", **body)
        assert response.status_code == 200, (response.text, self.log.read_text()[-3000:])
        return response.json()

    def cluster(self, **body):
        return self.result("/cluster", **body)

    def reduce(self, **body):
        return self.result("/reduce", **body)

    def evaluate(self, **body):
        return self.result("/evaluate", **body)

    def select_k(self, **body):
        return self.result("/select-k", **body)

    def refusal(self, path, **body):
        return problem(self.post(path, **body), 422)

    def submit(self, path, headers=None, **body):
        response = self.post(f"{path}?mode=async", headers, **body)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def upload(self, content, name="table.csv"):
        response = self.http.post("/datasets", files={"file": (name, content)})
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def job(self, job_id, wait=0):
        return self.http.get(f"/jobs/{job_id}", params={"wait": wait}).raise_for_status().json()

    @property
    def store(self):
        return Store.of(self.places)

    def stored_files(self):
        """Return the keys. A folder is walked, to find what a listing would hide."""
        if self.places.storage_url:
            listed = (
                S3Store.from_url(self.places.storage_url, client_options=_HTTP).list().collect()
            )
            return [PurePosixPath(file["path"]) for file in listed]
        root = self.data_dir / "store"
        return [path.relative_to(root) for path in root.rglob("*") if path.is_file()]

    def log_lines(self):
        """Return the finished lines. A read can overtake a write that crosses a page."""
        *finished, _ = self.log.read_bytes().split(b"\n")
        return [json.loads(line) for line in finished]

    def levels_logged(self, request_id):
        return {line["level"] for line in self.log_lines() if line.get("request_id") == request_id}

    def metric(self, name, **labels):
        """Return the sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


def problem(response, status, code=None):
    """Check that a response is a short RFC 9457 problem, and return it."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert len(response.content) < 2_000
    body = response.json()
    assert list(body)[:6] == ["type", "title", "status", "code", "detail", "errors"]
    assert {*list(body)[6:]} <= {"column", "row", "remedy", "cause"}
    assert body["status"] == status
    assert code in (None, body["code"])
    return body


def pointers(refusal):
    return [fault["pointer"] for fault in refusal["errors"]]


def warning_codes(result):
    return [warning["code"] for warning in result["warnings"]]


def warning(result, code):
    [message] = [each["message"] for each in result["warnings"] if each["code"] == code]
    return message
