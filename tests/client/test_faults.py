"""The client when answers are lost or refused, and when its caller gives up."""

import asyncio
import signal
import subprocess
import sys
import time

import httpx
import pytest

from covey import AsyncClient, Client, CoveyError
from tests.support import proxy as real_proxy
from tests.support.harness import ENDLESS, ROOT, SIX, TWO_TRIOS, eventually, free_port


@pytest.fixture
def proxy(covey):
    with real_proxy.running(covey.url) as proxy:
        yield proxy


def running_jobs(covey):
    return [job["id"] for job in covey.http.get("/jobs?status=running").json()["items"]]


def test_a_model_is_saved_once_though_every_first_answer_is_lost(covey, proxy, name):
    seen, before = [], covey.http.get("/datasets?limit=1000").json()["items"]

    def lose_the_first(method, path, status):
        seen.append((method, path))
        return status if seen.count((method, path)) > 1 else None

    proxy.after = lose_the_first
    with Client(proxy.endpoint) as client:
        assert client.cluster(SIX, n_clusters=2, save_as=name).labels.tolist() == TWO_TRIOS
        assert client.model(name).versions == [1]
    # The client never learned the id of its first upload.
    after = covey.http.get("/datasets?limit=1000").json()["items"]
    [left] = [each for each in after if each not in before]
    assert left["expires_at"] is not None


def test_a_503_is_tried_again_after_the_time_that_it_names(proxy):
    times = []

    def refuse_the_first(method, path, status):
        times.append(time.monotonic())
        return status if len(times) > 1 else 503

    proxy.after, proxy.headers = refuse_the_first, {"Retry-After": "1"}
    with Client(proxy.endpoint) as client:
        assert client.cluster(SIX.tolist(), n_clusters=2).labels == TWO_TRIOS
    assert times[1] - times[0] >= 1


def test_retries_end_with_the_last_fault(proxy):
    proxy.after = lambda *_: 503
    with Client(proxy.endpoint, retries=1) as client, pytest.raises(CoveyError, match="503"):
        client.models()
    nowhere = f"http://127.0.0.1:{free_port()}"
    with Client(nowhere, retries=1) as client, pytest.raises(httpx.ConnectError):
        client.models()


def test_the_timeout_does_not_bind_a_job(covey):
    async def outlast_it():
        async with AsyncClient(covey.url, timeout=2, retries=0) as client:
            await asyncio.wait_for(client.reduce(**ENDLESS), 3)

    # The caller's own limit is what ends the call.
    with pytest.raises(TimeoutError):
        asyncio.run(outlast_it())
    eventually(lambda: not running_jobs(covey))


def test_a_poll_that_is_answered_late_is_sent_again(proxy):
    polls = []

    def hold_the_first_poll(method, path, status):
        if "wait=" in path:
            polls.append(path)
            eventually(lambda: len(polls) > 1)
        return status

    proxy.after = hold_the_first_poll
    with Client(proxy.endpoint, timeout=2) as client:
        assert client.cluster(dataset="iris", n_clusters=3).n_clusters == 3
    assert len(polls) > 1


def test_an_interrupt_cancels_the_job_whose_progress_was_shown(covey):
    script = f"import covey; covey.Client({covey.url!r}, progress=True).reduce(**{ENDLESS})"
    command = sys.executable, "-c", script
    with subprocess.Popen(command, cwd=ROOT / "client", stderr=subprocess.PIPE) as caller:
        assert b"% " in caller.stderr.read(70)
        [job_id] = eventually(lambda: running_jobs(covey))
        caller.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in caller.stderr.read()
    assert covey.job(job_id)["status"] == "cancelled"


def test_cancelling_an_async_call_cancels_its_job(covey):
    async def give_up():
        async with AsyncClient(covey.url) as client:
            call = asyncio.create_task(client.reduce(**ENDLESS))
            [job_id] = await asyncio.to_thread(eventually, lambda: running_jobs(covey))
            call.cancel()
            with pytest.raises(asyncio.CancelledError):
                await call
            return job_id

    assert covey.job(asyncio.run(give_up()))["status"] == "cancelled"
