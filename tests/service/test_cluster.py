"""POST /cluster: its fields, its units and its refusals. The arithmetic is tested in core/."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from app.service.registry import CLUSTERERS
from tests.support.core import needs_k
from tests.support.groups import shapes
from tests.support.harness import SIX, TWO_TRIOS, pointers, warning, warning_codes
from tests.support.samples import awkward_tables, blobs, in_order_of_appearance, n_distinct

# `valleys` needs more rows than these tests always have.
METHODS = [method.name for method in CLUSTERERS if method.name != "valleys"]


def request(method, k):
    return {"method": method} | ({"n_clusters": k} if needs_k(method) else {})


def test_preferences_must_match_the_rows(direct):
    refusal = direct.refusal(
        "/cluster", data=SIX, preference=[-1, -2], method="affinity_propagation"
    )
    assert pointers(refusal) == ["#/preference"]


@pytest.mark.parametrize(
    ("options", "pointer"),
    [
        ({}, "#/n_clusters"),
        ({"n_clusters": 2, "distance_threshold": 1}, "#/n_clusters"),
        ({"n_clusters": 2, "metric": "manhattan"}, "#/linkage"),
        ({"n_clusters": 2, "metric": "cosine", "linkage": "centroid"}, "#/linkage"),
    ],
)
def test_options_that_conflict_are_refused(direct, options, pointer):
    assert pointers(
        direct.refusal("/cluster", data=SIX + 1, **options, method="agglomerative")
    ) == [pointer]


def test_all_noise_is_an_answer_with_advice(direct):
    result = direct.cluster(data=SIX, method="dbscan", eps=0.01, include=["profiles"])
    assert (result["labels"], result["n_clusters"], result["n_noise"]) == ([-1] * 6, 0, 6)
    assert "all_noise" in warning_codes(result)


@pytest.mark.parametrize(
    ("method", "name"), [("dbscan", "min_samples"), ("hdbscan", "min_cluster_size")]
)
def test_a_count_above_the_rows_is_refused(direct, method, name):
    refusal = direct.refusal("/cluster", data=SIX, method=method, **{name: 7})
    assert pointers(refusal) == [f"#/{name}"]


def test_dbscans_threads_leave_no_warning_in_the_log(covey):
    request_id = {"X-Request-ID": "dbscan-threads"}
    for _ in range(30):
        covey.post("/cluster", request_id, dataset="iris", method="dbscan").raise_for_status()
    assert covey.levels_logged("dbscan-threads") == {"info"}


def test_only_a_mixture_has_probabilities(direct):
    refusal = direct.refusal("/cluster", data=SIX, n_clusters=2, include=["probabilities"])
    assert pointers(refusal) == ["#/include"]


@pytest.mark.parametrize(
    ("options", "refines"),
    [({}, True), ({"init": SIX[:2]}, False), ({"restarts": "average"}, False)],
)
def test_refining_is_the_default_unless_the_caller_steers(direct, options, refines):
    assert direct.cluster(data=SIX, n_clusters=2, **options)["parameters"]["refine"] is refines


def test_given_centers_are_in_the_callers_units(direct):
    rows = SIX * [1, 1000] + 5000
    result = direct.cluster(
        data=rows, n_clusters=2, init=rows[[0, 3]], scale="standard", max_iter=1
    )
    np.testing.assert_allclose(result["centroids"], [rows[:3].mean(axis=0), rows[3:].mean(axis=0)])


def test_stopping_early_is_reported(direct):
    result = direct.cluster(dataset="digits", n_clusters=10, max_iter=1)
    assert (result["n_iter"], result["converged"]) == (1, False)
    assert "not_converged" in warning_codes(result)


@pytest.mark.parametrize(
    ("options", "pointer"),
    [
        ({"init": [[0, 0]]}, "#/init"),
        ({"init": []}, "#/init"),
        ({"init": [[0, 0], [1]]}, "#/init/1"),
        ({"init": [[0, 0], [1, "1"]]}, "#/init/1/1"),
        ({"init": [[0, 0], [1e300, 0]]}, "#/init/1"),
        ({"init": [[0, 0], [1, 1]], "n_init": 5}, "#/n_init"),
        ({"init": [[1, 0], [0, 0]], "metric": "cosine"}, "#/init/1"),
        ({"init": "best"}, "#/init"),
    ],
)
def test_unusable_starts_are_refused(direct, options, pointer):
    assert pointers(direct.refusal("/cluster", data=SIX + 1, n_clusters=2, **options)) == [pointer]


@pytest.mark.parametrize(
    "options", [{"gamma": 1}, {"n_neighbors": 6}, {"n_neighbors": 3, "affinity": "rbf"}]
)
def test_a_value_that_cannot_be_used_is_refused(direct, options):
    refusal = direct.refusal("/cluster", data=SIX, n_clusters=2, **options, method="spectral")
    assert pointers(refusal) == [f"#/{next(iter(options))}"]


def test_too_few_rows_for_the_scale_are_refused(direct):
    assert pointers(direct.refusal("/cluster", data=SIX, method="valleys")) == ["#/data"]
    refusal = direct.refusal("/cluster", dataset="iris", method="valleys", n_neighbors=26)
    assert pointers(refusal) == ["#/n_neighbors"]


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@given(rows=awkward_tables(), k=st.integers(1, 8))
def test_the_parts_of_a_result_agree(direct, method, rows, k):
    body = request(method, min(k, n_distinct(rows)))
    result = direct.cluster(data=rows, **body)
    labels = result["labels"]
    clustered = [label for label in labels if label != -1]
    assert clustered == in_order_of_appearance(clustered)
    assert result["sizes"] == np.bincount(clustered).tolist()
    assert result.get("n_noise", 0) == labels.count(-1)
    assert (
        result["n_clusters"] == len(result["centroids"]) == body.get("n_clusters", max(labels) + 1)
    )
    assert n_distinct(np.column_stack([rows, labels])) == n_distinct(rows)
    assert result["scores"] == direct.evaluate(data=rows, labels=labels)["scores"]
    assert direct.cluster(data=rows, **body) == result


@pytest.mark.parametrize("method", ["gaussian_mixture", "hdbscan"])
def test_a_method_that_needs_two_rows_refuses_one(direct, method):
    assert pointers(direct.refusal("/cluster", data=[[3, 4]], **request(method, 1))) == ["#/data"]


@pytest.mark.parametrize("method", sorted({*METHODS} - {"gaussian_mixture", "hdbscan"}))
def test_one_row_is_one_cluster(direct, method):
    result = direct.cluster(data=[[3, 4]], **request(method, 1))
    assert (result["labels"], result["centroids"]) == ([0], [[3, 4]])


@pytest.mark.parametrize("method", METHODS)
def test_the_reported_parameters_repeat_the_result(direct, method):
    result = direct.cluster(dataset="iris", **request(method, 3))
    assert direct.cluster(dataset="iris", **result["parameters"])["labels"] == result["labels"]


def test_scores_can_be_skipped(direct):
    assert direct.cluster(dataset="iris", n_clusters=3, scores=False)["scores"] is None


def test_multiples_of_a_row_are_one_direction(direct):
    rows = np.array([0.1, 0.7, 0.3]) * np.linspace(1, 7, 40)[:, None]
    refusal = direct.refusal("/cluster", data=rows, metric="cosine", n_clusters=2)
    assert "1 distinct direction" in refusal["detail"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["moons", "tilted clouds", "wine"])
def test_each_candidate_is_a_request_and_the_first_gives_the_labels(direct, name):
    rows = scale(load_wine().data) if name == "wine" else shapes()[name][0]
    result = direct.cluster(data=rows, method="auto")
    candidates = result["candidates"]
    again = [direct.cluster(data=rows, method=c["method"], **c["parameters"]) for c in candidates]
    assert again[0]["labels"] == result["labels"]
    assert [found["n_clusters"] for found in again] == [c["n_clusters"] for c in candidates]
    assert {c["method"] for c in candidates} == {"ensemble"}
    assert len(candidates) == (5 if name == "wine" else 1)
    assert candidates == sorted(candidates, key=lambda candidate: -candidate["score"])


@pytest.mark.slow
def test_stability_is_the_chosen_method_s(direct):
    result = direct.cluster(data=shapes()["moons"][0], method="auto", include=["stability"])
    assert min(result["stability"]) > 0.8


def test_more_clusters_than_rows_are_refused(direct):
    refusal = direct.refusal("/cluster", data=SIX, method="auto", n_clusters=7)
    assert pointers(refusal) == ["#/n_clusters"]


@pytest.mark.parametrize("seed", range(4))
def test_a_flag_among_amounts_makes_no_clusters_and_a_split_by_it_is_a_warning(direct, seed):
    rng = np.random.default_rng(seed)
    flag = rng.integers(2, size=300)
    body = {"data": np.column_stack([rng.standard_normal((300, 3)), flag]), "scale": "standard"}
    for result in direct.cluster(method="auto", **body), direct.select_k(**body):
        assert (result["structure"], set(result["labels"])) == ("none", {0})
    for result in direct.cluster(method="auto", k_min=2, **body), direct.select_k(k_min=2, **body):
        assert result["labels"] == (flag ^ flag[0]).tolist()
        assert 'few values of "x3", so' in warning(result, "split_by_code")


@settings(max_examples=20)
@given(rows=awkward_tables(max_rows=120), k=st.none() | st.integers(1, 12))
def test_awkward_rows_get_as_many_clusters_as_asked(direct, rows, k):
    k = k and min(k, n_distinct(rows))
    result = direct.cluster(data=rows, method="auto", n_clusters=k)
    assert len(set(result["labels"])) == result["n_clusters"] == (k or result["n_clusters"])
    assert result["candidates"][0]["n_clusters"] == result["n_clusters"]


@pytest.mark.parametrize(
    "body",
    [
        {
            "method": "affinity_propagation",
            "affinity": "precomputed",
            "data": -squareform(pdist(SIX)),
        },
        {
            "method": "spectral",
            "affinity": "precomputed",
            "n_clusters": 2,
            "data": np.exp(-squareform(pdist(SIX))),
        },
        {
            "method": "agglomerative",
            "metric": "precomputed",
            "linkage": "single",
            "n_clusters": 2,
            "data": squareform(pdist(SIX)),
        },
    ],
    ids=lambda body: body["method"],
)
def test_a_matrix_gives_labels_and_no_centroids(direct, body):
    result = direct.cluster(**body)
    assert (result["labels"], result["centroids"]) == (TWO_TRIOS, None)


def test_each_method_reports_its_own_fields(direct):
    exemplars = direct.cluster(
        data=[[None, 0], *SIX.tolist()], missing="drop", method="affinity_propagation"
    )
    assert exemplars["exemplars"] == [1, 4]
    mixture = direct.cluster(
        data=SIX, method="gaussian_mixture", n_clusters=2, include=["probabilities"]
    )
    assert np.round(mixture["probabilities"]).tolist() == np.eye(2)[TWO_TRIOS].tolist()
    assert "bic" in mixture
    assert "inertia" not in mixture
    noisy = direct.cluster(data=[*SIX.tolist(), [50, -50]], method="dbscan")
    assert (noisy["n_noise"], warning_codes(noisy)) == (1, ["noise_left_out"])


def test_a_job_with_a_pca_step_is_checked_without_it_and_answers_as_sync_does(covey):
    body = {"data": blobs(0, 60, 9, 3)[0], "pca": 0.8, "n_clusters": 3}
    job_id = covey.submit("/cluster", **body)
    assert covey.http.get(f"/jobs/{job_id}/result?wait=30").json() == covey.cluster(**body)
    for field, value in ("pca", 10), ("n_clusters", 61):
        assert pointers(covey.refusal("/cluster?mode=async", **body | {field: value})) == [
            f"#/{field}"
        ]
    too_many = {
        "data": [[i, i] for i in range(200_000)],
        "pca": 1,
        "method": "affinity_propagation",
    }
    assert covey.refusal("/cluster?mode=async", **too_many)["code"] == "too_large"


def test_hdbscan_gives_strengths_and_says_how_it_searched(covey):
    body = {"data": np.vstack([SIX, [900, 900]]), "method": "hdbscan", "include": ["strengths"]}
    result = covey.cluster(**body)
    assert (max(result["strengths"]), result["strengths"][-1]) == (1, 0)
    assert result["parameters"]["neighbors"] == "exact"
    assert "strength" in covey.post("/cluster/export", **body).text.splitlines()[0]
    assert pointers(covey.refusal("/cluster", **body | {"method": "leiden"})) == ["#/include"]


def test_dbscan_takes_a_radius_that_holds_every_row(direct, rng):
    result = direct.cluster(data=rng.random((100_000, 2)), method="dbscan", eps=2, scores=False)
    assert result["sizes"] == [100_000]


def test_leiden_takes_a_graph(direct):
    edges = np.kron(np.eye(2), 1 - np.eye(3))
    result = direct.cluster(data=edges, method="leiden", affinity="precomputed", scores=False)
    assert (result["labels"], result["modularity"]) == ([0, 0, 0, 1, 1, 1], 0.5)
