import contextlib
import json
import signal
import subprocess
from datetime import UTC, datetime

import psutil
import pytest
import sqlalchemy as sa

from app.server.jobs import record
from app.server.jobs.database import Database
from app.server.jobs.queue import JobQueue
from app.storage.workspaces import Workspaces
from tests.support.harness import COVEY, ENDLESS, SIX, eventually, has_ended, problem

SLOW = {"dataset": "digits", "method": "tsne", "max_iter": 3_000}


def freeze_mid_job(service):
    """Return a job whose child is suspended, so that it cannot finish before the fault."""
    job_id = service.submit("/reduce", **SLOW)
    child = service.busy_child()
    child.suspend()
    assert service.job(job_id)["status"] == "running"
    return job_id, child


def test_jobs_survive_a_kill_and_then_a_stop_of_the_server(start, tmp_path_factory, monkeypatch):
    temporary = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(temporary))
    # As on macOS, SIGIO does nothing to a child by default.
    usual = signal.signal(signal.SIGIO, signal.SIG_IGN)
    service = start(job_slots=1, takeover_s=3)
    signal.signal(signal.SIGIO, usual)
    finished = service.submit("/reduce", data=SIX)
    result = service.http.get(f"/jobs/{finished}/result?wait=30").json()
    for ending in signal.SIGKILL, signal.SIGTERM:
        running, child = freeze_mid_job(service)
        queued = service.submit("/cluster", data=SIX, n_clusters=2, max_iter=10**9)
        family = service.descendants()
        service.process.send_signal(ending)
        service.process.wait(30)
        ended_at = datetime.now(UTC)
        with contextlib.suppress(psutil.NoSuchProcess):
            child.resume()
        eventually(lambda family=family: all(map(has_ended, family)), 5)
        assert not list(temporary.iterdir())

        service = start(job_slots=1, takeover_s=3)
        assert service.http.get(f"/jobs/{finished}/result").json() == result
        assert service.http.get(f"/jobs/{running}/result?wait=60").json()["trustworthiness"] > 0.99
        assert datetime.fromisoformat(service.job(running)["started_at"]) > ended_at
        assert service.job(queued, wait=30)["status"] == "succeeded"
        assert len(list(service.data_dir.glob("processes/*"))) == 1


def test_a_living_workers_job_is_left_alone_and_a_dead_ones_taken_over(start):
    api = start(COVEY, "serve", "--no-worker")
    job_id = api.submit("/reduce", **ENDLESS)
    assert api.job(job_id, wait=0.5)["status"] == "queued"
    first = start(COVEY, "worker", takeover_s=3)
    # Held still, it leaves the cores to the second worker.
    first.busy_child().suspend()
    started_at = api.job(job_id)["started_at"]
    second = start(COVEY, "worker", takeover_s=3)
    problem(second.post("/cluster", data=SIX, n_clusters=2), 404)
    assert api.job(job_id, wait=4)["started_at"] == started_at

    for held in first.children():
        held.resume()
    first.kill()
    child = second.busy_child()
    assert api.job(job_id)["started_at"] > started_at
    api.http.post(f"/jobs/{job_id}/cancel")
    eventually(lambda: has_ended(child), 3)


def test_a_worker_needs_no_port_and_abandons_no_job_when_it_stops_between_two(start):
    api = start(COVEY, "serve", "--no-worker", drain_s=30)
    with subprocess.Popen([COVEY, "worker"], env=api.environment, stderr=subprocess.PIPE) as worker:
        try:
            jobs = [api.submit("/reduce", data=SIX) for _ in range(30)]
            assert api.job(jobs[0], wait=60)["status"] == "succeeded"
        finally:
            worker.terminate()
        assert {json.loads(line)["level"] for line in worker.stderr} == {"info"}
    assert worker.returncode == 0
    assert {api.job(job_id)["status"] for job_id in jobs} <= {"succeeded", "queued"}
    assert api.metric("covey_jobs_recovered_total") == 0


def test_a_job_outlives_its_childs_crash(covey):
    job_id, child = freeze_mid_job(covey)
    child.kill()
    assert covey.job(job_id, wait=60)["status"] == "succeeded"


def test_a_job_that_always_crashes_fails(covey):
    job_id = covey.submit("/reduce", **ENDLESS)
    for _ in range(3):
        covey.busy_child().kill()
    job = covey.job(job_id, wait=30)
    assert (job["status"], job["error"]["code"]) == ("failed", "computation_crashed")


def test_lost_files_fail_their_job_and_orphans_are_swept(start):
    api = start(COVEY, "serve", "--no-worker")
    kept = api.submit("/reduce", data=SIX)
    [request] = api.stored_files()
    lost = api.submit("/reduce", data=SIX)
    [gone] = set(api.stored_files()) - {request}
    api.store.delete(str(gone))
    api.store.put(f"jobs/{'0' * 32}.{'1' * 32}.request.json", b"{}")
    api.store.put(f"probes/{'0' * 32}", b"probe")
    if not api.places.storage_url:
        (api.data_dir / "store" / f"{request}#1").write_text("half written")

    start(COVEY, "worker", orphan_age_s=2)
    assert api.job(kept, wait=30)["status"] == "succeeded"
    assert api.job(lost, wait=30)["error"]["code"] == "unavailable"
    result = request.with_name(request.name.replace("request", "result"))
    eventually(lambda: set(api.stored_files()) == {request, result})


def test_a_job_waits_for_storage_that_fails_its_child(covey):
    if covey.places.storage_url:
        pytest.skip("only a folder can be broken for one model")
    obstacle = covey.data_dir / "store" / "models" / "obstructed"
    obstacle.parent.mkdir(exist_ok=True)
    obstacle.touch()
    request_id = {"X-Request-ID": "obstructed"}
    job_id = covey.submit("/cluster", request_id, data=SIX, n_clusters=2, save_as="obstructed")
    try:
        eventually(lambda: "error" in covey.levels_logged("obstructed"))
    finally:
        obstacle.unlink()
    assert covey.http.get(f"/jobs/{job_id}/result?wait=30").json()["model"]["version"] == 1


def test_a_job_that_runs_twice_saves_one_version(covey):
    job_id = covey.submit("/cluster", data=SIX, n_clusters=2, save_as="once")
    first = covey.job(job_id, wait=30)
    # As if its process had died between saving the model and recording the end.
    schema = "dbos." if covey.places.database_url else ""
    with Database(covey.places) as database, database.engine.begin() as connection:
        for change in (
            f"DELETE FROM {schema}operation_outputs",
            f"UPDATE {schema}workflow_status SET status = 'PENDING', executor_id = 'gone'",
        ):
            connection.execute(sa.text(f"{change} WHERE workflow_uuid = :id"), {"id": job_id})
    assert covey.job(job_id, wait=30)["started_at"] > first["started_at"]
    assert covey.http.get(f"/jobs/{job_id}/result").json()["model"]["version"] == 1
    assert covey.http.get("/models/once").json()["versions"] == [1]


def test_short_jobs_pass_a_long_one_and_one_that_overstays_goes_behind_it(start):
    api = start(job_slots=1)
    long = api.submit("/reduce", **ENDLESS)
    api.busy_child().suspend()
    short = api.submit("/cluster", dataset="iris", n_clusters=3)
    assert api.job(short, wait=30)["status"] == "succeeded"

    # With its child held still, a job stays as after a wrong guess. That child is started last.
    max(api.children(), key=lambda child: (child.create_time(), child.pid)).suspend()
    slow = api.submit("/reduce", dataset="iris")
    eventually(lambda: api.job(slow)["status"] == "running")
    behind = api.submit("/reduce", data=SIX)
    assert api.job(behind, wait=60)["status"] == "succeeded"
    eventually(lambda: api.job(slow)["status"] == "queued")
    assert api.job(slow, wait=0.5)["status"] == "queued"
    assert api.job(long)["status"] == "running"
    api.http.post(f"/jobs/{long}/cancel")
    assert api.job(slow, wait=30)["status"] == "succeeded"


def test_a_late_removal_spares_the_next_job_with_the_same_key(covey):
    key = {"Idempotency-Key": "used twice"}
    job_id = covey.submit("/reduce", key, data=SIX)
    with Database(covey.places) as database:
        first = record.ticket_of(database.find(job_id))
        covey.http.delete(f"/jobs/{job_id}").raise_for_status()
        covey.submit("/reduce", key, data=SIX)
        # As a janitor does that listed the first as expired a moment ago.
        JobQueue(covey.places, database, Workspaces(covey.places)["default"]).remove(first)
    assert covey.job(job_id, wait=30)["status"] == "succeeded"
