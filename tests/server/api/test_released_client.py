"""A client generated from a released OpenAPI document reads today's answers.

`released/` holds each release's document, which is never written again.
"""

import gzip
import importlib
import io
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from tests.support.harness import ROOT, SIX, TWO_TRIOS
from tests.support.manual import warning_codes_in_source
from tests.support.uploads import xlsx

RELEASED = json.loads(
    gzip.decompress((Path(__file__).parent / "released/openapi-1.json.gz").read_bytes())
)
TODAY = json.loads((ROOT / "openapi" / "openapi.json").read_text())
FILES = {
    "flags": b"geo,a,b\nAT,3.5 b,:\nBE,2.0 p,4\nCZ,1,2\n\nSource: Eurostat\n",
    "odd cell": b"Customer No,a,b\n7,1,12b\n3,2,4\n9,5,5\n",
    "two levels": b",a,a,b\n,mean,max,mean\nshop,,,\nx,1,2,3\ny,4,5,7\n",
    "json": b'[{"a": 1, "b": 2}, {"a": 4, "b": 7}]',
    "workbook": xlsx(Notes=[["Year", 2024]], S=[["a", "b", "c"], [1, 2, "=A2"], [4, 7, "=A3"]]),
}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    (folder / "openapi.json").write_text(json.dumps(RELEASED))
    (folder / "config.json").write_text('{"literal_enums": true, "post_hooks": []}')
    command = "generate --path openapi.json --config config.json --meta none --output-path released"
    generator = Path(sys.executable).with_name("openapi-python-client")
    subprocess.run([generator, *command.split()], cwd=folder, check=True, capture_output=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield lambda module="": importlib.import_module(f"released.{module}".rstrip("."))


@pytest.fixture
def call(covey, released):
    """Call a route through the client, and hold its answer against the released schema too."""

    def call(route, *arguments, **fields):
        answer = released(f"api.{route}").sync_detailed(*arguments, client=client, **fields)
        assert answer.status_code < 300, answer.content
        schema = {"$ref": f"#/components/schemas/{type(answer.parsed).__name__}"}
        jsonschema.validate(
            json.loads(answer.content), schema | {"components": RELEASED["components"]}
        )
        return answer.parsed

    with released().Client(covey.url, raise_on_unexpected_status=True) as client:
        yield call


@pytest.mark.parametrize("kind", FILES)
def test_it_reads_the_answers_to_files_that_the_release_misread(released, call, kind):
    file = released("types").File(io.BytesIO(FILES[kind]), "table")
    uploaded = call(
        "datasets.create_dataset", body=released("models").CreateDatasetUploadForm(file=file)
    )
    assert uploaded.warnings or kind == "json"
    assert call("datasets.get_dataset", uploaded.id) == uploaded
    assert call("datasets.list_datasets").items[0].id == uploaded.id


def test_it_reads_results_jobs_models_and_predictions(released, call):
    models, rows = released("models"), SIX.tolist()
    fit = models.KMeansRequest(data=rows, n_clusters=2, include=["profiles"], save_as="old-client")
    job = call("analyses.cluster", body=fit, mode="async")
    assert call("jobs.get_job_result", job.id, wait=30).labels == TWO_TRIOS
    assert call("jobs.cancel_job", job.id).status == call("jobs.list_jobs").items[0].status
    assert call("models.get_model", "old-client").versions == [1]
    assert call("models.list_models", cursor="old-clien").items[0].name == "old-client"
    predicted = call("models.predict", "old-client", body=models.NewRowsRequest(data=[[9, 9, 0]]))
    assert (predicted.labels, len(predicted.warnings)) == ([1], 1)
    assert len(call("analyses.reduce", body=models.PcaRequest(data=rows)).embedding) == 6
    assert call("analyses.select_k", body=models.SelectKRequest(data=rows)).best_k == 2
    scored = call("analyses.evaluate", body=models.EvaluateRequest(data=rows, labels=TWO_TRIOS))
    assert scored.scores.silhouette > 0.9


def test_every_warning_code_is_one_that_it_knows():
    """A new code goes only to a caller who uses what the release did not have."""
    of_names_and_sources = {"needs_refit", "names_not_kept", "files_skipped", "fitted_on_sample"}
    known = RELEASED["components"]["schemas"]["ResultWarning"]["properties"]["code"]["enum"]
    assert warning_codes_in_source() == {*known, *of_names_and_sources}


def test_todays_document_is_open_to_additions():
    schemas = TODAY["components"]["schemas"]
    assert "enum" not in schemas["ResultWarning"]["properties"]["code"]
    closed = [name for name, each in schemas.items() if each.get("additionalProperties") is False]
    assert [name for name in closed if not name.endswith("Request")] == []
