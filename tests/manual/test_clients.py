"""The examples of docs/clients.md print what they show, and a generated client fits the service."""

import importlib
import sys

import pytest

from tests.support.harness import SIX
from tests.support.manual import SHOWN_URL, like_the_repository, run, run_shell, sections

EXAMPLES = sections("clients.md")
GENERATED = "A generated Python client"
SIGNATURES = {"csv": b'"x0","x1"', "png": b"\x89PNG", "svg": b"<?xml"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A folder with a client that was generated as the manual says."""
    folder = like_the_repository(tmp_path_factory.mktemp("clients"))
    run_shell(EXAMPLES[GENERATED]["sh"], folder)
    return folder


@pytest.fixture
def generated(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    return lambda module="": importlib.import_module(f"covey_client.{module}".rstrip("."))


def test_no_example_goes_untested():
    # The last needs the npm registry, so it is among the downstream tests.
    assert list(EXAMPLES) == ["curl", "httpx", "pandas", GENERATED, "Generated TypeScript types"]


def test_the_curl_example_prints_what_it_shows(covey, tmp_path):
    example = EXAMPLES["curl"]
    assert run_shell(example["sh"].replace(SHOWN_URL, covey.url), tmp_path) == example["text"]


@pytest.mark.parametrize("heading", ["httpx", "pandas", GENERATED])
def test_a_python_example_prints_what_it_shows(covey, folder, heading):
    example = EXAMPLES[heading]
    script = example["python"].replace(SHOWN_URL, covey.url)
    assert run([sys.executable, "-"], folder, script) == example["text"]


@pytest.mark.parametrize(
    ("route", "request_type", "fields"),
    [
        ("cluster", "AgglomerativeRequest", {"method": "agglomerative", "n_clusters": 2}),
        ("reduce", "PcaRequest", {"include": ["covariance", "reconstruction"]}),
        ("evaluate", "EvaluateRequest", {"labels": [0, 0, 0, 1, 1, 1], "include": ["profiles"]}),
        ("select_k", "SelectKRequest", {}),
    ],
)
def test_the_generated_client_reads_each_kind_of_result_whole(
    covey, generated, route, request_type, fields
):
    body = getattr(generated("models"), request_type)(data=SIX.tolist(), **fields)
    with generated().Client(covey.url, raise_on_unexpected_status=True) as client:
        direct = generated(f"api.analyses.{route}").sync(client=client, body=body)
        job = generated(f"api.analyses.{route}").sync(client=client, body=body, mode="async")
        collected = generated("api.jobs.get_job_result").sync(job.id, client=client, wait=60)
    assert collected == direct
    assert direct.to_dict() == covey.result(f"/{route.replace('_', '-')}", data=SIX, **fields)


@pytest.mark.parametrize("export_format", SIGNATURES)
def test_the_generated_client_gets_an_export_as_bytes(covey, generated, export_format):
    body = generated("models").KMeansRequest(data=SIX.tolist(), n_clusters=2)
    with generated().Client(covey.url) as client:
        export = generated("api.exports.export_cluster")
        file = export.sync(client=client, body=body, format_=export_format)
    assert file.payload.read().startswith(SIGNATURES[export_format])
