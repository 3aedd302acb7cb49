import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.cluster.kmedoids import KMedoids
from tests.support.core import digits, fit, scipys, suited, threads
from tests.support.samples import blobs, in_order_of_appearance, tables


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "gower", "haversine"])
@given(rows=tables(min_columns=2, max_rows=300), k=st.integers(1, 6))
def test_no_single_swap_lowers_the_cost(metric, rows, k):
    rows = suited(rows, metric)
    found, distances = fit(KMedoids(k, n_init=1), rows, metric), scipys(rows, rows, metric)
    to_medoids = distances[:, found.medoids]
    assert found.labels.tolist() == to_medoids.argmin(axis=1).tolist()
    assert found.inertia == pytest.approx(to_medoids.min(axis=1).sum(), rel=1e-6)
    for medoid in range(k):
        rest = np.delete(to_medoids, medoid, axis=1).min(axis=1, initial=np.inf)
        assert np.minimum(distances, rest[:, None]).sum(axis=0).min() >= found.inertia * (1 - 1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_few_rows_get_the_best_medoids_there_are(seed):
    rows = np.random.default_rng(seed).standard_normal((25, 2))
    distances = scipys(rows, rows, "euclidean")
    costs = (
        distances[:, three].min(axis=1).sum() for three in itertools.combinations(range(25), 3)
    )
    assert fit(KMedoids(3), rows).inertia == pytest.approx(min(costs))


def test_rows_beyond_the_sample_get_its_medoids_on_any_threads():
    rows, groups = blobs(0, 21_000, 2, 3, spread=0.2)
    found = fit(KMedoids(3), rows)
    assert found.labels.tolist() == in_order_of_appearance(groups)
    assert found.labels[found.medoids].tolist() == [0, 1, 2]
    with threads(3):
        assert digits(fit(KMedoids(3), rows)) == digits(found)
