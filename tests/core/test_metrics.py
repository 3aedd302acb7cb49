"""The metrics that take more than plain numbers."""

import numpy as np
import pytest

from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.dbscan import Dbscan
from app.core.cluster.hdbscan import Hdbscan
from app.core.cluster.kmeans import KMeans
from app.core.cluster.kmedoids import KMedoids
from app.core.distances import distances_to
from app.core.errors import DataError, ParameterError
from app.core.preprocessing.features import Features
from tests.support.core import features, labels_of, points, prepared, scipys
from tests.support.samples import blobs

PACIFIC_AND_POLE = [[10, 179], [-10, 179], [10, -179], [-10, -179], [89, 0], [89, 180]]


def test_gower_leaves_a_gap_out_of_each_pair_and_weighs_the_columns():
    columns = {
        "age": [20, 60, 30, None, None],
        "city": ["Oslo", "Rome", None, "Oslo", None],
        "pay": [1, 5, None, 3, 2],
    }
    found = prepared(
        columns, method="kmedoids", metric="gower", column_weights={"city": 2}
    ).features.points()
    assert distances_to(found, 0) == pytest.approx([0, 1, 0.25, 0.5 / 3, 0.25])
    # These have no column in common with the last two.
    assert distances_to(found, 2) == pytest.approx([0.25, 0.75, 0, 1, 1])


@pytest.mark.parametrize("method", [Hdbscan(10, 4), Dbscan(0.06, 4)], ids=["hdbscan", "dbscan"])
def test_the_density_methods_need_no_matrix_under_gower(method):
    rows = blobs(0, 400, 3, 4)[0]
    labels = labels_of(method, rows, "gower")
    assert max(labels) > 1
    assert labels == labels_of(method, scipys(rows, rows, "gower"), "precomputed")


def test_haversine_is_in_km():
    paris_london_antipode = points(
        [[48.8566, 2.3522], [51.5074, -0.1278], [-48.8566, 182.3522]], "haversine"
    )
    km = distances_to(paris_london_antipode, 0) * paris_london_antipode.unit
    assert km == pytest.approx([0, 343.56, 20_015.1], abs=0.05)
    for eps, labels in (344, [0, 0, -1]), (343, [-1] * 3):
        assert Dbscan(eps, 2).fit(paris_london_antipode).labels.tolist() == labels


@pytest.mark.parametrize("method", [KMeans(2), KMedoids(2), Dbscan(2_500, 2)], ids=repr)
def test_centers_are_on_the_sphere_across_the_date_line_and_the_pole(method):
    places = features(PACIFIC_AND_POLE, metric="haversine")
    pacific, pole = method.fit(places.points()).centroids(places)
    assert [pacific[0], abs(pacific[1]), pole[0]] == pytest.approx([0, 180, 90], abs=1e-6)


def test_a_longitude_given_first_is_refused():
    with pytest.raises(DataError, match="holds 179, but a latitude is from -90 to 90"):
        features(np.flip(PACIFIC_AND_POLE, axis=1), metric="haversine").points()


@pytest.mark.parametrize(
    "method", [KMedoids(5), Hdbscan(4), Agglomerative(5, linkage="average")], ids=repr
)
def test_a_model_under_gower_gives_rows_with_gaps_their_own_labels(rng, method):
    cells = np.where(rng.random((4, 150)) < 0.25, None, rng.choice(list("abc"), (4, 150)))
    fitted = prepared(
        dict(zip("wxyz", cells.tolist(), strict=True)), method="kmedoids", metric="gower"
    ).features
    found = method.fit(fitted.points())
    rows = Features.of(fitted.table, fitted.preprocessor, are_new=True).for_metric()
    assert found.predictor().predict(rows).clusters.tolist() == found.labels.tolist()


def test_a_place_is_never_guessed_or_taken_backwards():
    columns = {"pickupLongitude": [179, -179, None, 178], "pickupLatitude": [10, 10, 10, 10]}
    found = prepared(columns, metric="haversine", prepare="auto").features
    assert found.raw.tolist() == [[10, 179], [10, -179], [10, 178]]
    with pytest.raises(DataError, match="a place cannot be guessed"):
        prepared(columns, metric="haversine", prepare="auto", missing="median")
    with pytest.raises(ParameterError, match="the longitude comes first"):
        prepared(columns, metric="haversine")
