import itertools

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans, MiniBatchKMeans

from tests.support.harness import SIX, TWO_TRIOS, pointers, warning_codes
from tests.support.samples import (
    awkward_tables,
    blobs,
    in_order_of_appearance,
    n_distinct,
    seeds,
    tables,
)

VARIANTS = [{}, {"init": "random"}, {"restarts": "average"}, {"method": "minibatch_kmeans"}]


def lloyd_by_definition(rows, centers, max_iter):
    """Return the labels, or None if a cluster empties, where libraries go their own ways."""
    for _ in range(max_iter + 1):
        labels = cdist(rows, centers).argmin(axis=1)
        if len(set(labels)) < len(centers):
            return None
        centers = [rows[labels == c].mean(axis=0) for c in range(len(centers))]
    return labels


@given(
    rows=tables(max_rows=2_000, max_columns=60),
    k=st.integers(1, 12),
    max_iter=st.sampled_from([1, 3, 300]),
    tol=st.sampled_from([0, 1e-4, 1e-2]),
)
def test_given_starts_end_where_scikit_learn_does(covey, rows, k, max_iter, tol):
    assume(lloyd_by_definition(rows, rows[:k], min(max_iter, 30)) is not None)
    options = {"init": rows[:k], "max_iter": max_iter, "tol": tol}
    theirs = KMeans(k, n_init=1, **options).fit(rows)
    ours = covey.cluster(data=rows, n_clusters=k, scores=False, **options)
    assert ours["labels"] == in_order_of_appearance(theirs.labels_)
    assert ours["inertia"] == pytest.approx(theirs.inertia_, rel=1e-9, abs=1e-12)
    assert ours["n_iter"] == theirs.n_iter_


@pytest.mark.parametrize("variant", VARIANTS)
@given(rows=awkward_tables(), k=st.integers(1, 20))
def test_each_row_has_its_nearest_centroid(covey, variant, rows, k):
    result = covey.cluster(data=rows, n_clusters=min(k, n_distinct(rows)), **variant)
    distances = cdist(rows, result["centroids"])
    own = distances[np.arange(len(rows)), result["labels"]]
    rounding = 1e-14 * np.abs(rows).max()
    assert (own <= distances.min(axis=1) + rounding).all()
    assert np.sqrt(result["inertia"]) == pytest.approx(np.linalg.norm(own), abs=20 * rounding)


@pytest.mark.parametrize("variant", VARIANTS)
@given(rows=tables(min_columns=2), k=st.integers(2, 6), seed=seeds)
def test_cosine_goes_by_direction_alone(covey, variant, rows, k, seed):
    result = covey.cluster(data=rows, n_clusters=k, metric="cosine", **variant)
    distances = cdist(rows, result["centroids"], "cosine")
    assert result["labels"] == distances.argmin(axis=1).tolist()
    assert result["inertia"] == pytest.approx(2 * distances.min(axis=1).sum(), abs=1e-9)
    stretched = rows * np.random.default_rng(seed).uniform(0.01, 100, (len(rows), 1))
    again = covey.cluster(data=stretched, n_clusters=k, metric="cosine", **variant)
    assert again["labels"] == result["labels"]


def test_ten_starts_are_as_good_as_scikit_learns(covey):
    ratios = []
    for seed in range(10):
        rows, _ = blobs(seed, 600, 2, 15)
        ours = covey.cluster(data=rows, n_clusters=15, refine=False)
        assert ours["parameters"]["n_init"] == 10
        ratios.append(ours["inertia"] / KMeans(15, n_init=10, random_state=0).fit(rows).inertia_)
    assert np.mean(ratios) < 1.01


@given(rows=tables(min_rows=4, max_rows=8, max_columns=3), k=st.integers(2, 3))
def test_a_few_rows_reach_the_exact_optimum(covey, rows, k):
    def inertia(labels):
        groups = [rows[np.equal(labels, c)] for c in set(labels)]
        return sum(group.var(axis=0).sum() * len(group) for group in groups)

    least = min(inertia((0, *rest)) for rest in itertools.product(range(k), repeat=len(rows) - 1))
    result = covey.cluster(data=rows, n_clusters=k, n_init=1, init="random")
    assert result["inertia"] == pytest.approx(least)


@pytest.mark.parametrize("seed", range(5))
def test_refining_finds_every_one_of_many_groups_from_a_poor_start(covey, seed):
    centers = np.array(list(itertools.product(range(7), range(7)))) * 10
    groups = np.arange(980) % 49
    rows = centers[groups] + np.random.default_rng(seed).standard_normal((980, 2))
    body = {"data": rows, "n_clusters": 49, "init": "random", "n_init": 1, "scores": False}
    assert covey.cluster(**body)["labels"] == groups.tolist()
    assert covey.cluster(**body, refine=False)["labels"] != groups.tolist()


@pytest.mark.parametrize(
    ("options", "refines"),
    [({}, True), ({"init": SIX[:2]}, False), ({"restarts": "average"}, False)],
)
def test_refining_is_the_default_unless_the_caller_steers(covey, options, refines):
    assert covey.cluster(data=SIX, n_clusters=2, **options)["parameters"]["refine"] is refines


def test_mini_batches_are_as_good_as_scikit_learns(covey):
    ratios = []
    for seed in range(10):
        rows, _ = blobs(seed, 5_000, 4, 12)
        ours = covey.cluster(data=rows, method="minibatch_kmeans", n_clusters=12, scores=False)
        theirs = MiniBatchKMeans(12, n_init=3, random_state=0).fit(rows)
        ratios.append(ours["inertia"] / theirs.inertia_)
    assert np.mean(ratios) < 1.02


def test_averaging_matches_the_centers_of_the_starts_first(covey):
    rows, groups = blobs(1, 200, 6, 4, spread=0.1)
    result = covey.cluster(data=rows, n_clusters=4, restarts="average", n_init=20)
    labels = np.array(in_order_of_appearance(groups))
    means = [rows[labels == c].mean(axis=0) for c in range(4)]
    np.testing.assert_allclose(result["centroids"], means, atol=1e-9)


def test_averaging_differs_from_the_best_when_the_starts_disagree(covey):
    body = {"data": np.random.default_rng(0).random((300, 2)), "n_clusters": 7}
    assert covey.cluster(**body, restarts="average")["inertia"] > covey.cluster(**body)["inertia"]


def test_given_centers_are_in_the_callers_units(covey):
    rows = SIX * [1, 1000] + 5000
    result = covey.cluster(data=rows, n_clusters=2, init=rows[[0, 3]], scale="standard", max_iter=1)
    np.testing.assert_allclose(result["centroids"], [rows[:3].mean(axis=0), rows[3:].mean(axis=0)])


def test_centers_that_win_no_row_are_moved(covey):
    assert covey.cluster(data=SIX, n_clusters=2, init=[[99, 99]] * 2)["labels"] == TWO_TRIOS


def test_stopping_early_is_reported(covey):
    result = covey.cluster(dataset="digits", n_clusters=10, max_iter=1)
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
def test_unusable_starts_are_refused(covey, options, pointer):
    assert pointers(covey.refusal("/cluster", data=SIX + 1, n_clusters=2, **options)) == [pointer]


def test_many_rows_are_refined_out_of_a_bad_start(covey):
    groups = np.arange(45_000) % 3
    rows = 20.0 * groups[:, None] + np.random.default_rng(0).standard_normal((45_000, 1))
    body = {"data": rows, "n_clusters": 3, "init": [[-1], [1], [30]], "scores": False}
    assert covey.cluster(**body)["labels"] != groups.tolist()
    assert covey.cluster(refine=True, **body)["labels"] == groups.tolist()
