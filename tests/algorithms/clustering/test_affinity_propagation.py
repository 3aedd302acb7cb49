import warnings

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import AffinityPropagation

from tests.support.harness import SIX, TWO_TRIOS, pointers
from tests.support.samples import blobs, in_order_of_appearance, tables

METHOD = {"method": "affinity_propagation"}


def scikit_learns_only_answer(rows, **options):
    """Return its labels, or None if its tie-breaking noise decides them or it does not settle."""
    with warnings.catch_warnings(action="ignore"):
        fits = [AffinityPropagation(random_state=seed, **options).fit(rows) for seed in range(4)]
    answers = {tuple(in_order_of_appearance(fit.labels_)) for fit in fits}
    settled = all(fit.n_iter_ < 200 for fit in fits)
    return list(answers.pop()) if settled and len(answers) == 1 else None


@given(rows=tables(max_rows=150), damping=st.sampled_from([0.5, 0.7, 0.9]))
def test_the_clusters_are_scikit_learns(covey, rows, damping):
    theirs = scikit_learns_only_answer(rows, damping=damping)
    assume(theirs is not None)
    result = covey.cluster(data=rows, damping=damping, **METHOD)
    assert result["labels"] == theirs
    assert [result["labels"][row] for row in result["exemplars"]] == result["cluster_ids"]
    median = np.median(-cdist(rows, rows, "sqeuclidean"))
    assert result["parameters"]["preference"] == pytest.approx(median)


@pytest.mark.parametrize("seed", range(3))
def test_similarities_need_not_be_symmetric(covey, seed):
    rows, _ = blobs(seed, 40, 3, 4)
    similarity = 7 - cdist(rows, rows) * np.random.default_rng(seed).uniform(1, 1.3, (40, 40))
    result = covey.cluster(data=similarity, affinity="precomputed", **METHOD)
    assert result["labels"] == scikit_learns_only_answer(similarity, affinity="precomputed")
    assert result["centroids"] is None


def test_a_preference_for_each_row_picks_the_exemplars(covey):
    result = covey.cluster(data=SIX, preference=[-99, -99, -5, -99, -5, -99], **METHOD)
    assert (result["labels"], result["exemplars"]) == (TWO_TRIOS, [2, 4])


def test_copies_of_a_row_add_to_its_weight(covey):
    body = {"preference": -30, **METHOD}
    assert covey.cluster(data=[[0], [0.1], [0.2], [3]], **body)["n_clusters"] == 1
    assert covey.cluster(data=[[0], [0.1], [0.2]] * 9 + [[3]] * 9, **body)["sizes"] == [27, 9]


@pytest.mark.parametrize(("preference", "n_clusters"), [(1e300, 6), (0, 6), (-1e300, 1), (-1e4, 1)])
def test_extreme_preferences_give_extreme_counts(covey, preference, n_clusters):
    assert covey.cluster(data=SIX, preference=preference, **METHOD)["n_clusters"] == n_clusters


def test_preferences_must_match_the_rows(covey):
    refusal = covey.refusal("/cluster", data=SIX, preference=[-1, -2], **METHOD)
    assert pointers(refusal) == ["#/preference"]
