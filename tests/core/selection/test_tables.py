"""`auto` on what real tables have: categories, ties, gaps, skew and wild rows."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from app.core.cluster.dbscan import Dbscan
from app.core.cluster.gaussian_mixture import GaussianMixture
from app.core.cluster.hdbscan import Hdbscan
from app.core.neighbors.outliers import outliers
from app.core.selection.auto import Auto, Ensemble
from app.core.selection.discrete import misled_by_ties
from benchmarks.quality import mixed
from tests.support.core import (
    features,
    fit,
    labels_of,
    notice_codes,
    points,
    prepared,
    search,
    sizes,
)
from tests.support.samples import blobs, in_order_of_appearance

RNG = np.random.default_rng(0)
LETTERS = RNG.choice(list("abcd"), (8, 1_000))
GROUPS = np.arange(450) % 3
NESTED = np.repeat(
    [[x + dx, y] for x in (0, 200) for dx, y in ((0, 0), (10, 0), (5, 9))], 30, axis=0
)
NESTED = NESTED + 0.5 * RNG.standard_normal(NESTED.shape)


def of_columns(columns, **fields):
    named = {"c" * (number + 1): column for number, column in enumerate(columns)}
    return Auto().fit(prepared(named, features=list(named), **fields)[1].points())


def of_body(body):
    columns = dict(zip(body["columns"], zip(*body["data"], strict=True), strict=True))
    return Auto().fit(prepared(columns, prepare="auto")[1].points())


@pytest.mark.parametrize("prepare", ["none", "auto"])
@pytest.mark.parametrize(
    "columns",
    [
        LETTERS,
        LETTERS[:2],
        np.vstack([letter == LETTERS for letter in "abcd"]) * 1.0,
        RNG.integers(2, size=(8, 1_000)),
        RNG.choice([1, 2, 3, 4, 5], (3, 1_000), p=[0.4, 0.08, 0.04, 0.08, 0.4]),
        RNG.lognormal(5, 1, (4, 1_000)) * (RNG.random((4, 1_000)) < 0.4),
    ],
    ids=["letters", "two", "indicators", "flags", "split ratings", "mostly zeros"],
)
def test_independent_discrete_columns_have_no_structure(columns, prepare):
    assert of_columns(columns.tolist(), prepare=prepare).structure == "none"


@pytest.mark.slow
def test_independent_mixed_columns_seldom_have_structure():
    assert sum(of_body(mixed.independent(seed)).structure == "none" for seed in range(12)) >= 11


def test_groups_in_mixed_columns_are_counted():
    made = [mixed.planted(seed, 600, 16) for seed in range(100, 106)]
    found = [(of_body(body), groups) for body, groups in made]
    assert all(result.structure != "none" for result, _ in found)
    assert sum(result.labels.max() == groups.max() for result, groups in found) >= 5


@pytest.mark.parametrize("prepare", ["none", "auto"])
def test_groups_of_answers_in_words_are_found(rng, prepare):
    words = np.array(["Never", "Rarely", "Sometimes", "Often", "Always"])
    ranks = rng.integers(5, size=(8, 3))[:, GROUPS] + 0.7 * rng.standard_normal((8, 450))
    found = of_columns(words[np.rint(ranks).clip(0, 4).astype(int)].tolist(), prepare=prepare)
    assert len(sizes(found)) == 3
    assert adjusted_rand_score(GROUPS, found.labels) > 0.9


@pytest.mark.parametrize("share", [0.3, 0.7])
@pytest.mark.parametrize("seed", range(3))
def test_filled_gaps_are_no_evidence(seed, share):
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((400, 2))
    rows[rng.random(400) < share, 0] = np.nan
    assert Auto().fit(features(rows, missing="median").points()).structure == "none"


def test_repeated_rows_are_no_evidence(rng):
    assert fit(Auto(), np.repeat(rng.standard_normal((150, 2)), 6, axis=0)).structure == "none"


def test_skewed_spending_gets_a_few_segments_of_a_useful_size(rng):
    level = rng.standard_normal(2_000)
    amounts = np.exp(5 + level + rng.standard_normal((8, 2_000))) * (
        rng.logistic(level, size=(8, 2_000)) > 0
    )
    found = of_columns(amounts.tolist(), prepare="auto")
    assert found.structure == "weak"
    assert 2 <= len(sizes(found)) <= 6
    assert min(sizes(found)) > 150


@pytest.mark.parametrize("k", [None, 2])
@pytest.mark.parametrize("distance", [40, 1e9])
def test_wild_rows_are_flagged_and_use_up_no_cluster(k, distance):
    rows, groups = blobs(1, 300, 5, 2, spread=1.5)
    rows[:3] += distance * np.eye(3, 5)
    assert np.flatnonzero(outliers(points(rows))).tolist() == [0, 1, 2]
    found = fit(Auto(k), rows)
    assert len(sizes(found)) == 2
    assert adjusted_rand_score(groups[3:], found.labels[3:]) > 0.95
    assert found.labels.tolist() == labels_of(Ensemble(2), rows)


@pytest.mark.parametrize("k", [2, 3, 4])
def test_a_given_number_is_not_made_up_with_single_rows(rng, k):
    rows = rng.lognormal(0, 0.6, (50, 1)) + 0.6 * rng.standard_normal((50, 4))
    assert min(sizes(fit(Auto(k), rows))) >= 3


def test_two_small_groups_in_many_columns_are_two_and_three_rows_are_too_few():
    rows, groups = blobs(0, 30, 384, 2, spread=3)
    assert labels_of(Auto(), rows) == in_order_of_appearance(groups)
    assert "too few rows to tell" in fit(Auto(), rows[:3]).notices[0].message


def test_a_hundred_groups_are_found():
    rows, groups = blobs(0, 1_500, 12, 100, spread=0.2)
    found = fit(Auto(), rows)
    assert found.labels.tolist() == in_order_of_appearance(groups)
    assert (found.structure, notice_codes(found)) == ("clear", [])


def test_the_range_of_k_is_kept_and_the_coarser_level_is_offered():
    free, fewer, more = (fit(Auto(**bounds), NESTED) for bounds in ({}, {"k_max": 4}, {"k_min": 8}))
    assert [len(sizes(found)) for found in (free, fewer, more)] == [6, 4, 8]
    assert (free.structure, more.structure) == ("clear", "weak")
    assert notice_codes(fewer) == ["more_than_k_max"]
    assert [len(sizes(level)) for level in free.other_levels()] == [2]


@pytest.mark.parametrize("angle", [0.3, 1.1])
def test_a_mixture_finds_thin_stripes_and_their_number(rng, angle):
    stripes = np.column_stack([rng.normal(0, 10, 450), rng.normal(3 * GROUPS, 0.3)])
    rows = stripes @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    assert labels_of(GaussianMixture(3), rows) == labels_of(Auto(), rows) == GROUPS.tolist()
    assert search(rows, GaussianMixture(1), criterion="bic").best_k == 3


def test_ratings_mislead_the_density_methods_with_a_warning_and_auto_not_at_all():
    centers = np.array([[1.3, 1.5, 4.5], [3, 4.6, 1.5], [4.7, 1.5, 3]])
    smooth = centers[GROUPS] + 0.5 * np.random.default_rng(0).standard_normal((450, 3))
    ratings = np.rint(smooth).clip(1, 5)
    for method in Dbscan(), Hdbscan(), GaussianMixture(9):
        assert [notice.code for notice in misled_by_ties(fit(method, ratings))] == ["tied_values"]
        assert not misled_by_ties(fit(method, smooth))
    assert adjusted_rand_score(GROUPS, labels_of(Auto(), ratings)) > 0.95
