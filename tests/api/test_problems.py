import json
import re
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.api.examples import EXAMPLES
from app.errors import CoveyError, WarningCode
from app.schemas.requests import REQUEST_TYPES
from tests.harness import ROOT, SIX, pointers, problem

PATHS = ["/reduce", "/cluster", "/evaluate", "/select-k"]


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    "content",
    [b"", b"{", b'{"data": [[1,]]}', b"\xff\xfe", b'"\\ud800"', b"[" * 100_000],
    ids=range(6),
)
def test_malformed_json_is_a_400(covey, path, content):
    problem(covey.http.post(path, content=content), 400, "malformed_json")


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("content", [b"null", b"[[1, 2]]", b"7"])
def test_a_body_must_be_an_object(covey, path, content):
    assert pointers(problem(covey.http.post(path, content=content), 422)) == ["#"]


def test_a_byte_order_mark_is_ignored(covey):
    content = '{"dataset": "iris"}'.encode("utf-8-sig")
    assert covey.http.post("/reduce", content=content).status_code == 200


@pytest.mark.parametrize("headers", [{"Content-Type": "text/csv"}, {"Content-Encoding": "gzip"}])
def test_other_media_are_a_415(covey, headers):
    problem(covey.http.post("/cluster", content=b"{}", headers=headers), 415)


def test_unknown_routes_and_methods_are_problems_too(covey):
    problem(covey.http.get("/clusters"), 404, "not_found")
    response = covey.http.get("/cluster")
    problem(response, 405, "method_not_allowed")
    assert response.headers["allow"] == "POST"


@pytest.mark.parametrize(
    ("field", "nearest"),
    [("n_cluster", "n_clusters"), ("k", "n_clusters"), ("maxIter", "max_iter")],
)
def test_an_unknown_field_gets_the_nearest_name(covey, field, nearest):
    refusal = covey.refusal("/cluster", data=SIX, n_clusters=2, **{field: 2})
    assert pointers(refusal) == [f"#/{field}"]
    assert f"`{nearest}`" in refusal["detail"]


def test_another_methods_field_names_that_method(covey):
    assert (
        "agglomerative"
        in covey.refusal("/cluster", data=SIX, n_clusters=2, linkage="ward")["detail"]
    )


@pytest.mark.parametrize("method", ["k-means", 3, None, ["kmeans"], {}])
def test_an_unknown_method_lists_the_known(covey, method):
    refusal = covey.refusal("/cluster", data=SIX, method=method)
    assert pointers(refusal) == ["#/method"]
    assert "minibatch_kmeans" in refusal["detail"]


def test_several_faults_come_together(covey):
    refusal = covey.refusal("/cluster", data=SIX, max_iter=0, tol="small")
    assert pointers(refusal) == ["#/n_clusters", "#/max_iter", "#/tol"]


def test_a_problem_stays_short_whatever_was_sent(covey):
    fields = {f"{number}{'語' * 5_000}": 1 for number in range(500)}
    refusal = covey.refusal("/cluster", data=SIX, scale="x" * 100_000, **fields)
    assert 1 < len(refusal["errors"]) <= 10


@pytest.mark.parametrize(
    "path",
    [
        "/jobs?limit=0",
        "/jobs?status=done",
        "/jobs?cursor=x",
        f"/jobs?cursor={'9' * 30}_1_a",
        "/jobs/x?wait=61",
        "/jobs/x?wait=nan",
    ],
)
def test_bad_parameters_are_a_422(covey, path):
    problem(covey.http.get(path), 422, "invalid_request")


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 8)
    | st.sampled_from([10**30, 1e308, 5e-324, -0.0, "cosine", "precomputed", "target", "x0", "rbf"])
    | st.floats()
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=12,
)
cells = st.integers(-1, 2) | st.floats(allow_nan=False, allow_infinity=False)
matrices = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=8)
)


@pytest.mark.parametrize("endpoint", EXAMPLES)
@settings(max_examples=settings().max_examples * 10)
@given(st.data())
def test_no_change_to_an_example_gives_a_500(covey, endpoint, data):
    body = dict(data.draw(st.sampled_from(list(EXAMPLES[endpoint].values())))["value"])
    if data.draw(st.booleans()):
        rows = data.draw(matrices)
        for field in ("dataset", "columns", "index", "labels_true"):
            body.pop(field, None)
        body |= {"data": rows, "scale": data.draw(st.sampled_from(["none", "standard", "robust"]))}
        if "labels" in body:
            body["labels"] = [number % 3 for number in range(len(rows))]
    fields = sorted(
        {name for model in REQUEST_TYPES[endpoint].models for name in model.model_fields}
    )
    body |= data.draw(st.dictionaries(st.sampled_from(fields), values, max_size=1))
    path = f"/{endpoint.replace('_', '-')}?mode=sync"
    response = covey.http.post(path, content=json.dumps(body))
    assert response.status_code in (200, 404, 422), covey.log.read_text()[-3000:]


def test_the_manual_lists_every_code():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "errors.md").read_text()))
    assert {error.code for error in CoveyError.__subclasses__()} | set(
        get_args(WarningCode)
    ) <= listed
