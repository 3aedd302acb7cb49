"""Saves, deletes, cancels and reads at the same moment."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.storage import locks
from tests.support.harness import SIX, TWO_TRIOS, eventually, problem


def save(covey, name):
    return covey.cluster(data=SIX, n_clusters=2, save_as=name)["model"]["version"]


def versions(covey, name):
    return covey.http.get(f"/models/{name}").json().get("versions", [])


def test_a_save_outlives_the_delete_of_the_only_other_version(covey):
    with ThreadPoolExecutor(1) as other:
        for attempt in range(60):
            old = save(covey, "raced")
            saving = other.submit(save, covey, "raced")
            time.sleep(attempt % 20 / 2_000)
            assert covey.http.delete(f"/models/raced?version={old}").status_code == 204
            new = saving.result()
            assert versions(covey, "raced") == [new]
            covey.http.delete("/models/raced").raise_for_status()
    assert not (covey.data_dir / "store" / "models" / "raced").exists()


def test_readers_get_one_whole_version_while_others_come_and_go(covey):
    assert [save(covey, "busy") for _ in range(3)] == [1, 2, 3]
    done = threading.Event()

    def churn():
        numbers = []
        for _ in range(30):
            numbers.append(save(covey, "busy"))
            covey.http.delete(f"/models/busy?version={numbers[-1]}").raise_for_status()
        return numbers

    def read():
        while not done.is_set():
            assert covey.post("/models/busy/predict", data=SIX).json()["labels"] == TWO_TRIOS
            described = covey.http.get("/models/busy").raise_for_status().json()
            assert described["versions"][:3] == [1, 2, 3]
            assert described["version"] == described["versions"][-1]
            page = covey.http.get("/models?cursor=bus&limit=1").raise_for_status().json()
            assert page["items"][0]["name"] == "busy"

    with ThreadPoolExecutor(4) as callers:
        readers = [callers.submit(read) for _ in range(2)]
        try:
            given = sorted(n for numbers in callers.map(lambda _: churn(), "ab") for n in numbers)
        finally:
            done.set()
        for reader in readers:
            reader.result()
    assert given == list(range(4, 64))
    files = [key.name for key in covey.stored_files() if key.parent.name == "busy"]
    assert sorted(files) == ["1.npz", "2.npz", "3.npz", "63.deleted"]


def test_a_dataset_that_goes_during_a_submission_is_a_404_or_a_whole_job(covey):
    with ThreadPoolExecutor(1) as other:
        for attempt in range(40):
            dataset = covey.upload("x,y\n0,0\n0,1\n9,9\n")
            submitting = other.submit(covey.post, "/reduce?mode=async", dataset=dataset)
            time.sleep(attempt % 20 / 1_500)
            covey.http.delete(f"/datasets/{dataset}").raise_for_status()
            if (answer := submitting.result()).status_code == 202:
                assert covey.job(answer.json()["id"], wait=30)["status"] == "succeeded"
            else:
                problem(answer, 404, "not_found")


@pytest.mark.slow
def test_a_cancelled_job_has_saved_nothing(covey):
    def submit(name):
        return covey.submit("/cluster", data=SIX, n_clusters=2, save_as=name)

    # The pause homes in on the moment of the save, however quick the machine is.
    pause, ends = 0.02, {}
    for attempt in range(40):
        job_id = submit(f"cancel-{attempt}")
        time.sleep(pause)
        ends[attempt] = covey.http.post(f"/jobs/{job_id}/cancel").json()["status"]
        pause *= 1.4 if ends[attempt] == "cancelled" else 0.6
        eventually(lambda: not covey.metric("covey_jobs_running"))
        assert covey.job(job_id)["status"] == ends[attempt]
    assert set(ends.values()) == {"cancelled", "succeeded"}
    for attempt, status in ends.items():
        assert versions(covey, f"cancel-{attempt}") == ([1] if status == "succeeded" else [])

    for attempt in range(10):
        job_id = submit(f"delete-{attempt}")
        time.sleep(pause * attempt / 5)
        covey.http.delete(f"/jobs/{job_id}").raise_for_status()
        at_the_answer = versions(covey, f"delete-{attempt}")
        eventually(lambda: not covey.metric("covey_jobs_running"))
        assert versions(covey, f"delete-{attempt}") == at_the_answer


def test_a_job_that_waits_for_its_turn_to_save_can_be_cancelled(covey):
    with locks.hold("model waiting", covey.places, 60):
        job_id = covey.submit("/cluster", data=SIX, n_clusters=2, save_as="waiting")
        assert covey.job(job_id, wait=0.5)["finished_at"] is None
        assert covey.http.post(f"/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    eventually(lambda: not covey.metric("covey_jobs_running"))
    assert versions(covey, "waiting") == []
