import numpy as np
import pytest

from tests.harness import ENDLESS, SIX, TWO_TRIOS, Service, eventually, has_ended, problem


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    service = Service(
        tmp_path_factory.mktemp("strict") / "data",
        max_body_mb=2,
        max_cells=5_000,
        memory_limit_mb=30,
        sync_timeout_s=2,
        job_timeout_s=2,
    )
    yield service
    service.stop()


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_a_413(strict, chunked):
    chunks = [b" " * 100_000] * 21
    response = strict.http.post("/cluster", content=iter(chunks) if chunked else b"".join(chunks))
    assert "COVEY_MAX_BODY_MB" in problem(response, 413, "body_too_large")["detail"]
    eventually(lambda: not list(strict.data_dir.glob("processes/*/*")))


def test_cells_past_the_limit_are_refused(strict):
    assert "COVEY_MAX_CELLS" in strict.refusal("/reduce", data=np.zeros((2_501, 2)))["detail"]
    sparse_objects = [{f"column{number}": 1} for number in range(100)]
    assert strict.refusal("/reduce", data=sparse_objects)["code"] == "too_large"


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_work_past_the_memory_limit_is_refused_before_it_starts(strict, mode):
    refusal = strict.refusal(
        f"/cluster?mode={mode}", dataset="digits", method="affinity_propagation"
    )
    assert "the limit is 30 MB (COVEY_MEMORY_LIMIT_MB)" in refusal["detail"]


def test_a_sync_time_out_ends_the_child_and_names_the_way_out(strict):
    before = strict.children()
    response = strict.post("/reduce?mode=sync", **ENDLESS)
    assert "mode=async" in problem(response, 504, "timed_out")["detail"]
    eventually(lambda: sum(map(has_ended, before)) == 1, 3)
    assert strict.cluster(data=SIX, n_clusters=2)["labels"] == TWO_TRIOS


def test_a_jobs_time_out_ends_the_child_and_fails_the_job(strict):
    job_id = strict.submit("/reduce", **ENDLESS)
    child = strict.busy_child()
    job = strict.job(job_id, wait=30)
    assert job["status"] == "failed"
    assert job["error"] == problem(strict.http.get(f"/jobs/{job_id}/result"), 504, "timed_out")
    eventually(lambda: has_ended(child), 3)
    listed = {
        s: strict.http.get(f"/jobs?status={s}").json()["items"] for s in ("failed", "succeeded")
    }
    assert listed == {"failed": [job], "succeeded": []}
