"""The ways of k-means and of the linkages that only many rows take."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

from app.core.cluster import large_kmeans
from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.dbscan import Dbscan
from app.core.cluster.hdbscan import Hdbscan
from app.core.cluster.kmeans import KMeans
from app.core.neighbors.graph import kneighbors
from app.core.points import Points
from tests.support.core import fit, points, threads
from tests.support.samples import blobs


def tight_and_far(rng):
    rows, groups = blobs(0, 30_000, 50, 40, spread=1e-5)
    return rows + 1e-5 * rng.standard_normal(rows.shape) + 1e6 * (groups[:, None] == 0)


KINDS = {
    "noise": lambda rng: rng.standard_normal((30_000, 50)),
    "tight and far": tight_and_far,
    "repeats": lambda rng: rng.standard_normal((900, 50))[rng.integers(900, size=30_000)],
    "narrow": lambda rng: rng.integers(100, size=(500_000, 3)),
}


def test_progress_moves_within_the_last_pass_over_all_centers(rng):
    fractions = []
    with threads(1):
        method = KMeans(210, max_iter=3)
        method.partition(points(KINDS["noise"](rng)), lambda done, _: fractions.append(done))
    assert fractions[-3] < fractions[-2] < fractions[-1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_each_label_is_the_nearest_center_on_any_threads(rng, kind):
    given = points(KINDS[kind](rng))
    assert large_kmeans.suits(given, 210)
    found = KMeans(210, max_iter=12).fit(given)
    some = slice(None, None, len(given) // 10_000)
    squares = cdist(given.values[some], found.centers, "sqeuclidean")
    np.testing.assert_allclose(
        squares[np.arange(len(squares)), found.labels[some]], squares.min(axis=1), rtol=1e-12
    )
    assert len(np.unique(found.labels)) == 210
    errors = np.square(given.values - found.centers[found.labels]).sum()
    assert found.inertia == pytest.approx(errors * given.unit**2)
    with threads(3):
        assert np.array_equal(KMeans(210, max_iter=12).fit(given).centers, found.centers)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_every_one_of_many_groups_gets_a_center(metric):
    rows, groups = blobs(0, 40_000, 64, 150)
    assert adjusted_rand_score(groups, fit(KMeans(150), rows, metric).labels) == 1


def test_on_noise_it_is_as_good_as_scikit_learn(rng):
    rows = KINDS["noise"](rng)
    theirs = cluster.KMeans(200, n_init=1, max_iter=25, random_state=0).fit(rows).inertia_
    assert fit(KMeans(200), rows).inertia < 1.003 * theirs


def test_the_nearest_of_many_is_exact_where_single_precision_cannot_tell(rng):
    known = points(
        np.repeat(rng.standard_normal((200, 30)), 2, axis=0) + 1e-9 * rng.random((400, 30))
    )
    queries = known.transform(rng.standard_normal((10_000, 30)))
    assert np.array_equal(
        kneighbors(known, queries, 1).indices[:, 0], cdist(queries, known.values).argmin(axis=1)
    )


@pytest.mark.slow
@pytest.mark.parametrize("linkage", ["single", "ward"])
@pytest.mark.parametrize("width", [1, 2, 8])
def test_the_merges_are_scipys(rng, linkage, width):
    rows = rng.standard_t(2, (6_000, width))
    ours, theirs = (
        fit(Agglomerative(2, linkage=linkage), rows).linkage_matrix,
        hierarchy.linkage(rows, linkage),
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-7)


@pytest.mark.parametrize("linkage", ["single", "ward"])
def test_ties_and_copies_give_a_whole_tree(linkage):
    grid = np.tile(np.indices((70, 70)).reshape(2, -1).T, (2, 1))
    tree = fit(Agglomerative(2, linkage=linkage), grid).linkage_matrix
    assert hierarchy.is_valid_linkage(tree)
    assert (np.count_nonzero(tree[:, 2] == 0), tree[-1, 3]) == (4_900, 9_800)
    if linkage == "ward":
        assert np.square(tree[:, 2]).sum() / 2 == pytest.approx(9_800 * grid.var(axis=0).sum())


@pytest.mark.parametrize("method", [Hdbscan(min_cluster_size=10), Dbscan(eps=7.5, min_samples=5)])
def test_a_tree_on_the_principal_axes_misses_no_neighbor(rng, method):
    rows = rng.standard_normal((1_200, 40)) + 2 * rng.standard_normal((6, 40)).repeat(200, axis=0)
    peer = cluster.DBSCAN(7.5) if isinstance(method, Dbscan) else cluster.HDBSCAN(10, copy=True)
    assert adjusted_rand_score(peer.fit_predict(rows), fit(method, rows).labels) == 1


def test_many_embeddings_are_not_copied_unless_a_zero_has_a_sign(rng):
    rows = rng.uniform(-0.3, 0.3, (50_000, 100))
    assert Points.of(rows).values is rows
    rows[:2] = [[0.0], [-0.0]]
    assert len(Points.of(rows).distinct) == len(rows) - 1
    assert np.signbit(rows[1]).all()
