import gzip
import json
import socket
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager

import numpy as np
import pyarrow as pa
import pytest

from app.server.compute.messages import JSON
from tests.support.harness import ENDLESS, SIX, TWO_TRIOS, Service, eventually, has_ended, problem
from tests.support.uploads import parquet, upload, xlsx

pytestmark = pytest.mark.slow

LARGE_BODY = json.dumps({"data": SIX.tolist()}).encode() + b" " * 1_500_000


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    service = Service(
        tmp_path_factory.mktemp("strict") / "data",
        threads=1,
        max_body_mb=2,
        max_cells=120_000,
        memory_limit_mb=30,
        sync_timeout_s=2,
        job_timeout_s=2,
        max_nesting=5,
        max_unpacked_mb=0.1,
        max_in_flight_mb=3,
        body_timeout_s=3,
    )
    yield service
    service.stop()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A service with little room, and all the time that it needs."""
    data_dir = tmp_path_factory.mktemp("small") / "data"
    service = Service(data_dir, memory_limit_mb=100, max_in_flight_mb=60)
    yield service
    service.stop()


def repeated(word, times):
    return parquet(pa.table({"w": pa.DictionaryArray.from_arrays([0] * times, [word])}))


@contextmanager
def stalled_call(service, length, sent=1):
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        head = f"POST /reduce HTTP/1.1\r\nHost: covey\r\nContent-Length: {length}\r\n\r\n"
        connection.sendall(head.encode() + b" " * sent)
        yield connection


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_a_413(strict, chunked):
    chunks = [b" " * 100_000] * 21
    response = strict.http.post("/cluster", content=iter(chunks) if chunked else b"".join(chunks))
    assert "COVEY_MAX_BODY_MB" in problem(response, 413, "body_too_large")["detail"]
    eventually(lambda: not list(strict.data_dir.glob("processes/*/*")))


def test_cells_past_the_limit_are_refused(strict):
    assert "COVEY_MAX_CELLS" in strict.refusal("/reduce", data=np.zeros((12_001, 10)))["detail"]
    sparse_objects = [{f"column{number}": 1} for number in range(400)]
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


def test_an_export_that_times_out_is_not_told_of_a_mode_that_it_lacks(strict):
    advice = problem(strict.post("/reduce/export", **ENDLESS), 504, "timed_out")["detail"]
    assert "/jobs/{id}/export" in advice
    assert "mode=" not in advice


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


@pytest.mark.parametrize("padding", [0, 1_000_000])
def test_nesting_past_the_limit_is_refused_but_brackets_in_text_are_not(strict, padding):
    def post(data):
        return strict.http.post("/reduce", content=json.dumps({"data": data}) + " " * padding)

    assert "COVEY_MAX_NESTING" in problem(post([[[[[1]]]]]), 400)["detail"]
    problem(post([[[[1]]]]), 422, "invalid_request")
    assert post([{"\\": x, '"[[[[[[\\"{{{{{{': y} for x, y in SIX.tolist()]).status_code == 200


def test_the_limits_on_bodies_cells_and_memory_hold_for_an_upload(strict, small):
    problem(upload(strict, b"1\n" * 1_100_000), 413, "body_too_large")
    chunks, form = [b" " * 100_000] * 21, {"Content-Type": "multipart/form-data; boundary=b"}
    problem(strict.http.post("/datasets", content=iter(chunks), headers=form), 413)
    for content in ("1,2\n" * 60_001, parquet(pa.table({"v": [[0.5] * 120_001]}))):
        assert "COVEY_MAX_CELLS" in problem(upload(strict, content), 422, "too_large")["detail"]
    assert "the limit is 100 MB" in problem(upload(small, "a" * 30_000_000), 422)["detail"]


def test_a_file_that_unpacks_past_the_limit_is_refused(strict):
    words = [f"{number}{'a' * 2_000}" for number in range(100)]
    for content in (
        xlsx(sheet=[[word] for word in words]),
        parquet(pa.table({"w": words})),
        xlsx(sheet=[[words[0]]] * 100),
        repeated(words[0], 100),
    ):
        assert len(content) < 50_000
        refusal = problem(upload(strict, content), 422, "too_large")
        assert "COVEY_MAX_UNPACKED_MB" in refusal["detail"]


def test_bodies_past_the_budget_are_refused_while_others_arrive(strict):
    with stalled_call(strict, 2_000_000, sent=1_600_000) as other:
        eventually(lambda: strict.metric("covey_bytes_in_flight") == 1_600_000)
        for content in (LARGE_BODY, iter([LARGE_BODY])):
            other.sendall(b" " * 100_000)
            refusal = problem(strict.http.post("/reduce", content=content), 503, "busy")
            assert "COVEY_MAX_IN_FLIGHT_MB" in refusal["detail"]
        other.sendall(b" " * 100_000)
        # urllib asks for the connection to be closed, and reads nothing until it has sent all.
        request = urllib.request.Request(f"{strict.url}/reduce", LARGE_BODY, {"Content-Type": JSON})
        with pytest.raises(urllib.error.HTTPError, match="503") as refused:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        refused.value.close()
        assert strict.cluster(data=SIX, n_clusters=2)["labels"] == TWO_TRIOS
        assert other.recv(1_000).startswith(b"HTTP/1.1 408")
    assert strict.http.post("/reduce", content=LARGE_BODY).status_code == 200
    eventually(lambda: strict.metric("covey_bytes_in_flight") == 0)


def test_a_stalled_body_holds_back_nobody(small):
    with ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(stalled_call(small, 50_000_000))
        eventually(lambda: small.metric("covey_bytes_in_flight") == 4)
        assert small.http.post("/reduce", content=LARGE_BODY).status_code == 200

        late = stack.enter_context(stalled_call(small, 60_000_000, sent=59_000_000))
        eventually(lambda: small.metric("covey_bytes_in_flight") > 59_000_000)
        eventually(lambda: small.http.post("/reduce", content=LARGE_BODY).is_success, pause_s=0.3)
        assert late.recv(1_000).startswith(b"HTTP/1.1 408")


def test_a_nearly_full_disk_refuses_what_is_new_and_serves_the_rest(covey, beside):
    dataset, job_id = covey.upload("1,2\n3,4\n"), covey.submit("/reduce", data=SIX)
    full = beside(min_free_disk_mb=1e9, wait=False)
    full.wait_until_ready("/health")
    for response in (
        full.http.get("/ready"),
        full.post("/reduce?mode=async", data=SIX),
        full.post("/cluster", data=SIX, n_clusters=2, save_as="six"),
        full.http.post("/reduce", content=" " * 2_000_000),
        upload(full, "1,2\n3,4\n"),
    ):
        assert "COVEY_MIN_FREE_DISK_MB" in problem(response, 503, "disk_full")["detail"]
    assert full.cluster(dataset=dataset, n_clusters=2)["labels"] == [0, 1]
    assert full.http.get(f"/jobs/{job_id}/result?wait=30").status_code == 200
    assert full.http.delete(f"/datasets/{dataset}").status_code == 204


HUNGRY_BODIES = {
    "a key for each row": lambda: json.dumps([{f"c{n}": 1} for n in range(7_000)]),
    "a vector in one row": lambda: json.dumps([{"v": [0] * 9_000}] + [{"x": 1}] * 9_000),
    "one long row": lambda: "[[" + "0," * 10_000_000 + "0]]",
    "many short rows": lambda: "[" + "[0,0,0,0,0,0,0,0]," * 2_000_000 + "[0,0,0,0,0,0,0,0]]",
    "a gap in each row": lambda: "[" + "[null,0]," * 2_000_000 + "[0,0]]",
    "empty objects": lambda: "[" + "{}," * 5_000_000 + "{}]",
    "one long word": lambda: '[["' + "a" * 50_000_000 + '"]]',
}


@pytest.mark.parametrize("shape", HUNGRY_BODIES)
def test_a_body_is_refused_before_reading_it_could_pass_the_memory_limit(small, shape):
    restarts = small.metric("covey_child_restarts_total")
    response = small.http.post("/reduce", content=f'{{"data": {HUNGRY_BODIES[shape]()}}}')
    assert "the limit is 100 MB (COVEY_MEMORY_LIMIT_MB)" in problem(response, 422)["detail"]
    assert small.metric("covey_child_restarts_total") == restarts


def test_work_that_outgrows_its_estimate_is_stopped(small):
    # The file holds the word once, and only storing the table spells out all 800 MB.
    refusal = problem(upload(small, repeated("a" * 200_000, 4_000)), 422, "too_large")
    assert "stopped when it passed 100 MB of memory (COVEY_MEMORY_LIMIT_MB)" in refusal["detail"]
    assert small.cluster(data=SIX, n_clusters=2)["labels"] == TWO_TRIOS


def test_a_gzipped_body_is_refused_as_it_unpacks(strict):
    # Its end is damaged, which a reader that got so far would have said.
    content = gzip.compress(b" " * 50_000_000, 1)[:-8] + bytes(8)
    response = strict.http.post("/reduce", content=content, headers={"Content-Encoding": "gzip"})
    assert "COVEY_MAX_BODY_MB" in problem(response, 413, "body_too_large")["detail"]
