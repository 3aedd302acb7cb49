"""The ways in which PostgreSQL is reached."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from app.server.jobs.database import Database
from app.settings import Settings
from tests.support.harness import COVEY, ENDLESS, SIX, eventually, free_port, has_ended

pytestmark = pytest.mark.hosts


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
