import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph

from app.core.cluster.kmeans import KMeans
from app.core.cluster.spectral import Spectral
from app.core.metrics import ADJACENCY
from tests.support.core import fit, labels_of, notice_codes, sizes
from tests.support.harness import SIX, TWO_TRIOS
from tests.support.samples import blobs, in_order_of_appearance, seeds, tables


def normalized_cut(weights, labels):
    weights = weights - np.diag(weights.diagonal())
    sides = [np.equal(labels, cluster) for cluster in set(labels)]
    return sum(weights[side][:, ~side].sum() / weights[side].sum() for side in sides)


def planted_graph(seed, n_nodes, k):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(n_nodes) % k
    weights = rng.random((n_nodes, n_nodes)) * np.where(groups[:, None] == groups, 1, 0.02)
    return weights + weights.T, groups


@given(seed=seeds, n_nodes=st.integers(30, 90), k=st.integers(2, 5))
def test_planted_communities_are_found_and_their_cut_reported(seed, n_nodes, k):
    weights, groups = planted_graph(seed, n_nodes, k)
    result = fit(Spectral(k, "precomputed"), weights, ADJACENCY)
    assert result.labels.tolist() == in_order_of_appearance(groups)
    assert result.normalized_cut == pytest.approx(normalized_cut(weights, groups))


@given(rows=tables(min_columns=2), k=st.integers(2, 4))
def test_the_graphs_are_scikit_learns(rows, k):
    result = fit(Spectral(k, "nearest_neighbors", 7), rows)
    directed = kneighbors_graph(rows, 7, include_self=True).toarray()
    expected = normalized_cut(directed + directed.T, result.labels.tolist())
    assert result.normalized_cut == pytest.approx(expected)

    rows = np.vstack([rows, rows[:5]])
    result = fit(Spectral(k, "rbf", gamma=0.01), rows)
    expected = normalized_cut(rbf_kernel(rows, gamma=0.01), result.labels.tolist())
    assert result.normalized_cut == pytest.approx(expected)


@pytest.mark.parametrize("n_rows", [300, 1_500])
def test_the_labels_are_those_of_the_dense_definition(n_rows):
    rows, _ = blobs(3, n_rows, 5, 5, spread=3)
    directed = kneighbors_graph(rows, 10, include_self=True).toarray()
    weights = directed + directed.T - 2 * np.eye(n_rows)
    roots = np.sqrt(weights.sum(axis=1))
    vectors = np.linalg.eigh(weights / np.outer(roots, roots))[1][:, -5:]
    unit_rows = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    result = fit(Spectral(5, "nearest_neighbors"), rows)
    assert result.labels.tolist() == labels_of(KMeans(5), unit_rows)


@pytest.mark.parametrize("n_rows", [400, 4_000])
@pytest.mark.parametrize("shape", ["moons", "circles"])
def test_curved_shapes_are_found_by_default(n_rows, shape):
    if shape == "moons":
        rows, truth = make_moons(n_rows, noise=0.07, random_state=0)
    else:
        rows, truth = make_circles(n_rows, noise=0.05, factor=0.5, random_state=0)
    labels = labels_of(Spectral(2), rows)
    assert adjusted_rand_score(truth, labels) > 0.98


def test_a_long_chain_where_lanczos_stalls_is_cut_in_the_middle():
    result = fit(Spectral(2), np.arange(30_000)[:, None])
    assert sizes(result) == pytest.approx([15_000, 15_000], rel=0.01)


def test_a_far_outlier_does_not_claim_a_cluster():
    rows, truth = make_moons(300, noise=0.07, random_state=0)
    labels = labels_of(Spectral(2), np.vstack([rows, [1e4, 1e4]]))
    assert adjusted_rand_score(truth, labels[:-1]) > 0.98


def test_spare_components_join_their_nearest():
    rows = np.concatenate([np.linspace(0, 1, 20) + start for start in (0, 100, 10, 110)])
    result = fit(Spectral(2), rows[:, None])
    assert result.labels.tolist() == ([0] * 20 + [1] * 20) * 2
    assert result.normalized_cut == 0
    assert "graph_disconnected" in notice_codes(result)


@pytest.mark.parametrize(("k", "expected"), [(2, [4, 4]), (3, [3, 4, 1])])
def test_a_graph_may_have_a_node_with_no_edges(k, expected):
    weights = block_diag(1 - np.eye(3), 1 - np.eye(4), 0)
    result = fit(Spectral(k, "precomputed"), weights, ADJACENCY)
    assert (sizes(result), result.normalized_cut) == (expected, 0)


@pytest.mark.parametrize("gamma", [1e-300, 1e-3, 5, 1e300])
def test_any_gamma_gives_the_count_asked_for(gamma):
    result = fit(Spectral(2, "rbf", gamma=gamma), SIX)
    assert result.labels.tolist() == TWO_TRIOS or gamma == 1e-300
    assert len(sizes(result)) == 2


def test_copies_of_one_graph_are_parted_though_their_eigenvalues_repeat():
    size, copies = 150, 5
    one = np.triu(np.random.default_rng(0).random((size, size)) < 0.3, 1)
    between_twins = np.kron(1 - np.eye(copies), np.eye(size)) / 2
    graph = np.kron(np.eye(copies), one + one.T) + between_twins
    result = fit(Spectral(copies, "precomputed"), graph, ADJACENCY)
    assert result.labels.tolist() == np.repeat(range(copies), size).tolist()
