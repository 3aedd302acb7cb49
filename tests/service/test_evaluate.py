"""POST /evaluate: its fields, its units and its refusals. The arithmetic is tested in core/."""

import numpy as np
import pytest

from tests.support.harness import SIX, TWO_TRIOS, pointers, warning
from tests.support.samples import blobs


def test_null_labels_are_skipped(direct):
    result = direct.evaluate(
        labels=[0, 0, None, 1, 1, 1], labels_true=["a", "a", "a", "a", "b", None]
    )
    assert (
        result["scores"]
        == direct.evaluate(labels=[0, 0, 1, 1], labels_true=["a", "a", "a", "b"])["scores"]
    )
    assert result["scores"]["rand_index"] == 0.5
    assert "2 rows" in warning(result, "null_labels_skipped")


def test_labels_that_are_all_null_have_no_scores(direct):
    result = direct.evaluate(data=[[0], [1]], labels=[None, None], labels_true=[0, 1])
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
def test_labels_that_cannot_be_scored_are_refused(direct, body, pointer):
    assert pointers(direct.refusal("/evaluate", **body))[0] == pointer


def test_the_table_of_counts_names_its_rows_and_columns(direct):
    result = direct.evaluate(
        labels=[5, -1, 5, 2], labels_true=[3, 3, -1, 3], include=["contingency"]
    )
    table = {"labels_true": [-1, 3], "labels": [-1, 2, 5], "counts": [[0, 0, 1], [1, 1, 1]]}
    assert result["contingency"] == table


def test_an_estimate_is_close_and_says_how_many_rows_it_saw(direct):
    rows, groups = blobs(0, 4_000, 3, 40, spread=2)
    labels = np.minimum(groups, 6)
    exact = direct.evaluate(data=rows, labels=labels, sample_size=None)["scores"]
    estimate = direct.evaluate(data=rows, labels=labels, sample_size=1_000)["scores"]
    assert (exact["silhouette_rows"], estimate["silhouette_rows"]) == (4_000, 1_000)
    assert estimate["silhouette"] == pytest.approx(exact["silhouette"], abs=0.03)
    assert estimate["davies_bouldin"] == exact["davies_bouldin"]


def test_rows_left_out_keep_their_place(direct):
    body = {"data": [[0], [99], [2], [98], [10]], "labels": ["a", "junk", "a", None, "b"]}
    result = direct.evaluate(**body, noise_label="junk", include=["silhouette_samples"])
    assert result["silhouette_samples"] == pytest.approx([0.8, None, 0.75, None, 0])


def test_noise_can_be_scored_as_a_cluster(direct):
    result = direct.evaluate(data=SIX, labels=[-1, -1, -1, 0, 0, 0], noise_label=None)
    assert result["scores"] == direct.evaluate(data=SIX, labels=TWO_TRIOS)["scores"]
    assert result["warnings"] == []


@pytest.mark.parametrize(
    ("rows", "score"),
    [
        ([0.1, 0.1, 0.1, 0.7, 0.7, 0.7], "calinski_harabasz"),
        ([-1, 0, 1, -5, 0, 5], "davies_bouldin"),
    ],
)
def test_a_score_that_would_divide_by_zero_is_null(direct, rows, score):
    result = direct.evaluate(data=np.array(rows)[:, None], labels=TWO_TRIOS)
    assert [name for name, value in result["scores"].items() if value is None] == [score]
    assert score in warning(result, "undefined_score")


def test_very_many_clusters_get_the_scores_that_are_cheap(direct):
    rows, labels = np.random.default_rng(0).random((60_000, 2)), np.arange(60_000) % 50_000
    result = direct.evaluate(data=rows, labels=labels, labels_true=labels)
    scores = result["scores"]
    assert (scores["silhouette"], scores["davies_bouldin"], scores["rand_index"]) == (None, None, 1)
    means = (rows[:10_000] + rows[50_000:]) / 2
    within = 2 * np.square(rows[:10_000] - means).sum()
    between = np.square(rows - rows.mean(axis=0)).sum() - within
    assert scores["calinski_harabasz"] == pytest.approx(between / within * 10_000 / 49_999)
    assert "50,000 clusters" in warning(result, "undefined_score")
