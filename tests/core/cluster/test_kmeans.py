import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import cluster

from app.core.cluster.kmeans import KMeans
from app.core.cluster.minibatch_kmeans import MiniBatchKMeans
from tests.support.core import centroids, fit, labels_of
from tests.support.harness import SIX, TWO_TRIOS
from tests.support.samples import (
    awkward_tables,
    blobs,
    in_order_of_appearance,
    n_distinct,
    seeds,
    tables,
)

VARIANTS = [KMeans(1), KMeans(1, init="random"), KMeans(1, restarts="average"), MiniBatchKMeans(1)]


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
def test_given_starts_end_where_scikit_learn_does(rows, k, max_iter, tol):
    assume(lloyd_by_definition(rows, rows[:k], min(max_iter, 30)) is not None)
    options = {"init": rows[:k], "max_iter": max_iter, "tol": tol}
    theirs = cluster.KMeans(k, n_init=1, **options).fit(rows)
    ours = fit(KMeans(k, **options), rows)
    assert ours.labels.tolist() == in_order_of_appearance(theirs.labels_)
    assert ours.inertia == pytest.approx(theirs.inertia_, rel=1e-9, abs=1e-12)
    assert ours.n_iter == theirs.n_iter_


@pytest.mark.parametrize("variant", VARIANTS)
@given(rows=awkward_tables(), k=st.integers(1, 20))
def test_each_row_has_its_nearest_centroid(variant, rows, k):
    result = fit(replace(variant, n_clusters=min(k, n_distinct(rows))), rows)
    distances = cdist(rows, centroids(result, rows))
    own = distances[np.arange(len(rows)), result.labels.tolist()]
    rounding = 1e-14 * np.abs(rows).max()
    assert (own <= distances.min(axis=1) + rounding).all()
    assert np.sqrt(result.inertia) == pytest.approx(np.linalg.norm(own), abs=20 * rounding)


@pytest.mark.parametrize("variant", VARIANTS)
@given(rows=tables(min_columns=2), k=st.integers(2, 6), seed=seeds)
def test_cosine_goes_by_direction_alone(variant, rows, k, seed):
    result = fit(replace(variant, n_clusters=k), rows, "cosine")
    distances = cdist(rows, centroids(result, rows), "cosine")
    assert result.labels.tolist() == distances.argmin(axis=1).tolist()
    assert result.inertia == pytest.approx(2 * distances.min(axis=1).sum(), abs=1e-9)
    stretched = rows * np.random.default_rng(seed).uniform(0.01, 100, (len(rows), 1))
    again = fit(replace(variant, n_clusters=k), stretched, "cosine")
    assert again.labels.tolist() == result.labels.tolist()


def test_ten_starts_are_as_good_as_scikit_learns():
    ratios = []
    for seed in range(10):
        rows, _ = blobs(seed, 600, 2, 15)
        ours = fit(KMeans(15, refine=False), rows)
        assert ours.method.n_init == 10
        ratios.append(
            ours.inertia / cluster.KMeans(15, n_init=10, random_state=0).fit(rows).inertia_
        )
    assert np.mean(ratios) < 1.01


@given(rows=tables(min_rows=4, max_rows=8, max_columns=3), k=st.integers(2, 3))
def test_a_few_rows_reach_the_exact_optimum(rows, k):
    def inertia(labels):
        groups = [rows[np.equal(labels, c)] for c in set(labels)]
        return sum(group.var(axis=0).sum() * len(group) for group in groups)

    least = min(inertia((0, *rest)) for rest in itertools.product(range(k), repeat=len(rows) - 1))
    result = fit(KMeans(k, "random", n_init=1), rows)
    assert result.inertia == pytest.approx(least)


@pytest.mark.parametrize("seed", range(5))
def test_refining_finds_every_one_of_many_groups_from_a_poor_start(seed):
    centers = np.array(list(itertools.product(range(7), range(7)))) * 10
    groups = np.arange(980) % 49
    rows = centers[groups] + np.random.default_rng(seed).standard_normal((980, 2))
    method = KMeans(49, "random", n_init=1)
    assert labels_of(method, rows) == groups.tolist()
    assert labels_of(replace(method, refine=False), rows) != groups.tolist()


def test_mini_batches_are_as_good_as_scikit_learns():
    ratios = []
    for seed in range(10):
        rows, _ = blobs(seed, 5_000, 4, 12)
        ours = fit(MiniBatchKMeans(12), rows)
        theirs = cluster.MiniBatchKMeans(12, n_init=3, random_state=0).fit(rows)
        ratios.append(ours.inertia / theirs.inertia_)
    assert np.mean(ratios) < 1.02


def test_averaging_matches_the_centers_of_the_starts_first():
    rows, groups = blobs(1, 200, 6, 4, spread=0.1)
    result = fit(KMeans(4, restarts="average", n_init=20), rows)
    labels = np.array(in_order_of_appearance(groups))
    means = [rows[labels == c].mean(axis=0) for c in range(4)]
    np.testing.assert_allclose(centroids(result, rows), means, atol=1e-9)


def test_averaging_differs_from_the_best_when_the_starts_disagree():
    rows = np.random.default_rng(0).random((300, 2))
    assert fit(KMeans(7, restarts="average"), rows).inertia > fit(KMeans(7), rows).inertia


def test_centers_that_win_no_row_are_moved():
    assert labels_of(KMeans(2, np.full((2, 2), 99)), SIX) == TWO_TRIOS


def test_many_rows_are_refined_out_of_a_bad_start():
    groups = np.arange(45_000) % 3
    rows = 20.0 * groups[:, None] + np.random.default_rng(0).standard_normal((45_000, 1))
    method = KMeans(3, np.array([[-1], [1], [30]]))
    assert labels_of(method, rows) != groups.tolist()
    assert labels_of(replace(method, refine=True), rows) == groups.tolist()
