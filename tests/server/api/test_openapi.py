import json

import jsonschema
import pytest

from app.server.api.examples import EXAMPLES, UPLOAD_ID
from app.service.requests import REQUEST_TYPES
from tests.support.harness import ROOT

DOCUMENT = json.loads((ROOT / "openapi" / "openapi.json").read_text())
POSTED_EXAMPLES = [
    pytest.param(path, example["value"], id=f"{path} {name}")
    for path, item in DOCUMENT["paths"].items()
    if "application/json" in item.get("post", {}).get("requestBody", {}).get("content", {})
    # That of a source names a bucket which no test has.
    and path != "/datasets"
    for name, example in item["post"]["requestBody"]["content"]["application/json"][
        "examples"
    ].items()
]
SAVING_EXAMPLES = {
    "predict": ("cluster", "kmeans_saved"),
    "drift": ("cluster", "kmeans_saved"),
    "edit": ("cluster", "kmeans_saved"),
    "transform": ("reduce", "pca_saved"),
}


def conforms(instance, described):
    schema = described["content"]["application/json"]["schema"]
    jsonschema.validate(instance, schema | {"components": DOCUMENT["components"]})


def test_the_committed_document_is_the_served_one(covey):
    assert covey.http.get("/openapi.json").json() == DOCUMENT, "run `make openapi`"


@pytest.mark.parametrize(("path", "body"), POSTED_EXAMPLES)
def test_each_example_succeeds_and_fits_its_schemas(covey, path, body):
    operation = DOCUMENT["paths"][path]["post"]
    conforms(body, operation["requestBody"])
    if body.get("dataset") == UPLOAD_ID:
        body = body | {"dataset": covey.upload((ROOT / "samples" / "customers.csv").read_bytes())}
    if path.startswith("/models"):
        endpoint, saving = SAVING_EXAMPLES[path.split("/")[3]]
        # An earlier example may have edited the model of this name.
        covey.http.delete(f"/models/{EXAMPLES[endpoint][saving]['value']['save_as']}")
        name = covey.result(f"/{endpoint}", **EXAMPLES[endpoint][saving]["value"])["model"]["name"]
        path = path.format(name=name)
    response = covey.post(path, **body)
    if path.endswith("/export"):
        assert response.raise_for_status().headers["content-type"].startswith("text/csv")
        return
    conforms(response.raise_for_status().json(), operation["responses"][str(response.status_code)])
    if response.status_code == 202:
        response = covey.http.get(f"{response.headers['location']}/result?wait=60")
        conforms(response.raise_for_status().json(), operation["responses"]["200"])


@pytest.mark.parametrize("endpoint", ["cluster", "reduce"])
def test_each_method_has_an_example(endpoint):
    shown = {example["value"].get("method") for example in EXAMPLES[endpoint].values()}
    assert shown >= REQUEST_TYPES[endpoint].models.keys()


def test_every_field_and_parameter_is_described():
    schemas = DOCUMENT["components"]["schemas"].items()
    fields = {f"{name}.{f}": v for name, s in schemas for f, v in s.get("properties", {}).items()}
    operations = [operation for item in DOCUMENT["paths"].values() for operation in item.values()]
    parameters = {p["name"]: p for operation in operations for p in operation.get("parameters", [])}
    assert [name for name, v in (fields | parameters).items() if not v.get("description")] == []


def test_no_field_has_a_default_that_a_generated_client_would_send():
    schemas = DOCUMENT["components"]["schemas"]
    assert not any(
        "default" in v for s in schemas.values() for v in s.get("properties", {}).values()
    )
    assert schemas["KMeansRequest"]["properties"]["max_iter"]["description"].endswith("`300`.")
