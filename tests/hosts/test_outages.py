"""A database or a storage that is away, or that cannot be used."""

import subprocess

import pytest

from tests.support.harness import COVEY, SIX, TWO_TRIOS, environment, problem
from tests.support.servers import PASSWORD, S3_KEYS

pytestmark = pytest.mark.hosts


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
