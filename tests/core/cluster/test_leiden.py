import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

from app.core.cluster.leiden import Leiden
from app.core.errors import ParameterError
from app.core.metrics import ADJACENCY
from tests.support.core import fit, labels_of, notice_codes, sizes
from tests.support.samples import blobs, in_order_of_appearance

DIGITS, CLASSES = load_digits(return_X_y=True)


def ring_of_cliques(count, size):
    edges = np.kron(np.eye(count), 1 - np.eye(size))
    firsts = np.arange(count) * size
    edges[firsts, firsts - 1] = edges[firsts - 1, firsts] = 1
    return edges


def modularity(edges, labels):
    """Newman's definition."""
    degrees = edges.sum(axis=1)
    surplus = edges - np.outer(degrees, degrees) / degrees.sum()
    return surplus[labels == labels[:, None]].sum() / degrees.sum()


def test_a_given_graph_is_cut_into_its_cliques_until_the_resolution_is_low():
    edges = ring_of_cliques(8, 5)
    found = fit(Leiden(affinity="precomputed"), edges, ADJACENCY)
    assert found.labels.tolist() == np.arange(8).repeat(5).tolist()
    assert found.method.resolution == 1
    assert found.modularity == pytest.approx(10 / 11 - 1 / 8)
    assert sizes(fit(Leiden(0.2, affinity="precomputed"), edges, ADJACENCY)) == [10] * 4


def test_the_modularity_counts_weights_and_leaves_out_loops_as_spectral_does(rng):
    edges = rng.random((60, 60)) * (rng.random((60, 60)) < 0.08)
    edges += edges.T
    edges[0], edges[:, 0] = 0, 0
    found = fit(Leiden(affinity="precomputed"), edges, ADJACENCY)
    np.fill_diagonal(edges, 0)
    assert found.modularity == pytest.approx(modularity(edges, found.labels), abs=1e-6)
    assert found.modularity > 0.3


def test_it_chooses_a_resolution_that_finds_the_digits_and_gives_them_again():
    found = fit(Leiden(), DIGITS)
    assert adjusted_rand_score(CLASSES, found.labels) > 0.85
    assert labels_of(found.method, DIGITS) == found.labels.tolist()


@pytest.mark.parametrize("k", [1, 2, 7, 23, 299, 300])
def test_it_makes_exactly_the_number_asked_for(k):
    assert len(sizes(fit(Leiden(n_clusters=k), DIGITS[:300]))) == k


def test_parts_that_no_edge_joins_are_joined_with_a_warning():
    found = fit(Leiden(n_clusters=2), blobs(0, 200, 10, 4)[0])
    assert (len(sizes(found)), len(notice_codes(found))) == (2, 1)


def test_large_groups_on_a_plane_are_not_cut_into_patches(rng):
    groups = np.arange(6_000) % 3
    rows = rng.standard_normal((6_000, 2)) + 15 * groups[:, None]
    assert labels_of(Leiden(), rows) == in_order_of_appearance(groups)


@pytest.mark.parametrize(
    ("method", "field"),
    [(Leiden(1.0, 2), "resolution"), (Leiden(n_neighbors=20), "n_neighbors")],
)
def test_what_cannot_be_done_is_refused(method, field):
    with pytest.raises(ParameterError) as refusal:
        fit(method, DIGITS[:20])
    assert refusal.value.path == [field]
