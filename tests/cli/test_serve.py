import contextlib
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import psutil
import pytest

from app.settings import Settings
from tests.support.harness import (
    COVEY,
    ENDLESS,
    ROOT,
    SIX,
    Service,
    environment,
    eventually,
    has_ended,
    problem,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def by_uvicorn(tmp_path_factory):
    command = sys.executable, "-m", "uvicorn", "app.main:app"
    with Service(tmp_path_factory.mktemp("uvicorn") / "data", command) as service:
        yield service


def test_uvicorn_serves_and_runs_jobs_too(by_uvicorn):
    assert by_uvicorn.job(by_uvicorn.submit("/reduce", data=SIX), wait=30)["status"] == "succeeded"


def test_each_bad_setting_is_named_and_no_value_shown(tmp_path):
    bad = {
        "job_ttl_s": "soon",
        "max_body_mb": "-1",
        "api_key": "private",
        "api_keys": "private words",
        "database_url": "mysql://user:private@host/name",
        "storage_url": "/private",
        "root_path": "private",
    }
    variables = environment(tmp_path, **bad, database_port="as Kubernetes sets it")
    variables["NUMBA_CACHE_DIR"] = f"{os.devnull}/private"
    ended = subprocess.run([COVEY, "serve"], env=variables, capture_output=True, text=True)
    assert ended.returncode == 1
    named = {line.partition(":")[0] for line in ended.stderr.splitlines()}
    assert named == {f"COVEY_{name.upper()}" for name in bad} | {"NUMBA_CACHE_DIR"}
    assert "private" not in ended.stderr


def test_the_manual_has_a_row_for_every_setting():
    rows = re.findall(r"^\| `COVEY_(\w+)` \|", (ROOT / "docs" / "settings.md").read_text(), re.M)
    assert sorted(rows) == sorted(name.upper() for name in Settings.model_fields)


def test_an_idle_connection_outlasts_the_servers_own_default(covey):
    with contextlib.closing(HTTPConnection("127.0.0.1", covey.port)) as connection:
        for pause_s in (5.5, 0):
            connection.request("GET", "/health")
            assert b"ok" in connection.getresponse().read()
            time.sleep(pause_s)


def test_sigterm_lets_work_end_and_refuses_what_outlasts_the_drain(start, monkeypatch):
    # Many hosts set this, and it must not keep the server from starting.
    monkeypatch.setenv("WEB_CONCURRENCY", "2")
    service = start(drain_s=5, sync_slots=2)
    brief = {"dataset": "digits", "method": "tsne", "max_iter": 1_200}
    held = []

    def hold_its_child():
        held.append(service.busy_child())
        held[-1].suspend()

    with ThreadPoolExecutor() as callers:
        endless = callers.submit(service.post, "/reduce?mode=sync", **ENDLESS)
        hold_its_child()
        job_id = service.submit("/reduce", **brief)
        hold_its_child()
        waiting = callers.submit(service.http.get, f"/jobs/{job_id}/result?wait=60")
        short = callers.submit(service.http.get, f"/jobs/{job_id}?wait=2")
        eventually(lambda: len(psutil.Process(service.process.pid).net_connections()) >= 4)
        family = service.descendants()
        service.process.terminate()
        assert short.result().json()["status"] == "running"
        for outlasting in (endless, waiting):
            assert "COVEY_DRAIN_S" in problem(outlasting.result(), 503, "unavailable")["detail"]
    held[1].resume()
    assert service.process.wait(30) == 0
    assert [line["outcome"] for line in service.log_lines() if "job_id" in line] == ["succeeded"]
    eventually(lambda: all(map(has_ended, family)))
    assert not list(service.data_dir.glob("processes/*"))


def test_ready_fails_while_nothing_can_be_stored(by_uvicorn):
    http, store = by_uvicorn.http, by_uvicorn.data_dir / "store"
    jobs, aside = http.get("/jobs").json(), store.rename(store.with_name("aside"))
    store.touch()
    problem(http.get("/ready"), 503, "unavailable")
    problem(by_uvicorn.post("/reduce?mode=async", data=SIX), 503, "unavailable")
    assert http.get("/health").status_code == 200
    assert http.get("/jobs").json() == jobs
    store.unlink()
    aside.rename(store)
    assert http.get("/ready").status_code == 200
