import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

from app.core.cluster.agglomerative import Agglomerative
from tests.support.core import fit, silhouette
from tests.support.samples import awkward_tables, in_order_of_appearance, tables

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
def test_the_tree_is_scipys(linkage, metric, rows):
    result = fit(Agglomerative(2, linkage=linkage), rows, metric)
    theirs = hierarchy.linkage(pdist(rows, SCIPY_METRICS[metric]), linkage)
    np.testing.assert_allclose(result.linkage_matrix, theirs, rtol=1e-7, atol=1e-13)


@pytest.mark.parametrize("linkage", LINKAGES)
@given(rows=awkward_tables(max_rows=30))
def test_each_merge_joins_a_nearest_pair(linkage, rows):
    tree = fit(Agglomerative(1, linkage=linkage), rows).linkage_matrix.tolist()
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
def test_a_threshold_cuts_where_scipy_does(linkage, rows, share):
    tree = hierarchy.linkage(rows, linkage)
    threshold = tree[:, 2].max() * share * 1.0000123
    result = fit(Agglomerative(None, threshold, linkage), rows)
    theirs = hierarchy.fcluster(tree, threshold, "distance")
    assert result.labels.tolist() == in_order_of_appearance(theirs)


def test_clusters_exactly_at_the_threshold_stay_apart():
    result = fit(Agglomerative(None, 2, "single"), [[0], [1], [3]])
    assert result.labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize("linkage", LINKAGES[2:])
@given(rows=tables(min_columns=2), k=st.integers(2, 5))
def test_precomputed_distances_give_what_their_rows_do(linkage, rows, k):
    method, distances = Agglomerative(k, linkage=linkage), squareform(pdist(rows))
    from_rows, result = fit(method, rows), fit(method, distances, "precomputed")
    np.testing.assert_allclose(result.linkage_matrix, from_rows.linkage_matrix, rtol=1e-7)
    assert silhouette(distances, result.labels, "precomputed") == pytest.approx(
        silhouette(rows, from_rows.labels)
    )


def test_a_threshold_of_zero_merges_only_identical_rows():
    result = fit(Agglomerative(distance_threshold=0), [[1], [2], [1], [4]])
    assert result.labels.tolist() == [0, 1, 0, 2]
