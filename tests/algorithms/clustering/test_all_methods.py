"""What holds for every clustering method."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.harness import pointers
from tests.support.samples import awkward_tables, in_order_of_appearance, n_distinct, tables

SIZED = ["kmeans", "minibatch_kmeans", "spectral", "agglomerative", "gaussian_mixture"]
METHODS = [*SIZED, "affinity_propagation", "dbscan", "hdbscan", "auto"]


def request(method, k):
    return {"method": method} | ({"n_clusters": k} if method in SIZED else {})


@pytest.mark.parametrize("method", METHODS)
@given(
    rows=tables(),
    k=st.integers(2, 6),
    shift=st.floats(-1e5, 1e5),
    power=st.floats(-20, 20),
)
def test_a_shift_or_a_change_of_unit_changes_no_label(covey, method, rows, k, shift, power):
    labels = covey.cluster(data=rows, **request(method, k))["labels"]
    offsets = shift * np.arange(1, rows.shape[1] + 1)
    assert covey.cluster(data=rows + offsets, **request(method, k))["labels"] == labels
    assert covey.cluster(data=rows * 10**power, **request(method, k))["labels"] == labels


@pytest.mark.parametrize("method", METHODS)
@given(rows=awkward_tables(), k=st.integers(1, 8))
def test_the_parts_of_a_result_agree(covey, method, rows, k):
    body = request(method, min(k, n_distinct(rows)))
    result = covey.cluster(data=rows, **body)
    labels = result["labels"]
    clustered = [label for label in labels if label != -1]
    assert clustered == in_order_of_appearance(clustered)
    assert result["sizes"] == np.bincount(clustered).tolist()
    assert result.get("n_noise", 0) == labels.count(-1)
    assert (
        result["n_clusters"] == len(result["centroids"]) == body.get("n_clusters", max(labels) + 1)
    )
    assert n_distinct(np.column_stack([rows, labels])) == n_distinct(rows)
    assert result["scores"] == covey.evaluate(data=rows, labels=labels)["scores"]
    assert covey.cluster(data=rows, **body) == result


@pytest.mark.parametrize("method", ["affinity_propagation", "spectral", "agglomerative", "dbscan"])
@pytest.mark.parametrize("scale", ["none", "standard"])
@given(rows=tables())
def test_centroids_are_the_means_in_the_callers_units(covey, method, scale, rows):
    result = covey.cluster(data=rows, scale=scale, **request(method, 3))
    means = [rows[np.equal(result["labels"], c)].mean(axis=0) for c in result["cluster_ids"]]
    np.testing.assert_allclose(result["centroids"], means, atol=1e-9)


@pytest.mark.parametrize("method", ["gaussian_mixture", "hdbscan"])
def test_a_method_that_needs_two_rows_refuses_one(covey, method):
    assert pointers(covey.refusal("/cluster", data=[[3, 4]], **request(method, 1))) == ["#/data"]


@pytest.mark.parametrize("method", sorted({*METHODS} - {"gaussian_mixture", "hdbscan"}))
def test_one_row_is_one_cluster(covey, method):
    result = covey.cluster(data=[[3, 4]], **request(method, 1))
    assert (result["labels"], result["centroids"]) == ([0], [[3, 4]])


@pytest.mark.parametrize("method", METHODS)
def test_the_reported_parameters_repeat_the_result(covey, method):
    result = covey.cluster(dataset="iris", **request(method, 3))
    assert covey.cluster(dataset="iris", **result["parameters"])["labels"] == result["labels"]


def test_scores_can_be_skipped(covey):
    assert covey.cluster(dataset="iris", n_clusters=3, scores=False)["scores"] is None


@pytest.mark.parametrize("method", ["kmeans", "agglomerative"])
def test_small_groups_stay_apart_beside_a_far_off_majority(covey, method):
    rows = [[1e18]] * 5 + [[0], [1], [10], [11]]
    assert covey.cluster(data=rows, **request(method, 3))["labels"] == [0] * 5 + [1, 1, 2, 2]


def test_multiples_of_a_row_are_one_direction(covey):
    rows = np.array([0.1, 0.7, 0.3]) * np.linspace(1, 7, 40)[:, None]
    refusal = covey.refusal("/cluster", data=rows, metric="cosine", n_clusters=2)
    assert "1 distinct direction" in refusal["detail"]
