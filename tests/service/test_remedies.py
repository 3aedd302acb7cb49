"""Each remedy works: with it merged in, the request succeeds and no longer has that warning."""

import numpy as np
import pytest

from app.core.errors import Message
from app.errors import CoveyError
from tests.support.direct import Direct
from tests.support.harness import SIX, warning_codes

RNG = np.random.default_rng(0)
GROUPS = np.repeat([0, 1, 2], 20)
NUMBERS = GROUPS[:, None] * 20 + RNG.normal(size=(60, 2))
MATRIX = np.abs(SIX[:, :1] - SIX[:, 0])
TWO = {"n_clusters": 2}


def table(**columns):
    columns = {"a": NUMBERS[:, 0].tolist(), "b": NUMBERS[:, 1].tolist()} | columns
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return {"data": rows}


def with_a_gap(n_gaps=1):
    return table(c=[None] * n_gaps + NUMBERS[n_gaps:, 0].tolist())


PLACES = {"data": [[50, 1], [51, 2], [10, None], [11, 9], [12, 8]], "columns": ["lat", "lon"]}
SQUARE = {"data": MATRIX, "method": "kmedoids", "metric": "precomputed"} | TWO
IDS = [f"id{number}" for number in range(60)]
GRAPH = np.kron(np.eye(3), np.ones((4, 4)))

REFUSED = [
    ("/cluster", with_a_gap() | TWO),
    ("/cluster", with_a_gap(40) | TWO),
    ("/cluster", with_a_gap(60) | TWO | {"exclude": ["b"]}),
    ("/cluster", with_a_gap(60) | TWO | {"missing": "mean"}),
    ("/cluster", {"data": [[1, None], [None, 2], [3, None]], "missing": "drop"} | TWO),
    ("/cluster", PLACES | TWO | {"metric": "haversine", "missing": "mean"}),
    (
        "/cluster",
        PLACES | TWO | {"metric": "haversine", "features": ["lon", "lat"], "missing": "drop"},
    ),
    ("/cluster", {"data": SIX, "metric": "haversine", "scale": "standard", "pca": 1} | TWO),
    ("/cluster", {"data": SIX, "metric": "cosine"} | TWO),
    ("/evaluate", {"labels": [0, 1], "labels_true": [0, 1], "exclude": ["x0"]}),
    ("/cluster", {"data": SIX, "missing": "keep"} | TWO),
    ("/cluster", {"data": SIX * 1e-200} | TWO),
    ("/cluster", {"data": SIX, "n_clusters": 9}),
    ("/cluster", {"data": SIX, "pca": 5} | TWO),
    ("/cluster", {"data": SIX, "min_size": 5} | TWO),
    ("/cluster", {"data": SIX, "max_size": 2} | TWO),
    ("/cluster", {"data": SIX, "max_size": 4, "trim": "outliers"} | TWO),
    ("/cluster", {"data": SIX, "init": SIX[::3], "n_init": 3} | TWO),
    ("/cluster", {"data": SIX, "include": ["levels", "profiles", "strengths"]} | TWO),
    ("/cluster", {"data": SIX, "include": ["silhouette_samples"], "scores": False} | TWO),
    ("/cluster", {"data": SIX, "method": "agglomerative", "metric": "manhattan"} | TWO),
    ("/cluster", {"data": SIX, "method": "spectral", "gamma": 1} | TWO),
    ("/cluster", {"data": SIX, "method": "spectral", "n_neighbors": 50} | TWO),
    ("/cluster", {"data": SIX, "method": "leiden", "resolution": 1} | TWO),
    ("/cluster", {"data": SIX, "method": "dbscan", "min_samples": 50}),
    ("/cluster", {"data": SIX, "method": "dbscan", "sample_weight": [1] * 6}),
    ("/cluster", {"data": SIX, "method": "auto", "k_min": 3, "k_max": 2}),
    ("/cluster", {"data": SIX, "method": "auto", "k_min": 3} | TWO),
    ("/cluster", table() | {"method": "valleys", "n_neighbors": 64}),
    ("/cluster", table() | TWO | {"columns": ["a", "b"]}),
    ("/cluster", table() | TWO | {"text_encoder": "model"}),
    ("/cluster", table(c=IDS) | TWO | {"describe": ["c"]}),
    (
        "/cluster",
        table(c=GROUPS.tolist()) | TWO | {"types": {"c": "category"}, "transforms": {"c": "log"}},
    ),
    ("/cluster", SQUARE | {"save_as": "matrix"}),
    ("/cluster", SQUARE | {"include": ["map"]}),
    ("/evaluate", {"labels": [0, 1], "labels_true": [0, 1], "pca": 1}),
    ("/select-k", {"data": SIX, "method": "latent_class", "metric": "cosine"}),
    ("/reduce", {"data": SIX, "pca": 1}),
    ("/reduce", {"data": SIX, "method": "tsne", "perplexity": 50}),
    ("/reduce", {"data": MATRIX, "method": "tsne", "metric": "precomputed", "init": "pca"}),
    ("/models/remedies/predict", {"data": SIX, "include": ["probabilities"]}),
    ("/models/remedies/drift", {"data": SIX, "include": ["probabilities"]}),
]
WARNED = [
    ("rows_dropped", "/cluster", with_a_gap() | TWO | {"missing": "drop"}),
    ("constant_column", "/cluster", table(c=[1] * 60, d=IDS) | TWO | {"exclude": ["d"]}),
    ("dominant_column", "/cluster", {"data": NUMBERS * [1, 100]} | TWO),
    ("columns_left_out", "/cluster", table(c=IDS) | TWO),
    (
        "unreadable_column",
        "/cluster",
        table(c=["x", *map(str, range(59))]) | TWO | {"prepare": "auto"},
    ),
    ("many_categories", "/cluster", table(c=IDS) | TWO | {"features": ["a", "c"]}),
    (
        "not_converged",
        "/cluster",
        table() | {"n_clusters": 9, "max_iter": 1, "method": "gaussian_mixture"},
    ),
    (
        "graph_disconnected",
        "/cluster",
        {"data": GRAPH, "method": "spectral", "affinity": "precomputed"} | TWO,
    ),
    ("more_than_k_max", "/cluster", table() | {"method": "auto", "k_max": 2}),
    ("no_structure", "/cluster", {"data": RNG.normal(size=(200, 2)), "method": "auto", "k_min": 3}),
    (
        "split_by_code",
        "/cluster",
        {
            "data": np.c_[
                np.tile(GROUPS, 5) * 20, RNG.normal(size=(300, 2)) + np.tile(GROUPS, 5)[:, None] * 3
            ],
            "method": "auto",
        },
    ),
    ("noise_left_out", "/evaluate", {"data": SIX, "labels": [-1, 0, 0, 1, 1, 1]}),
    ("no_variance", "/reduce", {"data": SIX[:, [0, 0]]}),
]


@pytest.fixture(scope="module", autouse=True)
def _model(direct):
    direct.cluster(data=SIX, n_clusters=2, save_as="remedies")


@pytest.mark.parametrize(("path", "body"), REFUSED)
def test_the_remedy_of_a_refusal_makes_the_request_succeed(direct, path, body):
    assert direct.result(path, **body | direct.refusal(path, **body)["remedy"])["kind"]


@pytest.mark.parametrize(("code", "path", "body"), WARNED)
def test_the_remedy_of_a_warning_stops_it(direct, code, path, body):
    [warning] = (each for each in direct.result(path, **body)["warnings"] if each["code"] == code)
    assert code not in warning_codes(direct.result(path, **body | warning["remedy"]))


def test_the_remedy_for_too_little_memory_fits(tmp_path):
    small = Direct(tmp_path, memory_limit_mb=10)
    body = {"data": RNG.normal(size=(3_000, 2)), "method": "agglomerative", "linkage": "average"}
    remedy = small.refusal("/cluster", **body | TWO)["remedy"]
    assert small.cluster(**body | TWO | remedy)["n_clusters"] == 2


def test_the_remedies_of_an_upload_are_form_fields(direct):
    with pytest.raises(CoveyError) as refusal:
        direct.dataset("a,b\n")
    assert direct.dataset("a,b\n", **refusal.value.problem()["remedy"])["n_rows"] == 1
    years = "2019,2020,2021\n" + "1.5,2.5,3.5\n2.5,3.5,1.5\n" * 5
    [warning] = direct.dataset(years)["warnings"]
    assert direct.dataset(years, **warning["remedy"])["warnings"] == []


def test_a_remedy_that_the_request_cannot_take_is_not_offered(direct):
    result = direct.predict("remedies", data=[[None, None], [1, 1]])
    assert [list(each) for each in result["warnings"]] == [["code", "message", "cause"]]


def test_a_refusal_has_its_place_as_data(direct):
    refusal = direct.refusal("/cluster", **table(c=[1.0] * 59 + [None]) | TWO)
    assert (refusal["row"], refusal["column"]) == (59, "c")
    assert refusal["cause"] == 'Row 59, column "c" has no value.'


def test_a_callers_text_cannot_pass_for_a_term():
    assert "`" not in Message("has no value", column="`missing`", row=0).message
