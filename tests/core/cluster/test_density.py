"""DBSCAN and HDBSCAN."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from app.core.cluster.dbscan import Dbscan
from app.core.cluster.hdbscan import Hdbscan
from tests.support.core import fit, labels_of
from tests.support.harness import SIX, TWO_TRIOS
from tests.support.samples import blobs, tables

metrics = st.sampled_from(["euclidean", "manhattan", "cosine"])


def assert_same_clusters(ours, theirs):
    assert np.equal(ours, -1).tolist() == (theirs == -1).tolist()
    assert adjusted_rand_score(ours, theirs) == 1


@given(rows=tables(min_columns=2), metric=metrics, share=st.floats(0.02, 0.3), n=st.integers(1, 6))
def test_dbscan_is_scikit_learns(rows, metric, share, n):
    distances = pdist(rows, metric.replace("manhattan", "cityblock"))
    options = {"eps": 1.0001 * np.quantile(distances, share), "min_samples": n}
    ours = fit(Dbscan(**options), rows, metric)
    assert_same_clusters(ours.labels.tolist(), DBSCAN(metric=metric, **options).fit_predict(rows))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "precomputed"])
def test_hdbscan_is_scikit_learns(metric):
    rows = np.vstack([blobs(0, 200, 3, 4)[0], np.random.default_rng(0).uniform(-30, 30, (20, 3))])
    data = squareform(pdist(rows)) if metric == "precomputed" else rows
    options = {"min_cluster_size": 10, "min_samples": 4}
    ours = fit(Hdbscan(**options), data, metric)
    assert_same_clusters(
        ours.labels.tolist(), HDBSCAN(metric=metric, copy=True, **options).fit_predict(data)
    )


@pytest.mark.parametrize("method", [Dbscan(), Hdbscan()], ids=["dbscan", "hdbscan"])
@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_the_defaults_find_two_moons_and_the_noise_in_any_unit(method, unit):
    rows, moon = make_moons(600, noise=0.04, random_state=0)
    result = fit(method, np.vstack([rows, [[9, 9], [-9, 9]]]) * unit)
    assert result.labels.tolist()[-2:] == [-1, -1]
    assert adjusted_rand_score(moon, result.labels.tolist()[:-2]) > 0.95
    assert result.n_noise >= 2


@pytest.mark.parametrize("method", [Dbscan(), Hdbscan()], ids=["dbscan", "hdbscan"])
def test_the_defaults_adapt_to_a_few_rows(method):
    assert labels_of(method, SIX) == TWO_TRIOS


@pytest.mark.parametrize("n_columns", [2, 30])
def test_in_a_tree_of_many_rows_both_are_still_scikit_learns(n_columns):
    rows = blobs(1, 2_500, n_columns, 8)[0]
    ours, theirs = fit(Hdbscan(20, 7), rows), HDBSCAN(20, 7, copy=True).fit(rows)
    assert_same_clusters(ours.labels.tolist(), theirs.labels_)
    assert ours.memberships == pytest.approx(theirs.probabilities_)
    for eps in np.quantile(pdist(rows[:500]), [0.002, 0.02, 0.5]) * 1.0001:
        assert_same_clusters(
            labels_of(Dbscan(eps, 8), rows), DBSCAN(eps, min_samples=8).fit_predict(rows)
        )
