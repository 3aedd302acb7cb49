"""Request ids, the log, the metrics and the probes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.harness import ENDLESS, ROOT, SIX, eventually


def lines_of(service, request_id):
    return [line for line in service.log_lines() if line.get("request_id") == request_id]


@pytest.mark.parametrize(
    ("path", "route", "status"),
    [("/health", "/health", 200), ("/jobs/x", "/jobs/{id}", 404), ("/nowhere", "none", 404)],
)
def test_a_response_carries_the_id_of_its_line_in_the_log(covey, path, route, status):
    request_id = covey.http.get(path).headers["x-request-id"]
    [line] = eventually(lambda: lines_of(covey, request_id))
    assert (line["level"], line["method"]) == ("info", "GET")
    assert (line["route"], line["status"]) == (route, status)


@pytest.mark.parametrize("given", [b'a" b', b"x" * 200, "é".encode()])
def test_an_id_that_is_no_plain_word_is_replaced(covey, given):
    answer = covey.http.get("/health", headers={"X-Request-ID": given})
    assert len(bytes.fromhex(answer.headers["x-request-id"])) == 16


def test_a_callers_id_follows_its_job(covey):
    job_id = covey.submit("/reduce", {"X-Request-ID": "order-17"}, data=SIX)
    covey.job(job_id, wait=30)
    [ended] = [line for line in lines_of(covey, "order-17") if "job_id" in line]
    assert (ended["job_id"], ended["outcome"]) == (job_id, "succeeded")


def test_an_errors_own_words_are_logged_only_if_they_cannot_be_a_callers():
    script = """if True:
        import logging, sys, warnings
        from app.server import logs
        logs.configure("info")
        warnings.warn(sys.argv[1])
        for fail in (lambda: float(sys.argv[1]), lambda: open("absent")):
            try:
                fail()
            except Exception:
                logging.exception("Failed")
    """
    command = [sys.executable, "-c", script, "private"]
    log = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    assert "private" not in log
    assert all(words in log for words in ("UserWarning", "ValueError", "No such file"))


def test_the_metrics_count_what_happens(start):
    service = start(job_slots=1)
    service.cluster(data=SIX, n_clusters=2, method="spectral")
    service.refusal("/cluster", data=SIX, method="kmeans")
    running = service.submit("/reduce", **ENDLESS)
    service.busy_child().suspend()
    waiting = [service.submit("/reduce", dataset="digits", method="tsne") for _ in range(2)]
    assert (service.metric("covey_queue_depth"), service.metric("covey_jobs_running")) == (2, 1)
    service.http.post(f"/jobs/{running}/cancel")
    service.job(waiting[-1], wait=30)

    expected = [
        ("covey_requests_total", {"route": "/cluster", "status": "200"}, 1),
        ("covey_requests_total", {"route": "/cluster", "status": "422"}, 1),
        ("covey_request_duration_seconds_count", {"route": "/reduce"}, 3),
        ("covey_computation_duration_seconds_count", {"method": "spectral"}, 1),
        ("covey_computation_duration_seconds_count", {"method": "tsne"}, 2),
        ("covey_job_outcomes_total", {"outcome": "succeeded"}, 2),
        ("covey_job_outcomes_total", {"outcome": "cancelled"}, 1),
        ("covey_child_restarts_total", {"pool": "jobs"}, 1),
        ("covey_queue_depth", {}, 0),
        ("covey_bytes_in_flight", {}, 0),
    ]
    assert [(name, at, service.metric(name, **at)) for name, at, _ in expected] == expected


def test_probes_at_the_same_time_all_succeed_though_processes_share_the_storage(covey, beside):
    services = [covey, beside()]
    with ThreadPoolExecutor(16) as probes:
        answers = probes.map(lambda service: service.http.get("/ready"), services * 200)
        assert {answer.status_code for answer in answers} == {200}
    assert not [key for key in covey.stored_files() if key.parts[0] == "probes"]


@pytest.mark.parametrize("path", ["/health", "/ready", "/jobs/unknown", "/datasets/iris", "/"])
def test_head_is_answered_as_get_is(covey, path):
    head, get = covey.http.head(path), covey.http.get(path)
    assert (head.status_code, head.content) == (get.status_code, b"")
    assert head.headers["content-length"] == get.headers["content-length"]


@pytest.mark.parametrize(
    ("path", "allowed"),
    [("/jobs/x", "DELETE, GET, HEAD"), ("/datasets", "GET, HEAD, POST"), ("/cluster", "POST")],
)
def test_a_405_lists_every_method_of_its_path(covey, path, allowed):
    assert covey.http.put(path).headers["allow"] == allowed
