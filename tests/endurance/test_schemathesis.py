"""Requests made from the OpenAPI document, valid and not, and their answers held against it."""

import json

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from tests.support.harness import ROOT, SIX, TWO_TRIOS, Service

DOCUMENT = json.loads((ROOT / "openapi" / "openapi.json").read_text())
SCHEMA = schemathesis.openapi.from_dict(DOCUMENT)
OPERATIONS = {found.ok().label: found.ok() for found in SCHEMA.get_all_operations()}
CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
KEY = {"Authorization": "Bearer key"}
# What a generator would hardly ever get right together with the rest.
ABOUT_THE_ROWS = (
    *("data", "dataset", "columns", "index", "id_column", "features", "exclude"),
    *("types", "transforms", "column_weights", "describe", "sample_weight"),
    *("known_labels", "group_by", "pivot"),
)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    service = Service(
        tmp_path_factory.mktemp("generated") / "data",
        api_keys="key",
        sync_timeout_s=2,
        job_timeout_s=1,
    )
    service.http.headers.update(KEY)
    yield service
    service.stop()


def something_real(service, path):
    """Return the path parameters of a job, a dataset or a model that exists."""
    if path.startswith("/jobs/"):
        job = service.submit("/cluster", data=SIX, n_clusters=2)
        if path.endswith(("/result", "/export", "/rows")):
            service.job(job, wait=30)
        return {"id": job}
    if path.startswith("/datasets/"):
        return {"id": service.upload("a,b\n1,2\n")}
    if "/transform" in path:
        return {"name": service.reduce(data=SIX, save_as="map")["model"]["name"]}
    service.http.delete("/models/groups")
    service.cluster(data=SIX, n_clusters=2, save_as="groups")
    service.http.put("/models/groups/aliases/live", json={"version": 1}).raise_for_status()
    return {"name": "groups"} | ({"alias": "live"} if "/aliases/" in path else {})


def with_real_rows(body):
    labels = dict.fromkeys(body.keys() & {"labels", "labels_true"}, TWO_TRIOS)
    rest = {name: value for name, value in body.items() if name not in ABOUT_THE_ROWS}
    return rest | labels | {"data": SIX.tolist()}


def realistic_body(service, case):
    if "/aliases/" in case.path:
        return {"version": 1} if case.method == "PUT" else case.body
    if case.method == "PUT":
        return service.http.get(f"/models/{case.path_parameters['name']}/archive").content
    if not isinstance(case.body, dict):
        return case.body
    if case.method == "PATCH":
        names = case.body.get("cluster_names")
        is_mapping = isinstance(names, dict)
        return (
            {"cluster_names": dict(zip("01", names.values(), strict=False))}
            if is_mapping
            else case.body
        )
    if case.media_type == "multipart/form-data":
        # Random bytes, under a random encoding and delimiter, are seldom a table.
        return {"file": b"a,b\n1,2\n3,4\n"}
    if case.path.endswith("/edit"):
        is_split = case.body.get("split")
        return with_real_rows({"split": {"cluster": 0}}) if is_split else {"merge": [[0, 1]]}
    return with_real_rows(case.body)


@pytest.mark.parametrize("mode", GenerationMode)
@pytest.mark.parametrize("label", OPERATIONS)
def test_every_answer_is_one_that_the_document_allows(service, label, mode):
    operation = OPERATIONS[label]
    if mode is GenerationMode.NEGATIVE and not (operation.query or operation.body):
        mode = GenerationMode.POSITIVE

    statuses = set()

    # The first example is the simplest, which with real rows should succeed.
    @settings(suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(generation_mode=mode), st.sampled_from([True, False]))
    def check(case, realistic):
        if realistic and case.path_parameters:
            case.path_parameters = something_real(service, case.path)
        if realistic:
            case.body = realistic_body(service, case)
        response = case.call(base_url=service.url, headers=KEY)
        statuses.add(response.status_code)
        assert response.status_code < 500 or response.status_code in (503, 504)
        assert b"computation_crashed" not in response.content
        case.validate_response(response, checks=CHECKS)

    check()
    if mode is GenerationMode.POSITIVE:
        assert min(statuses) < 300, "no generated request succeeded"
    assert [line for line in service.log_lines() if line["level"] == "error"] == []
