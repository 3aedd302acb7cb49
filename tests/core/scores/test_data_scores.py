import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics

from app.core.metrics import METRICS
from app.core.scores.dispersion import dispersion
from app.core.scores.silhouette import silhouette_samples
from app.core.types import silent
from tests.support.core import points, scipys, silhouette, suited
from tests.support.samples import awkward_tables, seeds, tables


def some_labels(rows, k, seed):
    """Mostly by position along one column, so that clusters can be tight."""
    labels = np.argsort(np.argsort(rows[:, 0])) * min(k, len(rows) - 1) // len(rows)
    return np.random.default_rng(seed).permutation(labels) if seed % 3 == 0 else labels


@pytest.mark.parametrize("metric", METRICS)
@given(rows=awkward_tables(max_rows=700), k=st.sampled_from([2, 3, 7, 60, 500]), seed=seeds)
def test_silhouettes_are_those_of_directly_computed_distances(metric, rows, k, seed):
    if metric == "cosine":
        # Rows far from the origin differ in direction by less than SciPy can resolve.
        assume(rows.shape[1] > 1 and rows.any(axis=1).all() and np.abs(rows).max() < 100)
        rows = rows + np.random.default_rng(seed).normal(0, 0.1, rows.shape)
    rows = rows[:150] if metric == "precomputed" else rows
    labels = some_labels(rows, k, seed)
    if metric == "haversine":
        # So do places within a few metres.
        rows = suited(rows + np.random.default_rng(seed).normal(0, 0.1, rows.shape), metric)
    distances = scipys(rows, rows, metric.replace("precomputed", "euclidean"))
    np.fill_diagonal(distances, 0)
    expected = metrics.silhouette_samples(distances, labels, metric="precomputed")
    data = distances if metric == "precomputed" else rows
    [ours] = silhouette_samples(points(data, metric), [labels], silent)
    np.testing.assert_allclose(ours, expected, atol=1e-6)
    assert silhouette(data, labels, metric) == (pytest.approx(expected.mean(), abs=1e-7), len(rows))


@given(rows=tables(), k=st.integers(2, 9), seed=seeds, offset=st.sampled_from([0, 1e6]))
def test_the_centroid_scores_are_scikit_learns(rows, k, seed, offset):
    labels = some_labels(rows, k, seed)
    scores = dispersion(points(rows + offset).values, labels)
    assert scores.calinski_harabasz == pytest.approx(metrics.calinski_harabasz_score(rows, labels))
    assert scores.davies_bouldin == pytest.approx(
        metrics.davies_bouldin_score(rows, labels), rel=1e-5
    )
