import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

from tests.support.harness import SIX, pointers
from tests.support.samples import awkward_tables, in_order_of_appearance, tables

METHOD = {"method": "agglomerative"}
LINKAGES = ["ward", "centroid", "single", "complete", "average"]
SCIPY_METRICS = {"euclidean": "euclidean", "manhattan": "cityblock", "cosine": "cosine"}
PAIRS = [(linkage, "euclidean") for linkage in LINKAGES] + [
    (linkage, metric) for linkage in LINKAGES[2:] for metric in ("manhattan", "cosine")
]


def distance_by_definition(first, second, linkage):
    if linkage in ("single", "complete", "average"):
        return {"single": np.min, "complete": np.max, "average": np.mean}[linkage](
            cdist(first, second)
        )
    gap = np.linalg.norm((first - first[0]).mean(axis=0) - (second - first[0]).mean(axis=0))
    weight = 2 * len(first) * len(second) / (len(first) + len(second))
    return gap * np.sqrt(weight) if linkage == "ward" else gap


@pytest.mark.parametrize(("linkage", "metric"), PAIRS)
@given(rows=tables(max_rows=400, min_columns=3, max_columns=40))
def test_the_tree_is_scipys(covey, linkage, metric, rows):
    result = covey.cluster(data=rows, linkage=linkage, metric=metric, n_clusters=2, **METHOD)
    theirs = hierarchy.linkage(pdist(rows, SCIPY_METRICS[metric]), linkage)
    np.testing.assert_allclose(result["linkage_matrix"], theirs, rtol=1e-7, atol=1e-13)


@pytest.mark.parametrize("linkage", LINKAGES)
@given(rows=awkward_tables(max_rows=30))
def test_each_merge_joins_a_nearest_pair(covey, linkage, rows):
    tree = covey.cluster(data=rows, linkage=linkage, n_clusters=1, **METHOD)["linkage_matrix"]
    assert hierarchy.is_valid_linkage(np.array(tree))
    clusters = {number: rows[[number]] for number in range(len(rows))}
    gaps = {(a, b): np.linalg.norm(rows[a] - rows[b]) for b in clusters for a in range(b)}
    for number, (a, b, height, size) in enumerate(tree, len(rows)):
        assert [gaps[a, b], min(gaps.values())] == pytest.approx([height] * 2, rel=1e-6, abs=1e-12)
        merged = np.vstack([clusters.pop(a), clusters.pop(b)])
        assert len(merged) == size
        gaps = {pair: gap for pair, gap in gaps.items() if not {a, b} & set(pair)}
        gaps |= {
            (c, number): distance_by_definition(clusters[c], merged, linkage) for c in clusters
        }
        clusters[number] = merged


@pytest.mark.parametrize("linkage", LINKAGES)
@given(rows=tables(), share=st.floats(0.01, 1.1))
def test_a_threshold_cuts_where_scipy_does(covey, linkage, rows, share):
    tree = hierarchy.linkage(rows, linkage)
    threshold = tree[:, 2].max() * share * 1.0000123
    result = covey.cluster(data=rows, linkage=linkage, distance_threshold=threshold, **METHOD)
    theirs = hierarchy.fcluster(tree, threshold, "distance")
    assert result["labels"] == in_order_of_appearance(theirs)


def test_clusters_exactly_at_the_threshold_stay_apart(covey):
    result = covey.cluster(data=[[0], [1], [3]], linkage="single", distance_threshold=2, **METHOD)
    assert result["labels"] == [0, 0, 1]


@pytest.mark.parametrize("linkage", LINKAGES[2:])
@given(rows=tables(min_columns=2), k=st.integers(2, 5))
def test_precomputed_distances_give_what_their_rows_do(covey, linkage, rows, k):
    body = {"linkage": linkage, "n_clusters": k, **METHOD}
    from_rows = covey.cluster(data=rows, **body)
    result = covey.cluster(data=squareform(pdist(rows)), metric="precomputed", **body)
    np.testing.assert_allclose(result["linkage_matrix"], from_rows["linkage_matrix"], rtol=1e-7)
    assert result["scores"]["silhouette"] == pytest.approx(from_rows["scores"]["silhouette"])
    assert result["centroids"] is None


@pytest.mark.parametrize(
    ("options", "pointer"),
    [
        ({}, "#/n_clusters"),
        ({"n_clusters": 2, "distance_threshold": 1}, "#/n_clusters"),
        ({"n_clusters": 2, "metric": "manhattan"}, "#/linkage"),
        ({"n_clusters": 2, "metric": "cosine", "linkage": "centroid"}, "#/linkage"),
    ],
)
def test_options_that_conflict_are_refused(covey, options, pointer):
    assert pointers(covey.refusal("/cluster", data=SIX + 1, **options, **METHOD)) == [pointer]


def test_a_threshold_of_zero_merges_only_identical_rows(covey):
    result = covey.cluster(data=[[1], [2], [1], [4]], method="agglomerative", distance_threshold=0)
    assert result["labels"] == [0, 1, 0, 2]
