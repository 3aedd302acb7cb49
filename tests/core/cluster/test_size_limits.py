import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from app.core.cluster.kmeans import KMeans
from app.core.cluster.transport import cheapest_flows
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


@pytest.mark.parametrize(("n", "far"), [(600, 99_999), (600, 1e12), (12_000, 1e7)])
def test_a_far_row_leaves_the_others_as_they_would_be_without_it(n, far):
    rows = blobs(0, n, 2, 3)[0]
    without = fit(KMeans(4, max_size=0.3 * n), rows)
    found = fit(KMeans(5, max_size=0.3 * n), np.vstack([rows, [far, 0]]))
    assert sizes(found)[-1] == 1
    assert found.inertia == pytest.approx(without.inertia, rel=0.02)


@pytest.mark.parametrize("far", [1, 1e4, 1e12])
@pytest.mark.parametrize(("least", "most"), [(1, 14), (1, 10), (7, 40), (9, 11)])
def test_the_flow_is_the_cheapest_whether_or_not_rows_must_go_far(rng, far, least, most):
    near = rng.integers(0, 100, (40, 4)).astype(float)
    costs = near + np.array([0, 0, 0, far])
    labels = cheapest_flows(costs, np.ones(40, np.int64), least, most, 1e-3).argmax(axis=1)
    # A seat for each row that a cluster can take, of which the first `least` must be taken.
    seats = np.repeat(near + np.array([0, 0, 0, min(far, 1e4)]), most, axis=1)
    seats -= 1e6 * np.tile(np.arange(most) < least, 4)
    best = linear_sum_assignment(seats)[1] // most
    assert costs[np.arange(40), labels].sum() == costs[np.arange(40), best].sum()


def test_a_far_row_does_not_upset_the_sharing_of_weights(rng):
    weights = rng.lognormal(size=120)
    limits = {"max_size": weights.sum() / 4 * 1.02}
    without = KMeans(4, **limits).fit(features(ROWS, sample_weight=weights).points())
    rows, weights = np.vstack([ROWS, [1e8, 0]]), np.append(weights, limits["max_size"])
    found = KMeans(5, **limits).fit(features(rows, sample_weight=weights).points())
    assert found.inertia == pytest.approx(without.inertia, rel=0.05)


def test_the_model_gives_rows_that_the_limits_moved_their_own_labels():
    found = fit(KMeans(4, max_size=30), ROWS)
    assert found.predictor().predict(ROWS).clusters.tolist() == found.labels.tolist()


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
