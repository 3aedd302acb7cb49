"""A service as it is deployed: with keys, and behind a proxy that gives it a path prefix."""

import json

import httpx
import pytest

from tests.support.harness import ROOT, SIX, TWO_TRIOS, Service, eventually, problem

KEYS = ["first-secret-key", "second-secret-key"]
DOCUMENT = json.loads((ROOT / "openapi" / "openapi.json").read_text())
OPEN = ["/health", "/ready", "/metrics", "/", "/docs", "/openapi.json", "/static/base.css"]
ROUTES = [(method, path) for path, item in DOCUMENT["paths"].items() for method in item]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    service = Service(
        tmp_path_factory.mktemp("guarded") / "data",
        api_keys=", ".join(KEYS),
        root_path="/tools/covey/",
        log_level="DEBUG",
    )
    service.http.headers["Authorization"] = f"Bearer {KEYS[0]}"
    yield service
    service.stop()


@pytest.fixture
def stranger(guarded):
    with httpx.Client(base_url=guarded.url, trust_env=False) as client:
        yield client


@pytest.mark.parametrize("prefix", ["", "/tools/covey"])
def test_only_the_probes_the_docs_and_the_page_are_open(stranger, prefix):
    assert [path for path in OPEN if stranger.get(prefix + path).status_code != 200] == []
    for method, path in [*ROUTES, ("get", "/nowhere"), ("get", "/static-offline-docs.x")]:
        if path not in OPEN:
            response = stranger.request(method, prefix + path)
            problem(response, 401, "unauthorized")
            assert response.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("header", "status"),
    [
        (f"Bearer {KEYS[0]}", 200),
        (f"bearer  {KEYS[1]}", 200),
        (f"Bearer {KEYS[0][:-1]}", 401),
        (f"Bearer {KEYS[0]}x", 401),
        (f"Bearer {','.join(KEYS)}", 401),
        (f"Basic {KEYS[0]}", 401),
        (KEYS[0], 401),
        ("Bearer", 401),
        ("Bearer clé", 401),
    ],
)
def test_a_key_must_be_one_of_ours_exactly(stranger, header, status):
    assert stranger.get("/jobs", headers={"Authorization": header.encode()}).status_code == status


@pytest.mark.parametrize("step", ["..%2F", "%2E%2E%2F", "..%5C", "%2F", "%00"])
def test_no_id_or_name_reaches_outside_its_folder(guarded, step):
    guarded.cluster(data=SIX, n_clusters=2, save_as="kept")
    before = guarded.stored_files()
    for folder in ("jobs", "datasets", "models", "static"):
        for target in (f"{step}models", f"{step}models%2Fkept", f"{step * 2}main.py"):
            problem(guarded.http.get(f"/{folder}/{target}"), 404)
            assert guarded.http.delete(f"/{folder}/{target}").status_code in (404, 405)
    assert guarded.stored_files() == before


@pytest.mark.parametrize("prefix", ["", "/tools/covey"])
def test_every_address_carries_the_prefix(guarded, prefix):
    accepted = guarded.post(f"{prefix}/reduce?mode=async", data=SIX)
    assert accepted.headers["location"] == f"/tools/covey/jobs/{accepted.json()['id']}"
    uploaded = guarded.http.post(f"{prefix}/datasets", files={"file": "a,b\n1,2\n"})
    assert guarded.http.get(uploaded.headers["location"]).json() == uploaded.json()
    assert uploaded.headers["location"].startswith("/tools/covey/datasets/")
    assert guarded.http.get(f"{prefix}/openapi.json").json()["servers"] == [{"url": "/tools/covey"}]


def test_no_key_and_no_data_reach_the_log(guarded, stranger):
    stranger.get("/jobs?key=private-query", headers={"Authorization": "Bearer private-guess"})
    guarded.http.get("/private-path")
    rows = [{"private-column": x, "y": y, "語": "private-cell"} for x, y in SIX.tolist()]
    assert guarded.cluster(data=rows, n_clusters=2, save_as="audited")["labels"] == TWO_TRIOS
    guarded.post("/models/audited/predict", data=rows).raise_for_status()
    guarded.refusal("/cluster", data=[[1], ["private-cell"]], n_clusters=2)
    guarded.upload(b"private-column\n1\n", "private-file.csv")
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    problem(guarded.http.post("/datasets", content="--b\r\n[private", headers=form), 422)
    job_id = guarded.submit("/reduce", {"Idempotency-Key": "private-order"}, data=rows)
    guarded.http.get(f"/jobs/{job_id}/export?wait=30&format=png").raise_for_status()
    eventually(lambda: guarded.log_lines()[-1].get("route") == "/jobs/{id}/export")
    log = guarded.log.read_text()
    assert [word for word in ("private", "語", "character", *KEYS) if word in log] == []


def test_with_a_key_any_caller_name_and_page_is_served(guarded):
    headers = {"X-Forwarded-For": "192.0.2.1", "Host": "a.example", "Origin": "https://b.example"}
    assert guarded.post("/cluster", headers, data=SIX, n_clusters=2).json()["labels"] == TWO_TRIOS
