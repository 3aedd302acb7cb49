import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph

from tests.support.harness import SIX, TWO_TRIOS, pointers, warning_codes
from tests.support.samples import blobs, in_order_of_appearance, seeds, tables

METHOD = {"method": "spectral"}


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
def test_planted_communities_are_found_and_their_cut_reported(covey, seed, n_nodes, k):
    weights, groups = planted_graph(seed, n_nodes, k)
    result = covey.cluster(data=weights, affinity="precomputed", n_clusters=k, **METHOD)
    assert result["labels"] == in_order_of_appearance(groups)
    assert result["normalized_cut"] == pytest.approx(normalized_cut(weights, groups))
    assert result["centroids"] is None


@given(rows=tables(min_columns=2), k=st.integers(2, 4))
def test_the_graphs_are_scikit_learns(covey, rows, k):
    result = covey.cluster(
        data=rows, affinity="nearest_neighbors", n_neighbors=7, n_clusters=k, **METHOD
    )
    directed = kneighbors_graph(rows, 7, include_self=True).toarray()
    expected = normalized_cut(directed + directed.T, result["labels"])
    assert result["normalized_cut"] == pytest.approx(expected)

    rows = np.vstack([rows, rows[:5]])
    result = covey.cluster(data=rows, affinity="rbf", gamma=0.01, n_clusters=k, **METHOD)
    expected = normalized_cut(rbf_kernel(rows, gamma=0.01), result["labels"])
    assert result["normalized_cut"] == pytest.approx(expected)


@pytest.mark.parametrize("n_rows", [300, 1_500])
def test_the_labels_are_those_of_the_dense_definition(covey, n_rows):
    rows, _ = blobs(3, n_rows, 5, 5, spread=3)
    directed = kneighbors_graph(rows, 10, include_self=True).toarray()
    weights = directed + directed.T - 2 * np.eye(n_rows)
    roots = np.sqrt(weights.sum(axis=1))
    vectors = np.linalg.eigh(weights / np.outer(roots, roots))[1][:, -5:]
    unit_rows = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    result = covey.cluster(data=rows, affinity="nearest_neighbors", n_clusters=5, **METHOD)
    assert result["labels"] == covey.cluster(data=unit_rows, n_clusters=5)["labels"]


@pytest.mark.parametrize("n_rows", [400, 4_000])
@pytest.mark.parametrize("shape", ["moons", "circles"])
def test_curved_shapes_are_found_by_default(covey, n_rows, shape):
    if shape == "moons":
        rows, truth = make_moons(n_rows, noise=0.07, random_state=0)
    else:
        rows, truth = make_circles(n_rows, noise=0.05, factor=0.5, random_state=0)
    labels = covey.cluster(data=rows, n_clusters=2, **METHOD)["labels"]
    assert adjusted_rand_score(truth, labels) > 0.98


def test_a_long_chain_where_lanczos_stalls_is_cut_in_the_middle(covey):
    sizes = covey.cluster(data=np.arange(30_000)[:, None], n_clusters=2, scores=False, **METHOD)[
        "sizes"
    ]
    assert sizes == pytest.approx([15_000, 15_000], rel=0.01)


def test_a_far_outlier_does_not_claim_a_cluster(covey):
    rows, truth = make_moons(300, noise=0.07, random_state=0)
    labels = covey.cluster(data=np.vstack([rows, [1e4, 1e4]]), n_clusters=2, **METHOD)["labels"]
    assert adjusted_rand_score(truth, labels[:-1]) > 0.98


def test_spare_components_join_their_nearest(covey):
    rows = np.concatenate([np.linspace(0, 1, 20) + start for start in (0, 100, 10, 110)])
    result = covey.cluster(data=rows[:, None], n_clusters=2, **METHOD)
    assert result["labels"] == ([0] * 20 + [1] * 20) * 2
    assert result["normalized_cut"] == 0
    assert "graph_disconnected" in warning_codes(result)


@pytest.mark.parametrize(("k", "sizes"), [(2, [4, 4]), (3, [3, 4, 1])])
def test_a_graph_may_have_a_node_with_no_edges(covey, k, sizes):
    weights = block_diag(1 - np.eye(3), 1 - np.eye(4), 0)
    result = covey.cluster(data=weights, affinity="precomputed", n_clusters=k, **METHOD)
    assert (result["sizes"], result["normalized_cut"]) == (sizes, 0)


@pytest.mark.parametrize("gamma", [1e-300, 1e-3, 5, 1e300])
def test_any_gamma_gives_the_count_asked_for(covey, gamma):
    result = covey.cluster(data=SIX, affinity="rbf", gamma=gamma, n_clusters=2, **METHOD)
    assert result["labels"] == TWO_TRIOS or gamma == 1e-300
    assert result["n_clusters"] == 2


@pytest.mark.parametrize(
    "options", [{"gamma": 1}, {"n_neighbors": 6}, {"n_neighbors": 3, "affinity": "rbf"}]
)
def test_a_value_that_cannot_be_used_is_refused(covey, options):
    refusal = covey.refusal("/cluster", data=SIX, n_clusters=2, **options, **METHOD)
    assert pointers(refusal) == [f"#/{next(iter(options))}"]


def test_copies_of_one_graph_are_parted_though_their_eigenvalues_repeat(covey):
    size, copies = 150, 5
    one = np.triu(np.random.default_rng(0).random((size, size)) < 0.3, 1)
    between_twins = np.kron(1 - np.eye(copies), np.eye(size)) / 2
    graph = np.kron(np.eye(copies), one + one.T) + between_twins
    result = covey.cluster(data=graph, method="spectral", affinity="precomputed", n_clusters=copies)
    assert result["labels"] == np.repeat(range(copies), size).tolist()
