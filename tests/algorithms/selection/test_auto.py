import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

from tests.support.groups import no_groups, separated_groups, shapes
from tests.support.harness import SIX, TWO_TRIOS, pointers, warning, warning_codes
from tests.support.samples import awkward_tables, blobs, in_order_of_appearance, n_distinct

SHAPES = shapes()


@pytest.mark.parametrize("name", SHAPES)
def test_shapes_are_found_with_or_without_their_number(covey, name):
    free, told = [], []
    for seed in range(3):
        rows, groups = shapes(seed)[name]
        for scores, k in (free, None), (told, int(groups.max()) + 1):
            result = covey.cluster(data=rows, method="auto", n_clusters=k, scores=False)
            scores.append(adjusted_rand_score(groups, result["labels"]))
            assert result["structure"] == "clear"
    # Now and then chance leaves a gap in a curve, which only a given number can overrule.
    assert np.median(free) > 0.9
    assert min(told) > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_separated_groups_are_found(covey, seed):
    rows, groups = separated_groups(seed)
    assert covey.cluster(data=rows, method="auto")["labels"] == in_order_of_appearance(groups)


@pytest.mark.parametrize("seed", range(4))
def test_noise_is_one_cluster(covey, seed):
    result = covey.cluster(data=no_groups(seed), method="auto")
    assert (result["structure"], result["n_clusters"]) == ("none", 1)


def test_noise_is_cut_on_request_with_a_warning(covey):
    result = covey.cluster(data=no_groups(0), method="auto", n_clusters=4)
    assert (result["structure"], result["n_clusters"]) == ("none", 4)
    assert "no_structure" in warning_codes(result)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_a_real_table_fares_no_worse_than_by_the_silhouette(covey, name):
    rows, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
    body = {"data": rows, "scale": "standard"}
    k = covey.select_k(criterion="silhouette", **body)["best_k"]
    auto = covey.cluster(method="auto", labels_true=classes, **body)["scores"]
    kmeans = covey.cluster(n_clusters=k, labels_true=classes, **body)["scores"]
    assert auto["adjusted_rand_index"] >= kmeans["adjusted_rand_index"]


@pytest.mark.parametrize("name", ["moons", "tilted clouds"])
def test_each_candidate_is_a_request_and_the_first_gives_the_labels(covey, name):
    rows, _ = SHAPES[name]
    result = covey.cluster(data=rows, method="auto")
    candidates = result["candidates"]
    again = [covey.cluster(data=rows, method=c["method"], **c["parameters"]) for c in candidates]
    assert again[0]["labels"] == result["labels"]
    assert [found["n_clusters"] for found in again] == [c["n_clusters"] for c in candidates]
    assert {c["method"] for c in candidates} == {"kmeans", "gaussian_mixture", "valleys"}
    assert candidates == sorted(candidates, key=lambda candidate: -candidate["score"])


def test_the_score_is_the_share_of_pairs_parted_with_evidence(covey):
    result = covey.cluster(data=SIX, method="auto")
    assert (result["labels"], result["candidates"][0]["score"]) == (TWO_TRIOS, 0.5)


@settings(max_examples=20)
@given(rows=awkward_tables(max_rows=120), k=st.none() | st.integers(1, 12))
def test_awkward_rows_get_as_many_clusters_as_asked(covey, rows, k):
    k = k and min(k, n_distinct(rows))
    result = covey.cluster(data=rows, method="auto", n_clusters=k)
    assert len(set(result["labels"])) == result["n_clusters"] == (k or result["n_clusters"])
    assert result["candidates"][0]["n_clusters"] == result["n_clusters"]


@pytest.mark.parametrize("rows", [[[1, 2]], [[1, 2], [3, 4]], [[7, 7]] * 50])
def test_too_few_kinds_of_row_have_no_structure(covey, rows):
    result = covey.cluster(data=rows, method="auto")
    assert (result["structure"], result["n_clusters"]) == ("none", 1)


def test_rows_beyond_the_sample_and_many_columns_are_labelled(covey):
    for rows, groups in blobs(1, 12_000, 2, 3, spread=0.1), blobs(0, 200, 400, 5):
        assert covey.cluster(data=rows, method="auto")["labels"] == in_order_of_appearance(groups)


def test_cosine_groups_directions(covey):
    rows, groups = blobs(4, 200, 10, 4, spread=0.3)
    rows *= np.geomspace(1, 1000, 200)[:, None]
    result = covey.cluster(data=rows, method="auto", metric="cosine")
    assert result["labels"] == in_order_of_appearance(groups)


def test_stability_is_the_chosen_method_s(covey):
    result = covey.cluster(data=SHAPES["moons"][0], method="auto", include=["stability"])
    assert min(result["stability"]) > 0.8


def test_more_clusters_than_rows_are_refused(covey):
    refusal = covey.refusal("/cluster", data=SIX, method="auto", n_clusters=7)
    assert pointers(refusal) == ["#/n_clusters"]


def test_groups_that_touch_are_not_cut_at_stray_gaps(covey):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(5), [80, 40, 35, 23, 22])
    centers = np.array([[0, 0], [1.2, 1.3], [1.2, -1.3], [-1.2, 1.2], [-1.2, -1.2]])
    rows = centers[groups] + np.where(groups, 0.35, 0.25)[:, None] * rng.standard_normal((200, 2))
    assert covey.select_k(data=rows)["best_k"] == 5
    assert adjusted_rand_score(groups, covey.cluster(data=rows, method="auto")["labels"]) > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_two_proven_clouds_are_not_cut_up_on_a_guess(covey, seed):
    rng = np.random.default_rng(seed)
    flag = rng.integers(2, size=300)
    body = {"data": np.column_stack([rng.standard_normal((300, 3)), flag]), "scale": "standard"}
    for result in covey.cluster(method="auto", **body), covey.select_k(**body):
        assert result["labels"] == (flag ^ flag[0]).tolist()
        assert 'few values of "x3", so' in warning(result, "split_by_code")
