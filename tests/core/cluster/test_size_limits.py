import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from app.core.cluster.kmeans import KMeans
from app.core.errors import ParameterError
from tests.support.core import features, fit, labels_of, scipys, sizes
from tests.support.samples import awkward_tables, blobs, n_distinct

ROWS = blobs(0, 120, 2, 3, spread=3)[0]


@given(rows=awkward_tables(max_rows=150), k=st.integers(2, 6), slack=st.integers(0, 3))
def test_every_cluster_is_within_the_limits(rows, k, slack):
    k = min(k, n_distinct(rows))
    least, most = max(len(rows) // k - slack, 1), -(-len(rows) // k) + slack
    found = sizes(fit(KMeans(k, min_size=least, max_size=most), rows))
    assert len(found) == k
    assert least <= min(found) <= max(found) <= most


def test_equal_clusters_are_the_cheapest_assignment_to_their_means():
    found = fit(KMeans(4, max_size=30), ROWS)
    centers = found.centroids(features(ROWS))
    np.testing.assert_allclose(centers, [ROWS[found.labels == c].mean(axis=0) for c in range(4)])
    costs = np.repeat(scipys(ROWS, centers, "sqeuclidean"), 30, axis=1)
    assert found.inertia == pytest.approx(costs[linear_sum_assignment(costs)].sum(), rel=1e-4)


def test_limits_that_are_met_anyway_change_nothing():
    assert labels_of(KMeans(3, min_size=2, max_size=119), ROWS) == labels_of(KMeans(3), ROWS)


def test_identical_rows_are_parted_but_not_by_the_model():
    rows = np.array([[0.0]] * 8 + [[1.0], [2.0]])
    found = fit(KMeans(2, max_size=5), rows)
    assert sizes(found) == [5, 5]
    assert len(set(found.predictor().predict(rows[:8]).clusters.tolist())) == 1


@pytest.mark.parametrize("seed", range(4))
def test_with_weights_the_limits_are_in_weight(seed):
    weights = np.random.default_rng(seed).lognormal(size=120)
    weights = weights if seed % 2 else weights.round()
    least, most = weights.sum() / 4 * 0.97, weights.sum() / 4 * 1.03
    points = features(ROWS, sample_weight=weights).points()
    totals = np.bincount(KMeans(4, min_size=least, max_size=most).fit(points).labels, weights)
    assert least <= totals.min() <= totals.max() <= most


@pytest.mark.parametrize(
    ("limits", "weights", "words"),
    [
        ({"min_size": 41}, None, "3 clusters of at least 41 need 123, but the data has 120 rows"),
        ({"max_size": 39.9}, None, "3 clusters of at most 39 hold 117, but the data has 120 rows"),
        ({"min_size": 9, "max_size": 8}, None, "above `max_size` of 8"),
        ({"max_size": 90}, [100] + [1] * 119, "One row alone weighs 100"),
        ({"max_size": 14}, [10] * 4 + [0] * 116, "Found no way to share whole rows"),
    ],
)
def test_limits_that_cannot_be_met_are_refused_with_the_arithmetic(limits, weights, words):
    points = features(ROWS, sample_weight=weights and np.array(weights, float)).points()
    with pytest.raises(ParameterError, match=words):
        KMeans(3, **limits).fit(points)
