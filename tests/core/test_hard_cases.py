"""Inputs on which other tools' arithmetic goes wrong."""

import numpy as np
import pytest

from app.core.cluster.affinity_propagation import AffinityPropagation
from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.kmeans import KMeans
from app.core.reduction.pca import Pca
from app.core.reduction.tsne import Tsne
from tests.support.core import estimator, fit, labels_of, notice_codes, search, sizes
from tests.support.harness import SIX, TWO_TRIOS
from tests.support.samples import IN_TWO, LINKAGES, SIZED_METHODS, blobs, each_of


def built(method, **options):
    options = method | options
    return estimator(options.pop("method"), **options)


@each_of(IN_TWO)
def test_identical_rows_are_not_split(method):
    assert sizes(fit(built(method), [[1, 1]] * 8 + [[8, 8]] * 2)) == [8, 2]


@each_of(SIZED_METHODS)
@pytest.mark.parametrize("k", [1, 8, 12])
def test_no_cluster_goes_missing(method, k):
    result = fit(built(method, n_clusters=k), [[i * i, i % 3] for i in range(12)])
    assert sorted(set(result.labels.tolist())) == list(range(k))


@each_of(IN_TWO)
def test_cluster_numbers_do_not_follow_the_seed(method):
    for seed in range(8):
        assert labels_of(built(method, random_state=seed), SIX) == TWO_TRIOS


def test_centroid_linkage_may_merge_lower_than_before():
    result = fit(Agglomerative(2, linkage="centroid"), [[0, 0], [10, 0], [5, 9]])
    assert result.labels.tolist() == [0, 0, 1]
    assert [merge[2] for merge in result.linkage_matrix] == pytest.approx([10, 9])


@pytest.mark.parametrize("linkage", LINKAGES)
def test_tied_heights_still_give_the_count_asked_for(linkage):
    result = fit(Agglomerative(2, linkage=linkage), [[0], [1], [2], [3]])
    assert set(result.labels.tolist()) == {0, 1}


@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_tsne_separates_two_heaps_of_identical_rows(n_components):
    rows = [[1, 1, 1]] * 25 + [[2, 2, 2]] * 25
    embedding = fit(Tsne(n_components), rows).coordinates
    assert labels_of(KMeans(2), embedding) == [0] * 25 + [1] * 25


@pytest.mark.parametrize(
    "rows",
    [
        blobs(0, 40, 5, 3)[0],
        blobs(0, 4, 9, 2)[0],
        np.array([[i, -i] for i in range(9)], float),
        np.array([[i, j, i + j, i - j] for i in range(5) for j in range(5)], float),
    ],
    ids=["tall", "wide", "tied loadings", "tied variances"],
)
def test_pca_components_do_not_follow_the_order_of_rows(rows):
    count = min(rows.shape)
    components = fit(Pca(count), rows).components
    for seed in range(5):
        shuffled = np.random.default_rng(seed).permutation(rows)
        again = fit(Pca(count), shuffled).components
        np.testing.assert_allclose(again, components, atol=1e-9)
    first_largest = np.abs(components).round(8).argmax(axis=1)
    assert (components[np.arange(count), first_largest] > 0).all()
    np.testing.assert_allclose(components @ components.T, np.eye(count), atol=1e-9)


def test_pca_ignores_a_large_offset():
    rows = np.array([[i, i % 2] for i in range(20)]) + 1.7e9
    variances = fit(Pca(), rows).explained_variance.tolist()
    assert [round(variances[0], 3), round(variances[1], 4)] == [35.002, 0.2612]
    assert variances == fit(Pca(), rows - 1.7e9).explained_variance.tolist()


@pytest.mark.parametrize("method", ["kmeans", "minibatch_kmeans"])
@pytest.mark.parametrize("seed", range(3))
def test_inertia_never_rises_with_k(method, seed):
    rows = np.random.default_rng(seed).random((150, 12))
    curve = search(rows, estimator(method, 1), k_max=60).curve.values()
    assert (np.diff([point["inertia"] for point in curve]) < 0).all()


def test_oscillation_is_met_with_more_damping():
    rows = blobs(0, 300, 2, 3)[0]
    assert fit(AffinityPropagation(0.5, -20_000), rows).converged is False
    result = fit(AffinityPropagation(preference=-20_000), rows)
    assert result.converged is True
    assert result.method.damping > 0.5
    assert "damping_raised" in notice_codes(result)
