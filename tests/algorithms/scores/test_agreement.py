import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn import metrics

from tests.support.harness import SIX, pointers, warning

ORACLES = {
    "rand_index": metrics.rand_score,
    "adjusted_rand_index": metrics.adjusted_rand_score,
    "homogeneity": metrics.homogeneity_score,
    "completeness": metrics.completeness_score,
    "v_measure": metrics.v_measure_score,
    "adjusted_mutual_info": metrics.adjusted_mutual_info_score,
    "normalized_mutual_info": metrics.normalized_mutual_info_score,
    "fowlkes_mallows": metrics.fowlkes_mallows_score,
}
# scikit-learn warns that many distinct labels look like a regression target.
pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")


def expected(truth, labels):
    return pytest.approx({name: f(truth, labels) for name, f in ORACLES.items()}, abs=1e-9)


@settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 6)), min_size=1, max_size=60))
@example([(0, 0), (0, 1)])
@example([(0, 0), (1, 0)])
@example([(0, 0), (0, 1), (1, 0), (1, 1)])
def test_every_score_and_the_table_are_scikit_learns(covey, pairs):
    truth, labels = np.array(pairs).T
    result = covey.evaluate(labels=labels, labels_true=truth, include=["contingency"])
    assert result["scores"] == expected(truth, labels)
    assert result["contingency"] == {
        "labels_true": sorted(set(truth)),
        "labels": sorted(set(labels)),
        "counts": metrics.cluster.contingency_matrix(truth, labels).tolist(),
    }


@pytest.mark.parametrize("n_groups", [2, 30, 300])
def test_many_rows_in_uneven_groups(covey, n_groups):
    rng = np.random.default_rng(n_groups)
    truth = (n_groups * rng.random(30_000) ** 3).astype(int)
    labels = np.where(rng.random(30_000) < 0.5, truth, rng.permutation(truth))
    assert covey.evaluate(labels=labels, labels_true=truth)["scores"] == expected(truth, labels)


def test_null_labels_are_skipped(covey):
    result = covey.evaluate(
        labels=[0, 0, None, 1, 1, 1], labels_true=["a", "a", "a", "a", "b", None]
    )
    assert result["scores"] == expected(["a", "a", "a", "b"], [0, 0, 1, 1])
    assert "2 rows" in warning(result, "null_labels_skipped")


def test_labels_that_are_all_null_have_no_scores(covey):
    result = covey.evaluate(data=[[0], [1]], labels=[None, None], labels_true=[0, 1])
    assert set(result["scores"].values()) == {None, 0}
    assert result["scores"]["rand_index"] is None


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({"labels": [0, 1]}, "#/labels_true"),
        ({"labels": [], "labels_true": []}, "#/labels"),
        ({"labels": [0, 1], "labels_true": [0]}, "#/labels_true"),
        ({"labels": [0, 1], "data": SIX}, "#/labels"),
        ({"labels": [0, 0.5], "labels_true": [0, 1]}, "#/labels/1"),
        ({"labels": [0, True], "labels_true": [0, 1]}, "#/labels/1"),
        ({"labels": "kind", "labels_true": [0, 1]}, "#/labels"),
        ({"labels": "kind", "dataset": "iris"}, "#/labels"),
        ({"labels": "sepal width (cm)", "dataset": "iris"}, "#/labels"),
        ({"labels": "target", "dataset": "iris", "include": ["contingency"]}, "#/include"),
        ({"labels": [0], "labels_true": [0], "include": ["silhouette_samples"]}, "#/include"),
    ],
)
def test_labels_that_cannot_be_scored_are_refused(covey, body, pointer):
    assert pointers(covey.refusal("/evaluate", **body))[0] == pointer
