import warnings

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import cluster

from app.core.cluster.affinity_propagation import AffinityPropagation
from app.core.metrics import SIMILARITY
from tests.support.core import fit, sizes
from tests.support.harness import SIX, TWO_TRIOS
from tests.support.samples import blobs, in_order_of_appearance, tables


def scikit_learns_only_answer(rows, **options):
    """Return its labels, or None if its tie-breaking noise decides them or it does not settle."""
    with warnings.catch_warnings(action="ignore"):
        fits = [
            cluster.AffinityPropagation(random_state=seed, **options).fit(rows) for seed in range(4)
        ]
    answers = {tuple(in_order_of_appearance(each.labels_)) for each in fits}
    settled = all(each.n_iter_ < 200 for each in fits)
    return list(answers.pop()) if settled and len(answers) == 1 else None


@given(rows=tables(max_rows=150), damping=st.sampled_from([0.5, 0.7, 0.9]))
def test_the_clusters_are_scikit_learns(rows, damping):
    theirs = scikit_learns_only_answer(rows, damping=damping)
    assume(theirs is not None)
    result = fit(AffinityPropagation(damping), rows)
    assert result.labels.tolist() == theirs
    assert result.labels[result.exemplars].tolist() == sorted(set(theirs))
    median = np.median(-cdist(rows, rows, "sqeuclidean"))
    assert result.method.preference == pytest.approx(median)


@pytest.mark.parametrize("seed", range(3))
def test_similarities_need_not_be_symmetric(seed):
    rows, _ = blobs(seed, 40, 3, 4)
    similarity = 7 - cdist(rows, rows) * np.random.default_rng(seed).uniform(1, 1.3, (40, 40))
    result = fit(AffinityPropagation(), similarity, SIMILARITY)
    assert result.labels.tolist() == scikit_learns_only_answer(similarity, affinity="precomputed")


def test_a_preference_for_each_row_picks_the_exemplars():
    result = fit(AffinityPropagation(preference=[-99, -99, -5, -99, -5, -99]), SIX)
    assert (result.labels.tolist(), result.exemplars.tolist()) == (TWO_TRIOS, [2, 4])


def test_copies_of_a_row_add_to_its_weight():
    method = AffinityPropagation(preference=-30)
    assert sizes(fit(method, [[0], [0.1], [0.2], [3]])) == [4]
    assert sizes(fit(method, [[0], [0.1], [0.2]] * 9 + [[3]] * 9)) == [27, 9]


@pytest.mark.parametrize(("preference", "n_clusters"), [(1e300, 6), (0, 6), (-1e300, 1), (-1e4, 1)])
def test_extreme_preferences_give_extreme_counts(preference, n_clusters):
    assert len(sizes(fit(AffinityPropagation(preference=preference), SIX))) == n_clusters
