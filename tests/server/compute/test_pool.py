import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np

from app.formats.payload import LARGE_PAYLOAD
from tests.support.harness import ENDLESS, SIX, TWO_TRIOS, eventually, has_ended, problem
from tests.support.uploads import npy


@contextmanager
def endless_call(service):
    """Make a sync request, and hang up on leaving."""
    body = json.dumps(ENDLESS)
    head = f"POST /reduce?mode=sync HTTP/1.1\r\nHost: covey\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        connection.sendall((head + body).encode())
        yield


def test_a_hang_up_ends_the_child(covey):
    with endless_call(covey):
        child = covey.busy_child()
    eventually(lambda: has_ended(child), 3)
    assert covey.cluster(data=SIX, n_clusters=2)["labels"] == TWO_TRIOS


def test_a_crash_costs_only_its_own_request(covey):
    with ThreadPoolExecutor() as callers:
        doomed = callers.submit(covey.post, "/reduce?mode=sync", **ENDLESS)
        child = covey.busy_child()
        others = [callers.submit(covey.cluster, dataset="digits", n_clusters=k) for k in (5, 6, 7)]
        child.kill()
        problem(doomed.result(), 503, "computation_crashed")
        assert doomed.result().headers["retry-after"]
        assert [other.result()["n_clusters"] for other in others] == [5, 6, 7]


def test_children_that_die_while_idle_cost_nothing(covey):
    children = covey.children()
    for child in children:
        child.kill()
    eventually(lambda: all(map(has_ended, children)))
    assert covey.cluster(data=SIX, n_clusters=2)["labels"] == TWO_TRIOS
    assert covey.job(covey.submit("/reduce", data=SIX), wait=30)["status"] == "succeeded"


def test_jobs_and_predictions_go_on_while_every_sync_child_is_busy(start):
    service = start(sync_slots=2, max_wait_s=3)
    service.cluster(data=SIX, n_clusters=2, save_as="six")
    large = service.upload(npy(np.random.default_rng(0).random((60_000, 3))))
    with ExitStack() as calls:
        for _ in range(2):
            calls.enter_context(endless_call(service))
        service.busy_child().suspend()
        accepted = service.post("/reduce", data=SIX, method="tsne")
        assert service.job(accepted.json()["id"], wait=30)["status"] == "succeeded"
        assert service.post("/models/six/predict", data=SIX).json()["labels"] == TWO_TRIOS
        padded = json.dumps({"data": SIX.tolist(), "method": "tsne"}) + " " * LARGE_PAYLOAD
        assert service.http.post("/reduce", content=padded).status_code == 202
        assert service.post("/reduce?mode=async", dataset=large).status_code == 202

        with ThreadPoolExecutor() as callers:
            waiting = [
                callers.submit(service.post, "/reduce", data=SIX),
                callers.submit(service.post, "/reduce/export", data=SIX),
                callers.submit(service.http.post, "/datasets", files={"file": "1,2"}),
            ]
        advice = [problem(call.result(), 503, "busy")["detail"] for call in waiting]
        assert all("COVEY_MAX_WAIT_S" in words for words in advice)
        assert ["mode=async" in words for words in advice] == [True, False, False]
        assert service.http.get("/health").json()["status"] == "ok"


def test_many_callers_each_get_their_own_answer(covey):
    def centroid(number):
        return covey.cluster(data=[[number], [number + 2]], n_clusters=1)["centroids"]

    with ThreadPoolExecutor(20) as callers:
        assert list(callers.map(centroid, range(200))) == [[[number + 1]] for number in range(200)]


def test_large_bodies_pass_both_ways_and_leave_no_file(covey):
    rows = np.random.default_rng(0).random((40_000, 3))
    body = {"data": rows, "n_components": 3, "include": ["reconstruction"]}
    result = covey.reduce(**body)
    np.testing.assert_allclose(result["reconstruction"], rows, atol=1e-12)
    job_id = covey.submit("/reduce", **body)
    assert covey.http.get(f"/jobs/{job_id}/result?wait=60").json() == result
    eventually(lambda: not list(covey.data_dir.glob("processes/*/*")))


def test_a_dataset_too_large_for_the_quick_child_is_still_answered(covey):
    rows = np.random.default_rng(0).random((60_000, 3))
    dataset = covey.upload(npy(rows), "rows.npy")
    job_id = covey.submit("/cluster", dataset=dataset, n_clusters=2, scores=False, save_as="large")
    labels = covey.http.get(f"/jobs/{job_id}/result?wait=60").json()["labels"]
    assert covey.post("/models/large/predict", dataset=dataset).json()["labels"] == labels
