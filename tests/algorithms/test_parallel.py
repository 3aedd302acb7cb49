"""Input large enough to be cut into pieces: the number of threads must not show in a result."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.cluster import KMeans

from app.core.neighbors.graph import kneighbors_graph
from app.core.points import Points
from tests.support.harness import Service
from tests.support.samples import blobs, in_order_of_appearance

ROWS, GROUPS = blobs(0, 20_000, 30, 6, spread=6)
ROWS = ROWS.round(3)
REQUESTS = [
    ("/cluster", 20_000, {"n_clusters": 9, "sample_size": 3_000}),
    ("/cluster", 20_000, {"n_clusters": 9, "n_init": 1, "scores": False}),
    ("/cluster", 900, {"method": "affinity_propagation"}),
    ("/cluster", 3_000, {"method": "spectral", "n_clusters": 6}),
    ("/cluster", 2_000, {"method": "agglomerative", "n_clusters": 6}),
    ("/reduce", 20_000, {"n_components": 5}),
    ("/reduce", 1_500, {"method": "tsne", "max_iter": 250}),
    ("/select-k", 3_000, {"k_max": 6}),
]


@pytest.fixture(scope="module")
def one_and_five(tmp_path_factory):
    services = [Service(tmp_path_factory.mktemp("threads") / "data", threads=n) for n in (1, 5)]
    yield services
    for service in services:
        service.stop()


@pytest.mark.parametrize(("path", "n_rows", "body"), REQUESTS, ids=range(len(REQUESTS)))
def test_one_thread_and_five_give_the_same_digits(one_and_five, path, n_rows, body):
    one, five = (service.result(path, data=ROWS[:n_rows], **body) for service in one_and_five)
    assert one == five


def test_one_start_over_many_blocks_ends_where_scikit_learn_does(covey):
    theirs = KMeans(9, init=ROWS[:9], tol=0).fit(ROWS)
    ours = covey.cluster(data=ROWS, n_clusters=9, init=ROWS[:9], tol=0, scores=False)
    assert ours["labels"] == in_order_of_appearance(theirs.labels_)
    assert (ours["inertia"], ours["n_iter"]) == (pytest.approx(theirs.inertia_), theirs.n_iter_)


def test_a_silhouette_over_many_blocks_is_scikit_learns(covey):
    rows, labels = ROWS[:9_001], GROUPS[:9_001]
    ours = covey.evaluate(data=rows, labels=labels, include=["silhouette_samples"])
    np.testing.assert_allclose(
        ours["silhouette_samples"], metrics.silhouette_samples(rows, labels), atol=1e-9
    )


@pytest.mark.parametrize("n_columns", [1, 9], ids=["by tree", "by every pair"])
def test_neighbors_among_duplicates_and_ties_are_the_nearest(n_columns):
    points = Points.of(np.round(ROWS[:2_100, :n_columns] / 8) + 1.7e9)
    found = kneighbors_graph(points, 12)
    distances = cdist(points.values, points.values)
    np.fill_diagonal(distances, np.inf)
    np.testing.assert_allclose(found.distances, np.sort(distances)[:, :12])
    np.testing.assert_allclose(
        found.distances, np.take_along_axis(distances, found.indices, axis=1)
    )
    assert all(len(set(rows)) == 12 for rows in found.indices)
