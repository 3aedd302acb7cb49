"""Hosts that share PostgreSQL and S3, and no folder. `make test-hosts` runs many more tests so."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from app.jobs.database import Database
from app.settings import Settings
from tests.support.harness import (
    COVEY,
    ENDLESS,
    SIX,
    TWO_TRIOS,
    environment,
    eventually,
    free_port,
    has_ended,
    problem,
)
from tests.support.servers import PASSWORD, S3_KEYS

pytestmark = pytest.mark.hosts


def test_hosts_share_datasets_jobs_and_models(start):
    first, second = start(COVEY, "serve", "--no-worker"), start()
    dataset = first.upload("x,y\n" + "".join(f"{x},{y}\n" for x, y in SIX))
    job_id = first.submit("/cluster", dataset=dataset, n_clusters=2, save_as="six")
    assert second.http.delete(f"/datasets/{dataset}").status_code == 204
    assert first.http.get(f"/jobs/{job_id}/result?wait=30").json()["labels"] == TWO_TRIOS
    assert not (first.data_dir / "store").exists()

    # S3's times are whole seconds, which must not make a new model pass for a cached one.
    rows = [{"x": x, "y": y} for x, y in SIX.tolist()]
    for k in (2, 3, 4, 5):
        second.http.delete("/models/six")
        labels = second.cluster(data=rows, n_clusters=k, save_as="six")["labels"]
        assert first.post("/models/six/predict", data=rows).json()["labels"] == labels


def test_an_outage_fails_the_probe_and_callers_but_no_job(start, servers):
    service = start(takeover_s=3)
    for server, part in ((servers.database, "database"), (servers.s3, "storage")):
        job_id = service.submit("/reduce", dataset="digits", method="tsne", max_iter=2_000)
        child = service.busy_child()
        child.suspend()
        started_at = service.job(job_id)["started_at"]
        server.stop()
        try:
            child.resume()
            assert part in problem(service.http.get("/ready"), 503, "unavailable")["detail"]
            problem(service.post("/reduce?mode=async", data=SIX), 503, "unavailable")
            assert service.cluster(data=SIX, n_clusters=2)["labels"] == TWO_TRIOS
            assert service.metric("covey_requests_total", status="503") >= 2
        finally:
            server.start()
        service.wait_until_ready()
        job = service.job(job_id, wait=60)
        assert (job["status"], job["started_at"]) == ("succeeded", started_at)
    log = service.log.read_text()
    assert PASSWORD not in log
    assert S3_KEYS["AWS_SECRET_ACCESS_KEY"] not in log


@pytest.mark.parametrize("name", ["database_url", "storage_url"])
def test_a_place_that_cannot_be_used_is_named_at_the_start(servers, tmp_path, name):
    variables = environment(tmp_path, **servers.new_settings())
    if name == "database_url":
        variables["COVEY_DATABASE_URL"] += "_absent"
    else:
        variables["AWS_SECRET_ACCESS_KEY"] = "wrong"
    ended = subprocess.run([COVEY, "worker"], env=variables, capture_output=True, text=True)
    assert ended.returncode == 1
    assert f"COVEY_{name.upper()}: " in ended.stderr
    assert PASSWORD not in ended.stderr


def test_jobs_takeover_and_cancel_work_through_a_pooler(pooled_url, start):
    pooled = {"database_url": pooled_url, "takeover_s": 3, "wait": False}
    first, api = start(COVEY, "worker", **pooled), start(COVEY, "serve", "--no-worker", **pooled)
    for service in (first, api):
        service.wait_until_ready()
    with ThreadPoolExecutor(4) as callers:
        fit = {"data": SIX, "n_clusters": 2, "save_as": "six"}
        jobs = list(callers.map(lambda _: api.submit("/cluster", **fit), range(25)))
    assert {api.job(job_id, wait=60)["status"] for job_id in jobs} == {"succeeded"}
    assert api.http.get("/models/six").json()["versions"] == list(range(1, 26))

    job_id = api.submit("/reduce", **ENDLESS)
    child = first.busy_child()
    api.http.post(f"/jobs/{job_id}/cancel").raise_for_status()
    eventually(lambda: has_ended(child), 3)
    job_id = api.submit("/reduce", **ENDLESS)
    first.busy_child()
    first.kill()
    eventually(lambda: api.job(job_id)["status"] == "queued")
    assert {line["level"] for service in (first, api) for line in service.log_lines()} == {"info"}


def test_a_url_may_have_options_and_several_hosts(servers, tmp_path):
    url = servers.database.new_database().replace("@", f"@127.0.0.1:{free_port()},")
    options = "?options=-c%20statement_timeout%3D7s"
    settings = Settings(data_dir=tmp_path, database_url=url + options, takeover_s=3)
    with Database(settings) as database, database.engine.begin() as connection:
        names = "statement_timeout", "idle_in_transaction_session_timeout"
        assert [connection.scalar(sa.text(f"SHOW {name}")) for name in names] == ["7s", "3s"]
