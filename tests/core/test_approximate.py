"""The approximate search for neighbors, and the methods and models that rest on it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from app.core.cluster.predictor import Predictor
from app.core.neighbors.graph import kneighbors_graph, resolve
from app.core.reduction.transformers import NeighborMap
from tests.support.core import estimator, fit, labels_of, points, scipys, threads
from tests.support.samples import blobs

ROWS, GROUPS = blobs(0, 3_000, 20, 6)


def graph_of(rows, metric="euclidean"):
    return kneighbors_graph(points(rows, metric), 10, neighbors="approximate")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_it_finds_nearly_all_the_neighbours_at_their_true_distances(metric):
    graph, distances = graph_of(ROWS, metric), scipys(ROWS, ROWS, metric)
    np.fill_diagonal(distances, np.inf)
    found = np.take_along_axis(distances, graph.indices, axis=1)
    assert graph.distances * points(ROWS, metric).unit == pytest.approx(found, rel=1e-4)
    assert (found <= np.sort(distances)[:, 9:10]).mean() > 0.95


def test_the_graph_is_the_same_on_any_number_of_threads():
    rows = blobs(1, 20_000, 30, 4)[0]
    alone = graph_of(rows)
    with threads(3):
        together = graph_of(rows)
    assert np.array_equal(alone.indices, together.indices)
    assert np.array_equal(alone.distances, together.distances)


def test_copies_a_wild_row_and_a_tight_group_get_their_own_neighbours():
    rows = np.vstack([ROWS, ROWS[:1].repeat(30, axis=0), 5 + 1e-9 * ROWS[:50], 1e15 + ROWS[:1]])
    graph = graph_of(rows)
    assert not graph.distances[3_000:3_030].any()
    exact = np.sort(cdist(rows[3_030:3_080], rows))[:, 1:11]
    assert graph.distances[3_030:3_080] * points(rows).unit == pytest.approx(exact, rel=1e-3)
    assert (graph.indices != np.arange(len(rows))[:, None]).all()


def test_auto_is_exact_while_that_is_quick():
    wide, narrow = (points(np.eye(40_000, width)) for width in (50, 2))
    assert [resolve("auto", each, 15) for each in (points(ROWS), narrow)] == ["exact"] * 2
    assert (resolve("auto", wide, 15), resolve("exact", wide, 15)) == ("approximate", "exact")
    assert resolve("approximate", points(ROWS, "manhattan"), 15) == "exact"


@pytest.mark.parametrize("name", ["leiden", "spectral", "hdbscan", "dbscan"])
def test_a_clustering_agrees_with_the_exact_one_and_its_model_with_it(name):
    found = fit(estimator(name, 6, neighbors="approximate"), ROWS)
    assert found.method.neighbors == "approximate"
    assert adjusted_rand_score(labels_of(estimator(name, 6), ROWS), found.labels) > 0.98
    model = Predictor.from_state(found.predictor().state())
    assert len(model.cells.centers) > 16
    assert model.predict(ROWS).clusters.tolist() == found.labels.tolist()
    assert (model.predict(ROWS + 0.01).clusters == found.labels).mean() > 0.98


@pytest.mark.parametrize(("name", "options"), [("umap", {}), ("tsne", {"max_iter": 300})])
def test_a_map_keeps_the_groups_apart_and_its_model_places_a_fitted_row_exactly(name, options):
    found = fit(estimator(name, neighbors="approximate", **options), ROWS)
    assert found.method.neighbors == "approximate"
    assert found.trustworthiness > 0.93
    model = NeighborMap.from_state(found.transformer().state())
    assert np.array_equal(model.transform(ROWS), found.coordinates)
    nearest = cdist(model.transform(ROWS[:200] + 0.3), found.coordinates).argmin(axis=1)
    assert GROUPS[nearest].tolist() == GROUPS[:200].tolist()
