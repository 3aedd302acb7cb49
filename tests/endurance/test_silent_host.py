"""Freeze a host again and again, until it is caught at the worst moment."""

import time

import psutil
import psycopg
import pytest

from tests.support.harness import COVEY, ENDLESS, eventually, has_ended

pytestmark = pytest.mark.hosts


def freezes_in_a_write(service):
    """Suspend a service, and leave it so if it holds a row's lock, which is the worst moment."""
    process = psutil.Process(service.process.pid)
    writes = (
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() "
        "AND backend_xid IS NOT NULL AND state = 'idle in transaction' AND client_port = ANY(%s)"
    )
    ports = [each.laddr.port for each in process.net_connections("tcp")]
    url = service.places.database_url.get_secret_value()
    with psycopg.connect(url, autocommit=True) as database:
        for _ in range(200):
            process.suspend()
            time.sleep(0.002)
            if database.execute(writes, [ports]).fetchall():
                return True
            process.resume()
            time.sleep(0.002)
    return False


def test_a_silent_hosts_job_is_taken_over_and_it_lets_go_on_waking(start):
    silent = start(COVEY, "worker", takeover_s=3)
    other = start(COVEY, "serve", "--no-worker", takeover_s=3)
    job_id = other.submit("/reduce", **ENDLESS)
    child = silent.busy_child()
    try:
        eventually(lambda: freezes_in_a_write(silent), 120)
        eventually(lambda: other.job(job_id)["status"] == "queued")
    finally:
        psutil.Process(silent.process.pid).resume()
    eventually(lambda: has_ended(child))
    assert other.metric("covey_jobs_recovered_total") == 1
