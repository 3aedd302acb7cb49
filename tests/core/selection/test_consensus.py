import itertools

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn import datasets

from app.core.cluster.agglomerative import Agglomerative
from tests.support.core import features, notice_codes, search
from tests.support.groups import no_groups, separated_groups, shapes
from tests.support.samples import blobs, in_order_of_appearance

RNG = np.random.default_rng(0)
NO_CLUSTERS = {
    "grid": np.array(list(itertools.product(range(8), repeat=2))),
    "uniform": RNG.random((500, 2)),
    "Gaussian": RNG.standard_normal((500, 2)),
    "tilted square": RNG.random((800, 2)) @ [[1, 1], [-1, 1]],
    "one column": RNG.standard_normal((300, 1)),
    "whole numbers": RNG.integers(1, 8, (600, 2)),
    "wider than tall": RNG.standard_normal((60, 300)),
    "one row repeated": np.ones((40, 3)),
}


@pytest.mark.slow
def test_the_true_k_of_separated_groups_is_found():
    sets = [separated_groups(seed) for seed in range(1_000, 1_020)]
    hits = [search(rows).best_k == groups.max() + 1 for rows, groups in sets]
    assert np.mean(hits) >= 0.95


@pytest.mark.slow
def test_noise_is_seldom_given_clusters():
    results = [search(no_groups(seed)) for seed in range(1_000, 1_020)]
    assert np.mean([(r.best_k, r.structure) == (1, "none") for r in results]) >= 0.9


@pytest.mark.parametrize("name", NO_CLUSTERS)
def test_one_cloud_has_no_structure(name):
    result = search(NO_CLUSTERS[name])
    assert (result.best_k, result.structure, set(result.clustering.labels.tolist())) == (
        1,
        "none",
        {0},
    )


def test_no_structure_above_k_min_is_a_warning():
    result = search(NO_CLUSTERS["uniform"], k_min=3)
    assert (result.best_k, result.structure) == (3, "none")
    assert "no_structure" in notice_codes(result)


@pytest.mark.parametrize(
    ("criterion", "k_max"), [("consensus", None), ("gap", 8), ("bic", 8), ("stability", 8)]
)
def test_groups_within_families_are_counted(criterion, k_max):
    centers = [[home + x, y] for home in (0, 200) for x, y in ((0, 0), (10, 0), (5, 9))]
    rows = np.repeat(centers, 30, axis=0) + 0.5 * np.random.default_rng(0).standard_normal((180, 2))
    assert search(rows, criterion=criterion, k_max=k_max).best_k == 6


@pytest.mark.parametrize(
    ("name", "scale"), [("iris", "none"), ("wine", "standard"), ("digits", "none")]
)
def test_real_tables_have_structure(name, scale):
    result = search(features(getattr(datasets, f"load_{name}")().data, scale).values)
    assert result.structure != "none"
    assert result.best_k > 1


def test_groups_that_touch_in_many_columns_are_weak():
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((1_000, 30)) + 0.7 * rng.integers(2, size=(1_000, 1))
    result = search(rows)
    assert (result.best_k, result.structure) == (2, "weak")


def test_the_range_widens_to_many_groups():
    centers = 10 * np.array(list(itertools.product(range(5), range(6))))
    rows = np.repeat(centers, 30, axis=0) + np.random.default_rng(0).standard_normal((900, 2))
    result = search(rows)
    assert (result.best_k, max(result.curve)) == (30, 40)


def test_a_method_that_follows_shapes_has_them_counted():
    rows, groups = shapes()["moons"]
    result = search(rows, method=Agglomerative(linkage="single"))
    assert result.clustering.labels.tolist() == in_order_of_appearance(groups)


def test_distances_are_judged_like_rows():
    body = {"method": Agglomerative(linkage="average"), "metric": "precomputed"}
    grouped, noise = blobs(0, 120, 5, 4)[0], NO_CLUSTERS["uniform"]
    assert search(squareform(pdist(grouped)), **body).best_k == 4
    assert search(squareform(pdist(noise)), **body).structure == "none"


@pytest.mark.slow
def test_many_rows_are_fitted_from_a_sample_and_all_labelled():
    rows, groups = blobs(2, 25_000, 8, 4)
    result = search(rows, k_max=6, sample_size=1_000)
    assert result.clustering.labels.tolist() == in_order_of_appearance(groups)
    within = sum(rows[groups == group].var(axis=0).sum() * 6_250 for group in range(4))
    assert result.curve[4]["inertia"] == pytest.approx(within)
