import json
import re
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.warning_codes import WarningCode
from app.errors import CoveyError
from app.server.api.examples import EXAMPLES
from app.service.endpoints import Plot
from app.service.requests import REQUEST_TYPES
from tests.support.harness import ROOT, SIX, pointers, problem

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


@pytest.mark.parametrize("headers", [{"Content-Type": "text/csv"}, {"Content-Encoding": "br"}])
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
    refusal = covey.refusal("/cluster", data=SIX, method="kmeans", max_iter=0, tol="small")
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
        "/jobs?cursor=-62135596800001_0_x",
        f"/jobs?cursor=-62135596800000_0.0_{'0' * 32}",
        f"/jobs?cursor=1_nan_{'0' * 32}",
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
    | st.sampled_from(
        [
            10**30,
            1e308,
            5e-324,
            -0.0,
            "cosine",
            "precomputed",
            "target",
            "x0",
            "rbf",
            "drop",
            "profiles",
        ]
    )
    | st.floats()
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=12,
)
cells = st.sampled_from([-1, 0, 0, 1, 2, 3, 0.1, 1e-60, 1e60, None]) | st.floats(-1e101, 1e101)
preparations = st.fixed_dictionaries(
    {"missing": st.sampled_from(["drop", "mean", "median"])},
    optional={"scale": st.sampled_from(["standard", "robust"]), "pca": st.sampled_from([1, 0.9])},
)
matrices = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=8)
)


def changed_example(data, endpoint):
    """Draw an example, perhaps with other rows, other preparation, or one field spoilt."""
    body = dict(data.draw(st.sampled_from(list(EXAMPLES[endpoint].values())))["value"])
    body.pop("save_as", None)
    if data.draw(st.integers(0, 3)):
        rows = data.draw(matrices)
        for field in ("dataset", "columns", "index"):
            body.pop(field, None)
        body |= {"data": rows, **data.draw(preparations)}
        for field in {"labels", "labels_true"} & body.keys():
            body[field] = [[0, 1, -1, 0, None][number % 5] for number in range(len(rows))]
    models = REQUEST_TYPES[endpoint].models.values()
    fields = sorted({name for model in models for name in model.model_fields})
    return body | data.draw(st.dictionaries(st.sampled_from(fields), values, max_size=1))


def post_safely(covey, path, body):
    response = covey.http.post(path.replace("select_k", "select-k"), content=json.dumps(body))
    assert response.status_code in (200, 404, 422), covey.log.read_text()[-3000:]
    return response


@pytest.mark.slow
@pytest.mark.parametrize("endpoint", EXAMPLES)
@settings(max_examples=settings().max_examples * 8)
@given(st.data())
def test_no_change_to_an_example_gives_a_500(covey, endpoint, data):
    post_safely(covey, f"/{endpoint}?mode=sync", changed_example(data, endpoint))


@pytest.mark.parametrize("endpoint", EXAMPLES)
@given(st.data(), st.sampled_from(["", *(f"format=svg&plot={plot}" for plot in get_args(Plot))]))
def test_no_export_gives_a_500(covey, endpoint, data, query):
    post_safely(covey, f"/{endpoint}/export?{query}", changed_example(data, endpoint))


@pytest.mark.parametrize(("endpoint", "route"), [("cluster", "predict"), ("reduce", "transform")])
@settings(max_examples=settings().max_examples * 3)
@given(st.data(), matrices)
def test_no_use_of_a_model_gives_a_500(covey, endpoint, route, data, rows):
    body = changed_example(data, endpoint) | {"save_as": "fuzzed"}
    if post_safely(covey, f"/{endpoint}?mode=sync", body).is_success:
        post_safely(covey, f"/models/fuzzed/{route}", {"data": rows})


def test_the_manual_lists_every_code():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "errors.md").read_text()))
    assert {error.code for error in CoveyError.__subclasses__()} | set(
        get_args(WarningCode)
    ) <= listed


@pytest.mark.parametrize(
    ("field", "nearest"),
    [("normalise", None), ("weights", None), ("n_cluster", "n_clusters"), ("scaling", "scale")],
)
def test_a_field_is_suggested_only_when_it_is_near(covey, field, nearest):
    detail = covey.refusal("/cluster", data=SIX, n_clusters=2, **{field: 1})["detail"]
    assert re.findall(r"`(\w+)`", detail) == ([nearest] if nearest else [])
