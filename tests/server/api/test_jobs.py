import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.harness import COVEY, ENDLESS, SIX, eventually, has_ended, problem

REQUESTS = {
    "/cluster": {"data": SIX, "n_clusters": 2},
    "/reduce": {"data": SIX, "method": "tsne"},
    "/evaluate": {"dataset": "iris", "labels": "target"},
    "/select-k": {"dataset": "iris"},
}


@pytest.mark.parametrize("path", REQUESTS)
def test_a_job_answers_what_sync_does(covey, path):
    accepted = covey.post(f"{path}?mode=async", **REQUESTS[path])
    assert accepted.status_code == 202
    job_id = accepted.json()["id"]
    assert accepted.headers["location"] == f"/jobs/{job_id}"
    result = covey.http.get(f"/jobs/{job_id}/result?wait=60")
    assert result.json() == covey.result(path, **REQUESTS[path])

    job = covey.job(job_id)
    assert (job["kind"], job["status"], job["error"]) == ("job", "succeeded", None)
    assert job["progress"]["fraction"] == 1
    assert job["created_at"] <= job["started_at"] <= job["finished_at"] < job["expires_at"]
    assert covey.http.post(f"/jobs/{job_id}/cancel").json() == job


def test_the_method_and_the_mode_alone_choose_the_status(covey):
    assert covey.post("/reduce", data=SIX).status_code == 200
    assert covey.post("/reduce?mode=sync", data=SIX, method="tsne").status_code == 200
    accepted = covey.post("/reduce", data=SIX, method="tsne")
    assert accepted.status_code == 202
    assert covey.job(accepted.json()["id"], wait=60)["status"] == "succeeded"


def test_progress_rises_while_a_job_runs(covey):
    job_id = covey.submit("/reduce", **ENDLESS | {"max_iter": 200_000})
    try:
        eventually(lambda: covey.job(job_id)["progress"]["stage"] == "optimising")
        first = covey.job(job_id)["progress"]["fraction"]
        eventually(lambda: first < covey.job(job_id)["progress"]["fraction"] < 1)
        assert covey.job(job_id, wait=0.2)["status"] == "running"
        problem(covey.http.get(f"/jobs/{job_id}/result"), 409, "job_unfinished")
    finally:
        covey.http.delete(f"/jobs/{job_id}")


def test_a_cancel_ends_the_child(covey):
    job_id = covey.submit("/reduce", **ENDLESS)
    child = covey.busy_child()
    job = covey.http.post(f"/jobs/{job_id}/cancel").json()
    eventually(lambda: has_ended(child), 3)
    assert job["status"] == covey.job(job_id)["status"] == "cancelled"
    assert job["started_at"] <= job["finished_at"]
    problem(covey.http.get(f"/jobs/{job_id}/result"), 409, "job_cancelled")
    assert covey.job(covey.submit("/reduce", data=SIX), wait=30)["status"] == "succeeded"


def test_a_delete_ends_the_child_and_frees_the_key(covey):
    before = set(covey.stored_files())
    key = {"Idempotency-Key": "deleted while running"}
    job_id = covey.submit("/reduce", key, **ENDLESS)
    child = covey.busy_child()
    assert covey.http.delete(f"/jobs/{job_id}").status_code == 204
    assert set(covey.stored_files()) == before
    problem(covey.http.get(f"/jobs/{job_id}"), 404)

    again = covey.submit("/reduce", key, data=SIX)
    eventually(lambda: has_ended(child), 3)
    assert covey.http.get(f"/jobs/{again}/result?wait=30").json() == covey.reduce(data=SIX)


def test_withdrawing_a_job_at_any_moment_is_no_error(start):
    service = start(job_slots=2)

    def withdraw(number):
        job_id = service.submit("/reduce", data=SIX)
        time.sleep(number % 25 / 1_000)
        if number % 3 == 0:
            service.http.post(f"/jobs/{job_id}/cancel").raise_for_status()
        service.http.delete(f"/jobs/{job_id}").raise_for_status()

    with ThreadPoolExecutor(2) as callers:
        list(callers.map(withdraw, range(150)))
    eventually(lambda: not service.metric("covey_jobs_running") and not service.stored_files())
    assert [line for line in service.log_lines() if line["level"] != "info"] == []


@pytest.mark.parametrize(
    ("method", "suffix"), [("GET", ""), ("GET", "/result"), ("POST", "/cancel"), ("DELETE", "")]
)
@pytest.mark.parametrize("job_id", ["0" * 32, "%00", "語" * 500], ids=range(3))
def test_an_unknown_job_is_a_404(covey, method, suffix, job_id):
    problem(covey.http.request(method, f"/jobs/{job_id}{suffix}"), 404, "not_found")


def test_one_key_gives_one_job_even_in_a_race(covey):
    before = set(covey.stored_files())
    key = {"Idempotency-Key": "../order 17"}
    with ThreadPoolExecutor(8) as callers:
        [job_id] = set(callers.map(lambda _: covey.submit("/reduce", key, data=SIX), range(16)))
    assert covey.job(job_id, wait=30)["status"] == "succeeded"
    assert covey.submit("/reduce", key, data=SIX) == job_id
    assert len(set(covey.stored_files()) - before) == 2

    problem(covey.post("/reduce?mode=async", key, data=SIX + 1), 422, "idempotency_key_reused")
    problem(covey.post("/select-k?mode=async", key, data=SIX), 422, "idempotency_key_reused")


@pytest.mark.parametrize(
    ("query", "key", "words"),
    [
        ("mode=later", "fine", "query parameter mode: Input should be 'sync' or 'async'"),
        ("mode=", "fine", "query parameter mode"),
        ("mode=async", "", "header parameter Idempotency-Key: String should have at least 1"),
        ("mode=async", "k" * 256, "Idempotency-Key: String should have at most 255"),
    ],
)
def test_a_bad_mode_or_key_is_named(covey, query, key, words):
    response = covey.post(f"/reduce?{query}", {"Idempotency-Key": key}, data=SIX)
    assert words in problem(response, 422, "invalid_request")["detail"]


def test_the_list_is_paged_filtered_and_bounded(start):
    api = start(COVEY, "serve", "--no-worker", max_queued_jobs=230)
    key = {"Idempotency-Key": "first"}
    ids = [api.submit("/reduce", None if n else key, data=SIX) for n in range(230)]
    full = api.post("/reduce?mode=async", data=SIX)
    problem(full, 503, "queue_full")
    assert full.headers["retry-after"]
    assert api.submit("/reduce", key, data=SIX) == ids[0]
    api.http.post(f"/jobs/{ids[5]}/cancel")

    def listed(**query):
        page = api.http.get("/jobs", params=query).json()
        rest = listed(**query | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return [job["id"] for job in page["items"]] + rest

    assert listed(limit=23) == listed(limit=1_000) == ids[::-1]
    assert listed(status="cancelled") == [ids[5]]
    assert len(listed(status="queued")) == 229


def test_a_finished_job_expires_with_its_files(start):
    service = start(job_ttl_s=2, job_slots=2)
    running = service.submit("/reduce", **ENDLESS)
    service.busy_child().suspend()
    finished = service.submit("/reduce", data=SIX)
    assert service.job(finished, wait=30)["status"] == "succeeded"
    eventually(lambda: len(service.stored_files()) == 1)
    problem(service.http.get(f"/jobs/{finished}/result"), 404)
    assert service.job(running)["expires_at"] is None


def test_callers_who_wait_together_each_hear_of_their_own_job(covey):
    jobs = [covey.submit("/reduce", **ENDLESS) for _ in range(3)]
    with ThreadPoolExecutor(30) as callers:
        waits = [callers.submit(covey.http.get, f"/jobs/{each}?wait=60") for each in jobs * 10]
        eventually(lambda: covey.job(jobs[2], wait=0.3)["status"] == "queued")
        covey.http.post(f"/jobs/{jobs[1]}/cancel")
        assert {wait.result().json()["status"] for wait in waits[1::3]} == {"cancelled"}
        assert not any(wait.done() for wait in waits[0::3] + waits[2::3])
        for job_id in jobs[::-2]:
            covey.http.delete(f"/jobs/{job_id}")
        assert {wait.result().status_code for wait in waits[0::3] + waits[2::3]} == {404}
