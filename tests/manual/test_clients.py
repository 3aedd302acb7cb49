"""The examples of docs/clients.md print what they show, and a generated client fits the service."""

import importlib
import sys

import pytest

from tests.support.harness import SIX
from tests.support.manual import SHOWN_URL, like_the_repository, run, run_shell, sections

EXAMPLES = sections("clients.md")
GENERATED = "A generated Python client"
PROSE = "httpx and pandas"
SIGNATURES = {"csv": b'"x0","x1"', "png": b"\x89PNG", "svg": b"<?xml"}
TOUR = """\
from pathlib import Path

import httpx

from covey_client import Client
from covey_client.api.analyses import cluster, reduce
from covey_client.api.datasets import create_dataset
from covey_client.api.exports import export_job
from covey_client.api.jobs import get_job_result
from covey_client.api.models import predict
from covey_client.models import (
    CreateDatasetFilesUploadForm,
    KMeansRequest,
    NewRowsRequest,
    TsneRequest,
)
from covey_client.types import File

with Client("http://127.0.0.1:8000", timeout=httpx.Timeout(90)) as covey:
    with Path("samples/customers.csv").open("rb") as file:
        form = CreateDatasetFilesUploadForm(File(file, "customers.csv"), header=True, ttl_s=3600)
        dataset = create_dataset.sync(client=covey, body=form)
    print(dataset.n_rows, dataset.columns[0].role)

    features = ["age", "income", "visits"]
    rows = {"dataset": dataset.id, "features": features, "scale": "standard"}
    clusters = cluster.sync(client=covey, body=KMeansRequest(4, save_as="customers", **rows))
    print(type(clusters).__name__, clusters.sizes)

    newcomer = NewRowsRequest(columns=features, data=[[22, 16000, 25]])
    print(predict.sync("customers", client=covey, body=newcomer).labels)

    job = reduce.sync(client=covey, body=TsneRequest("tsne", labels=clusters.labels, **rows))
    tsne = get_job_result.sync(job.id, client=covey, wait=60)
    print(type(tsne).__name__, len(tsne.embedding))
    picture = export_job.sync(job.id, client=covey, format_="png")
    print(picture.payload.read(4))

    print(cluster.sync(client=covey, body=KMeansRequest(3, dataset="irs")).code)
"""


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
    assert list(EXAMPLES) == ["curl", PROSE, GENERATED, "Generated TypeScript types"]
    assert EXAMPLES[PROSE] == {}


def test_the_curl_example_prints_what_it_shows(covey, tmp_path):
    example = EXAMPLES["curl"]
    assert run_shell(example["sh"].replace(SHOWN_URL, covey.url), tmp_path) == example["text"]


@pytest.mark.slow
def test_the_generated_client_uploads_fits_predicts_and_exports(covey, folder):
    printed = run([sys.executable, "-"], folder, TOUR.replace(SHOWN_URL, covey.url))
    assert printed.splitlines() == [
        "60 id",
        "ClusterResult [15, 16, 15, 14]",
        "[3]",
        "ReduceResult 60",
        r"b'\x89PNG'",
        "not_found",
    ]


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
