"""The parts of `auto` that chance could sway."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from app.core.cluster.base import Previous
from app.core.points import Points
from app.core.selection.auto import Auto
from app.core.selection.classes import sufficient_classes
from app.core.selection.generators import GENERATORS
from tests.support.samples import in_order_of_appearance


def kmeans_candidates(rows, fitted, most):
    return list(GENERATORS["kmeans"](Points.of(rows), fitted, most, 0))


def test_candidates_outlast_the_loss_of_a_few_rows_even_where_any_cut_is_as_good(rng):
    agreements = []
    for rows in rng.standard_normal((6, 1_000, 6)):
        before, after = (kmeans_candidates(rows, rng.random(1_000) >= p, 10) for p in (0, 0.02))
        agreements += map(adjusted_rand_score, before, after)
    assert np.mean(agreements) > 0.5


@pytest.mark.parametrize("seed", range(12))
def test_small_groups_are_not_left_to_share_a_center_between_them(seed):
    rng = np.random.default_rng(seed)
    groups = rng.choice(4, 600, p=np.array([1, 4, 9, 16]) / 30)
    rows = 8 * np.eye(4, 10)[groups] + rng.standard_normal((600, 10))
    _, _, of_four, *_ = kmeans_candidates(rows, np.ones(600, bool), 10)
    assert adjusted_rand_score(groups, of_four) > 0.98


def test_as_many_clusters_as_distinct_rows_each_get_one():
    kinds = np.arange(30) % 3
    of_three = kmeans_candidates(np.eye(3)[kinds], np.ones(30, bool), 10)[-1]
    assert in_order_of_appearance(of_three) == kinds.tolist()


@pytest.mark.parametrize(("share_astray", "stay"), [(0.3, True), (1, False)])
def test_an_answer_in_doubt_replaces_only_clusters_that_have_no_support(rng, share_astray, stay):
    rows = rng.standard_normal((600, 4))
    earlier = kmeans_candidates(rows, np.ones(600, bool), 10)[4]
    earlier = np.where(rng.random(600) < share_astray, rng.integers(6, size=600), earlier)
    refit = Auto().fit(Points.of(rows)).continued(Previous(6, earlier, np.zeros(600, bool)))
    assert adjusted_rand_score(earlier, refit.labels) == stay


@pytest.mark.slow
def test_a_continuum_of_answers_seldom_passes_for_latent_classes():
    n_passed = 0
    for n_rows, n_columns, n_factors in (1_000, 10, 3), (600, 12, 4):
        for seed in range(20):
            rng = np.random.default_rng(seed)
            factors = rng.standard_normal((n_rows, n_factors))
            leanings = factors @ rng.standard_normal((n_factors, n_columns))
            answers = leanings + rng.standard_normal(leanings.shape) > 0
            n_passed += sufficient_classes(Points.of(answers), seed) is not None
    assert n_passed <= 4
