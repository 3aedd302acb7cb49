"""Inputs that break other tools. Those about stopping work are in compute/ and jobs/."""

import numpy as np
import pytest

from tests.support.harness import SIX, TWO_TRIOS, pointers, problem, warning, warning_codes
from tests.support.samples import IN_TWO, SIZED_METHODS, each_of


def test_affinity_propagation_labels_every_row_without_converging(direct):
    result = direct.cluster(data=SIX, method="affinity_propagation", max_iter=2)
    assert min(result["labels"]) == 0
    assert result["converged"] is False
    assert "not_converged" in warning_codes(result)


@each_of(SIZED_METHODS)
def test_more_clusters_than_distinct_rows_are_refused(direct, method):
    refusal = direct.refusal("/cluster", data=[[1], [1], [2], [2], [3]], n_clusters=4, **method)
    assert "3 distinct rows" in refusal["detail"]
    assert pointers(refusal) == ["#/n_clusters"]


@each_of(IN_TWO)
@pytest.mark.parametrize("factor", [100, 0.001, 1e-30, 1e30, 1e-95, 1e95])
def test_units_do_not_matter(direct, method, factor):
    result = direct.cluster(data=SIX * factor, **method)
    assert result["labels"] == TWO_TRIOS
    assert result["scores"]["silhouette"] == pytest.approx(0.9107, abs=1e-4)
    assert result["centroids"][1] == pytest.approx([28 / 3 * factor] * 2, rel=0.02, abs=0)


@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_values_whose_squares_do_not_fit_are_refused(direct, factor):
    assert "limit" in direct.refusal("/cluster", data=SIX * factor, n_clusters=2)["detail"]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/cluster", {"n_clusters": 2}),
        ("/cluster", {"method": "agglomerative", "linkage": "average", "n_clusters": 2}),
        ("/evaluate", {"labels": [0, 0, 1]}),
        ("/reduce", {"method": "tsne"}),
        ("/select-k", {}),
    ],
)
def test_a_zero_row_has_no_cosine(direct, path, body):
    refusal = direct.refusal(path, data=[[1, 0], [0, 0], [0, 1]], metric="cosine", **body)
    assert pointers(refusal) == ["#/data/1"]


def test_tsne_adapts_its_perplexity_to_few_rows(direct):
    result = direct.reduce(data=SIX, method="tsne")
    assert np.shape(result["embedding"]) == (6, 2)
    assert 1 <= result["parameters"]["perplexity"] < 6


def test_a_perplexity_too_large_is_refused_before_a_job_is_made(covey):
    before = covey.http.get("/jobs").json()
    refusal = covey.refusal("/reduce", data=SIX, method="tsne", perplexity=30)
    assert pointers(refusal) == ["#/perplexity"]
    assert covey.http.get("/jobs").json() == before


def test_tsne_refuses_rows_that_are_all_the_same(direct):
    assert "same" in direct.refusal("/reduce", data=[[1, 1, 1]] * 50, method="tsne")["detail"]


@pytest.mark.parametrize("scale", ["none", "standard", "minmax", "robust"])
@pytest.mark.parametrize("flat", [[0.1] * 7, [0.3] * 6 + [0.1 + 0.2]], ids=["exact", "rounded"])
def test_a_constant_column_is_not_blown_up(direct, scale, flat):
    rows = np.column_stack([np.arange(7), flat])
    result = direct.reduce(data=rows, columns=["step", "flat"], scale=scale, whiten=True)
    assert [row[1] for row in result["embedding"]] == [0] * 7
    assert result["explained_variance_ratio"] == pytest.approx([1, 0])
    assert '"flat"' in warning(result, "constant_column")


def test_rows_that_are_all_equal_give_no_nan(direct):
    result = direct.reduce(data=[[0.1, 7]] * 5, whiten=True, scale="standard")
    assert result["embedding"] == [[0, 0]] * 5
    assert result["explained_variance_ratio"] == [None, None]
    assert warning_codes(result) == ["constant_column", "no_variance"]
    assert direct.cluster(data=[[0.1, 7]] * 5, n_clusters=1)["centroids"] == [[0.1, 7]]
    assert direct.cluster(data=[[0.1, 7]] * 5, method="affinity_propagation")["sizes"] == [5]
    assert direct.select_k(data=[[0.1, 7]] * 5)["best_k"] == 1


def test_the_silhouette_ignores_a_large_offset(direct):
    scores = direct.evaluate(data=SIX + 1.7e9, labels=TWO_TRIOS)["scores"]
    assert scores["silhouette"] == pytest.approx(0.9107, abs=1e-4)
    assert scores == direct.evaluate(data=SIX, labels=TWO_TRIOS)["scores"]


def test_a_lone_point_has_a_silhouette_of_zero(direct):
    result = direct.evaluate(
        data=[[0], [2], [10]], labels=[0, 0, 1], include=["silhouette_samples"]
    )
    assert result["silhouette_samples"] == pytest.approx([0.8, 0.75, 0])


@pytest.mark.parametrize("labels", [[0] * 6, list(range(6))])
def test_an_undefined_silhouette_is_null_and_the_rest_still_come(direct, labels):
    result = direct.evaluate(data=SIX, labels=labels, labels_true=TWO_TRIOS)
    assert result["scores"]["silhouette"] is None
    assert result["scores"]["adjusted_rand_index"] == 0
    assert "silhouette" in warning(result, "undefined_score")


def test_noise_is_not_scored_as_a_cluster(direct):
    result = direct.evaluate(
        data=[*SIX.tolist(), [50, -50], [-50, 50]], labels=[*TWO_TRIOS, -1, -1]
    )
    assert result["scores"]["silhouette"] == pytest.approx(0.9107, abs=1e-4)
    assert "2 rows" in warning(result, "noise_left_out")


def test_a_sample_does_not_miss_a_small_cluster(direct):
    rows = np.random.default_rng(0).standard_normal((50_003, 1))
    rows[-3:] += 100
    scores = direct.evaluate(data=rows, labels=[0] * 50_000 + [1] * 3, sample_size=100)["scores"]
    assert scores["silhouette"] == pytest.approx(0.989, abs=0.005)
    assert scores["silhouette_rows"] == 100


@pytest.mark.parametrize(
    "method",
    [
        {"method": "affinity_propagation"},
        {"method": "spectral", "affinity": "rbf", "n_clusters": 2},
        {"method": "agglomerative", "linkage": "average", "n_clusters": 2},
    ],
)
def test_quadratic_memory_is_refused_with_a_way_out(covey, method):
    response = covey.post("/cluster", data=[[i] for i in range(200_000)], **method)
    detail = problem(response, 422, "too_large")["detail"]
    assert " GB of memory" in detail
    assert "minibatch_kmeans" in detail


def test_pair_counts_do_not_overflow(direct):
    rows = np.arange(200_000)
    scores = direct.evaluate(labels=rows % 2, labels_true=rows % 4)["scores"]
    assert scores["adjusted_rand_index"] == pytest.approx(0.499996, abs=1e-6)


def test_labels_that_look_alike_stay_apart(direct):
    result = direct.evaluate(labels=[1, "1", 2, "2"], labels_true=[0] * 4, include=["contingency"])
    assert result["contingency"]["labels"] == [1, 2, "1", "2"]


def test_integers_that_are_one_float_stay_apart(direct):
    scores = direct.evaluate(labels=[2**53, 2**53 + 1, 2**70], labels_true=[0, 1, 2])["scores"]
    assert scores["homogeneity"] == 1
    rows = [{"x": 0, "id": 2**53}, {"x": 1, "id": 2**53 + 1}]
    scores = direct.evaluate(data=rows, labels="id", labels_true=[0, 1])["scores"]
    assert scores["homogeneity"] == 1
    rows[0]["id"] = float(2**53)
    assert pointers(direct.refusal("/evaluate", data=rows, labels="id")) == ["#/data/0/id"]


def test_every_label_distinct_needs_no_dense_table(covey):
    rows = np.arange(100_000)
    assert covey.evaluate(labels=rows, labels_true=rows[::-1])["scores"]["v_measure"] == 1
    scores = covey.evaluate(labels=rows, labels_true=rows // 2)["scores"]
    assert scores["adjusted_mutual_info"] == pytest.approx(0, abs=1e-6)
    response = covey.post("/evaluate", labels=rows, labels_true=rows, include=["contingency"])
    problem(response, 422, "too_large")


@pytest.mark.parametrize("cell", ["NaN", "-Infinity", "1e999", "9" * 400, "true", '"2"', "[2]"])
@pytest.mark.parametrize("repeats", [1, 200_000])
def test_what_is_not_a_number_is_pointed_at(covey, cell, repeats):
    rows = ",".join([f"[1,{cell}]"] * repeats)
    response = covey.http.post("/cluster", content=f'{{"n_clusters":1,"data":[[0,0],{rows}]}}')
    assert pointers(problem(response, 422)) == ["#/data/1/1"]


def test_ragged_rows_are_pointed_at(direct):
    refusal = direct.refusal("/cluster", data=[[1, 2], [3, 4], [5]], n_clusters=1)
    assert refusal["errors"] == [
        {"pointer": "#/data/2", "detail": "Row 2 has 1 value, but row 0 has 2."}
    ]
