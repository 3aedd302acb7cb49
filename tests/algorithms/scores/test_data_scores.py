import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics

from tests.support.harness import SIX, TWO_TRIOS, warning
from tests.support.samples import awkward_tables, blobs, seeds, tables

PER_ROW = {"include": ["silhouette_samples"]}


def some_labels(rows, k, seed):
    """Mostly by position along one column, so that clusters can be tight."""
    labels = np.argsort(np.argsort(rows[:, 0])) * min(k, len(rows) - 1) // len(rows)
    return np.random.default_rng(seed).permutation(labels) if seed % 3 == 0 else labels


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "precomputed"])
@given(rows=awkward_tables(max_rows=700), k=st.sampled_from([2, 3, 7, 60, 500]), seed=seeds)
def test_silhouettes_are_those_of_directly_computed_distances(covey, metric, rows, k, seed):
    if metric == "cosine":
        # Rows far from the origin differ in direction by less than SciPy can resolve.
        assume(rows.shape[1] > 1 and rows.any(axis=1).all() and np.abs(rows).max() < 100)
        rows = rows + np.random.default_rng(seed).normal(0, 0.1, rows.shape)
    rows = rows[:150] if metric == "precomputed" else rows
    labels = some_labels(rows, k, seed)
    theirs = {"manhattan": "cityblock", "precomputed": "euclidean"}.get(metric, metric)
    distances = squareform(pdist(rows, theirs))
    expected = metrics.silhouette_samples(distances, labels, metric="precomputed")
    data = distances if metric == "precomputed" else rows
    result = covey.evaluate(data=data, labels=labels, metric=metric, **PER_ROW)
    np.testing.assert_allclose(result["silhouette_samples"], expected, atol=1e-6)
    assert result["scores"]["silhouette"] == pytest.approx(expected.mean(), abs=1e-7)
    assert result["scores"]["silhouette_rows"] == len(rows)


@given(rows=tables(), k=st.integers(2, 9), seed=seeds, offset=st.sampled_from([0, 1e6]))
def test_the_centroid_scores_are_scikit_learns(covey, rows, k, seed, offset):
    labels = some_labels(rows, k, seed)
    scores = covey.evaluate(data=rows + offset, labels=labels)["scores"]
    assert scores["calinski_harabasz"] == pytest.approx(
        metrics.calinski_harabasz_score(rows, labels)
    )
    assert scores["davies_bouldin"] == pytest.approx(
        metrics.davies_bouldin_score(rows, labels), rel=1e-5
    )


def test_an_estimate_is_close_and_says_how_many_rows_it_saw(covey):
    rows, groups = blobs(0, 4_000, 3, 40, spread=2)
    labels = np.minimum(groups, 6)
    exact = covey.evaluate(data=rows, labels=labels, sample_size=None)["scores"]
    estimate = covey.evaluate(data=rows, labels=labels, sample_size=1_000)["scores"]
    assert (exact["silhouette_rows"], estimate["silhouette_rows"]) == (4_000, 1_000)
    assert estimate["silhouette"] == pytest.approx(exact["silhouette"], abs=0.03)
    assert estimate["davies_bouldin"] == exact["davies_bouldin"]


def test_rows_left_out_keep_their_place(covey):
    body = {"data": [[0], [99], [2], [98], [10]], "labels": ["a", "junk", "a", None, "b"]}
    result = covey.evaluate(**body, noise_label="junk", **PER_ROW)
    assert result["silhouette_samples"] == pytest.approx([0.8, None, 0.75, None, 0])


def test_noise_can_be_scored_as_a_cluster(covey):
    result = covey.evaluate(data=SIX, labels=[-1, -1, -1, 0, 0, 0], noise_label=None)
    assert result["scores"] == covey.evaluate(data=SIX, labels=TWO_TRIOS)["scores"]
    assert result["warnings"] == []


@pytest.mark.parametrize(
    ("rows", "score"),
    [
        ([0.1, 0.1, 0.1, 0.7, 0.7, 0.7], "calinski_harabasz"),
        ([-1, 0, 1, -5, 0, 5], "davies_bouldin"),
    ],
)
def test_a_score_that_would_divide_by_zero_is_null(covey, rows, score):
    result = covey.evaluate(data=np.array(rows)[:, None], labels=TWO_TRIOS)
    assert [name for name, value in result["scores"].items() if value is None] == [score]
    assert score in warning(result, "undefined_score")


def test_very_many_clusters_get_the_scores_that_are_cheap(covey):
    rows, labels = np.random.default_rng(0).random((60_000, 2)), np.arange(60_000) % 50_000
    result = covey.evaluate(data=rows, labels=labels, labels_true=labels)
    scores = result["scores"]
    assert (scores["silhouette"], scores["davies_bouldin"], scores["rand_index"]) == (None, None, 1)
    means = (rows[:10_000] + rows[50_000:]) / 2
    within = 2 * np.square(rows[:10_000] - means).sum()
    between = np.square(rows - rows.mean(axis=0)).sum() - within
    assert scores["calinski_harabasz"] == pytest.approx(between / within * 10_000 / 49_999)
    assert "50,000 clusters" in warning(result, "undefined_score")
