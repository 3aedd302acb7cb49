"""DBSCAN and HDBSCAN."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from tests.support.harness import SIX, TWO_TRIOS, pointers, warning_codes
from tests.support.samples import blobs, tables

metrics = st.sampled_from(["euclidean", "manhattan", "cosine"])


def assert_same_clusters(ours, theirs):
    assert np.equal(ours, -1).tolist() == (theirs == -1).tolist()
    assert adjusted_rand_score(ours, theirs) == 1


@given(rows=tables(min_columns=2), metric=metrics, share=st.floats(0.02, 0.3), n=st.integers(1, 6))
def test_dbscan_is_scikit_learns(covey, rows, metric, share, n):
    distances = pdist(rows, metric.replace("manhattan", "cityblock"))
    options = {"eps": 1.0001 * np.quantile(distances, share), "min_samples": n, "metric": metric}
    ours = covey.cluster(data=rows, method="dbscan", **options)
    assert_same_clusters(ours["labels"], DBSCAN(**options).fit_predict(rows))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "precomputed"])
def test_hdbscan_is_scikit_learns(covey, metric):
    rows = np.vstack([blobs(0, 200, 3, 4)[0], np.random.default_rng(0).uniform(-30, 30, (20, 3))])
    data = squareform(pdist(rows)) if metric == "precomputed" else rows
    options = {"min_cluster_size": 10, "min_samples": 4, "metric": metric}
    ours = covey.cluster(data=data, method="hdbscan", **options)
    assert_same_clusters(ours["labels"], HDBSCAN(copy=True, **options).fit_predict(data))


@pytest.mark.parametrize("method", ["dbscan", "hdbscan"])
@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_the_defaults_find_two_moons_and_the_noise_in_any_unit(covey, method, unit):
    rows, moon = make_moons(600, noise=0.04, random_state=0)
    result = covey.cluster(data=np.vstack([rows, [[9, 9], [-9, 9]]]) * unit, method=method)
    assert result["labels"][-2:] == [-1, -1]
    assert adjusted_rand_score(moon, result["labels"][:-2]) > 0.95
    assert "noise_left_out" in warning_codes(result)


@pytest.mark.parametrize("method", ["dbscan", "hdbscan"])
def test_the_defaults_adapt_to_a_few_rows(covey, method):
    assert covey.cluster(data=SIX, method=method)["labels"] == TWO_TRIOS


def test_all_noise_is_an_answer_with_advice(covey):
    result = covey.cluster(data=SIX, method="dbscan", eps=0.01, include=["profiles"])
    assert (result["labels"], result["n_clusters"], result["n_noise"]) == ([-1] * 6, 0, 6)
    assert "all_noise" in warning_codes(result)


@pytest.mark.parametrize(
    ("method", "name"), [("dbscan", "min_samples"), ("hdbscan", "min_cluster_size")]
)
def test_a_count_above_the_rows_is_refused(covey, method, name):
    refusal = covey.refusal("/cluster", data=SIX, method=method, **{name: 7})
    assert pointers(refusal) == [f"#/{name}"]


def test_dbscans_threads_leave_no_warning_in_the_log(covey):
    request_id = {"X-Request-ID": "dbscan-threads"}
    for _ in range(30):
        covey.post("/cluster", request_id, dataset="iris", method="dbscan").raise_for_status()
    assert covey.levels_logged("dbscan-threads") == {"info"}
