import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.distance import cdist

from app.core.metrics import METRICS
from app.core.neighbors.graph import kneighbors, kneighbors_graph
from app.core.points import Points
from app.core.preprocessing.features import Features
from tests.support.core import features, points, scipys, suited
from tests.support.samples import blobs, tables


@pytest.mark.parametrize("n_columns", [1, 9], ids=["by tree", "by every pair"])
def test_neighbors_among_duplicates_and_ties_are_the_nearest(n_columns):
    points = Points.of(np.round(blobs(0, 2_100, n_columns, 6, spread=6)[0] / 8) + 1.7e9)
    found = kneighbors_graph(points, 12)
    distances = cdist(points.values, points.values)
    np.fill_diagonal(distances, np.inf)
    np.testing.assert_allclose(found.distances, np.sort(distances)[:, :12])
    np.testing.assert_allclose(
        found.distances, np.take_along_axis(distances, found.indices, axis=1)
    )
    assert all(len(set(rows)) == 12 for rows in found.indices)


@pytest.mark.parametrize("metric", [name for name, each in METRICS.items() if not each.is_matrix])
@given(rows=tables(min_columns=2, max_rows=300))
def test_each_metric_finds_the_neighbors_that_scipys_distances_show(metric, rows):
    rows = suited(rows, metric)
    prepared, new = features(rows[5:], metric=metric), rows[:5]
    fitted = prepared.points()
    queries = fitted.transform(Features.of(features(new).table, prepared.preprocessor).for_metric())
    within, across = scipys(rows[5:], rows[5:], metric), scipys(new, rows[5:], metric)
    np.fill_diagonal(within, np.inf)
    graphs = kneighbors_graph(fitted, 4), kneighbors(fitted, queries, 4)
    for graph, expected in zip(graphs, (within, across), strict=True):
        assert graph.indices.tolist() == expected.argsort()[:, :4].tolist()
        nearest = np.sort(expected)[:, :4]
        np.testing.assert_allclose(graph.distances * fitted.unit, nearest, atol=1e-11)


def test_a_lone_row_has_no_neighbors_and_a_radius_of_zero():
    graph = kneighbors_graph(points([[1, 2]]), 5)
    assert (graph.indices.shape, graph.radii.tolist()) == ((1, 0), [0])
