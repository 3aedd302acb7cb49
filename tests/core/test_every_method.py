"""What holds for every method in the registry. A new one is checked here with no change."""

import dataclasses
import io
import json
import pickle
from dataclasses import fields
from typing import get_args

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from app.core.cluster.base import CenterClustering, SizedClusterer
from app.core.cluster.kmeans import KMeans
from app.core.cluster.predictor import NOISE
from app.core.errors import DataError, ParameterError, TooFewRowsError
from app.core.metrics import BY_NAME, METRICS
from app.core.points import Points
from app.service import registry
from app.service.models.loading import from_stored, to_stored
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.reduce import BaseReduceRequest
from app.storage import archive
from tests.support.core import (
    digits,
    estimator,
    features,
    fit,
    labels_of,
    needs_k,
    points,
    scipys,
    suited,
    threads,
)
from tests.support.samples import (
    awkward_tables,
    blobs,
    in_order_of_appearance,
    n_distinct,
    seeds,
    tables,
)

CLUSTERERS = [method.name for method in registry.CLUSTERERS]
REDUCERS = [method.name for method in registry.REDUCERS]
ROWS, GROUPS = blobs(5, 90, 6, 3, spread=0.3)
NEW_ROWS = ROWS + np.random.default_rng(0).normal(0, 0.1, ROWS.shape)

every_method = pytest.mark.parametrize("name", registry.METHODS)
every_clusterer = pytest.mark.parametrize("name", CLUSTERERS)


def fit_if_enough_rows(method, rows):
    try:
        return fit(method, rows)
    except TooFewRowsError:
        assert n_distinct(rows) < 30
        return assume(False)


def assert_finds_the_groups(labels, groups):
    """A method that has noise may leave a few rows out."""
    clustered = labels != NOISE
    assert clustered.mean() > 0.95
    assert labels[clustered].tolist() == in_order_of_appearance(groups[clustered])


def offered_metrics(name):
    field = registry.METHODS[name].schema.model_fields.get("metric")
    return get_args(field.annotation) if field else ("euclidean",)


@every_method
def test_the_schema_and_the_estimator_agree(name):
    method = registry.METHODS[name]
    defaults = {part.name: part.default for part in fields(method.estimator)}
    for parameter, default in defaults.items():
        field = method.schema.model_fields[parameter]
        assert default == (dataclasses.MISSING if field.is_required() else field.default)
    base = BaseClusterRequest if name in CLUSTERERS else BaseReduceRequest
    own = method.schema.model_fields.keys() - base.model_fields.keys()
    of_the_service = {"metric", "affinity", "include", "known_labels"}
    assert own - of_the_service <= defaults.keys(), "a field has no effect"
    assert not method.select_k or issubclass(method.estimator, SizedClusterer)
    assert ": " in method.schema.__doc__


@every_method
@pytest.mark.parametrize("metric", METRICS)
def test_a_metric_is_honoured_or_refused_as_the_schema_says(name, metric):
    takes_linkage = "linkage" in registry.METHODS[name].schema.model_fields
    method = estimator(name, 3, **({"linkage": "average"} if takes_linkage else {}))
    data = suited(ROWS, metric)
    if metric not in offered_metrics(name):
        with pytest.raises(ParameterError) as refusal:
            fit(method, data, metric)
        assert refusal.value.path == ["metric"]
    elif name in REDUCERS:
        found = fit(method, data, metric)
        assert labels_of(KMeans(3), found.coordinates) == in_order_of_appearance(GROUPS)
    else:
        assert_finds_the_groups(fit(method, data, metric).labels, GROUPS)


@pytest.mark.parametrize("name", [n for n in CLUSTERERS if "precomputed" in offered_metrics(n)])
@pytest.mark.parametrize(
    "metric", ["euclidean", *(n for n, m in METRICS.items() if not (m.has_mean or m.is_matrix))]
)
def test_a_metric_gives_what_its_distances_do(name, metric):
    """One cloud, which each metric cuts in its own way."""
    rows = np.random.default_rng(3).standard_t(3, (150, 3))
    options = {"agglomerative": {"linkage": "single"}, "hdbscan": {"min_samples": 1}}
    options["leiden"] = {"n_clusters": 12}
    method = estimator(name, 12, **options.get(name, {}))
    assert labels_of(method, rows, metric) == labels_of(
        method, scipys(rows, rows, metric), "precomputed"
    )


@pytest.mark.slow
@every_clusterer
@given(rows=tables(), k=st.integers(2, 6), shift=st.floats(-1e5, 1e5), power=st.floats(-20, 20))
def test_a_shift_or_a_change_of_unit_changes_no_label(name, rows, k, shift, power):
    method = estimator(name, k)
    if name == "ensemble":
        # Its halves are drawn by the rows' values, so where it must cut noise, a shift is a seed.
        method, rows = estimator(name, 3), ROWS[:30]
    labels = fit_if_enough_rows(method, rows).labels.tolist()
    assert labels_of(method, rows + shift * np.arange(1, rows.shape[1] + 1)) == labels
    assert labels_of(method, rows * 10**power) == labels


@every_clusterer
@settings(max_examples=3)
@given(seed=seeds)
def test_clear_groups_are_found_in_any_order_of_the_rows(name, seed):
    order = np.random.default_rng(seed).permutation(len(ROWS))
    assert_finds_the_groups(fit(estimator(name, 3), ROWS[order]).labels, GROUPS[order])


@every_clusterer
@given(rows=awkward_tables(), k=st.integers(1, 8))
def test_labels_are_in_order_shared_by_copies_and_given_again_by_the_model(name, rows, k):
    k = min(k, n_distinct(rows))
    found = fit_if_enough_rows(estimator(name, k), rows)
    clustered = found.labels[found.labels != NOISE].tolist()
    assert clustered == in_order_of_appearance(clustered)
    assert len(set(clustered)) == k or not needs_k(name)
    assert n_distinct(np.column_stack([rows, found.labels])) == n_distinct(rows)
    assert found.predictor().predict(rows).clusters.tolist() == found.labels.tolist()


@every_clusterer
@pytest.mark.parametrize("scale", ["none", "standard"])
@settings(max_examples=5)
@given(rows=tables(min_rows=30))
def test_centroids_are_in_the_callers_units(name, scale, rows):
    prepared = features(rows, scale)
    found = estimator(name, 3).fit(prepared.points())
    if isinstance(found, CenterClustering):
        scaled = prepared.preprocessor.transform_features(found.centroids(prepared))
        np.testing.assert_allclose(found.points.transform(scaled), found.centers, atol=1e-9)
    else:
        means = [rows[found.labels == c].mean(axis=0) for c in range(found.labels.max() + 1)]
        np.testing.assert_allclose(
            found.centroids(prepared), np.reshape(means, (-1, rows.shape[1])), atol=1e-9
        )


@every_method
def test_a_fit_repeats_on_any_threads_and_from_its_resolved_parameters(name):
    rows, reports = blobs(1, 400, 12, 4, spread=5)[0], []
    given_points = points(rows)
    found = estimator(name, 4).fit(given_points, lambda share, stage: reports.append(share))
    assert given_points.values.tolist() == points(rows).values.tolist()
    assert all(0 <= share <= 1 for share in reports)
    with threads(5):
        assert digits(fit(found.method, rows)) == digits(found)


@every_method
def test_a_stored_model_answers_as_the_fitted_one(name):
    prepared = features(ROWS, "standard")
    found = estimator(name, 3).fit(prepared.points())
    model = found.predictor() if name in CLUSTERERS else found.transformer()
    layout, arrays = to_stored(prepared.preprocessor, model)
    file = io.BytesIO(archive.pack("header", json.dumps(layout).encode(), arrays))
    with np.load(file, allow_pickle=False) as stored:
        preprocessor, loaded = from_stored(json.loads(bytes(stored["header"])) | dict(stored))

    rows = preprocessor.transform(features(NEW_ROWS).table).values
    assert rows.tolist() == prepared.preprocessor.transform_features(NEW_ROWS).tolist()
    if name in CLUSTERERS:
        assert digits(loaded.predict(rows)) == digits(model.predict(rows))
        assert np.mean(loaded.predict(rows).clusters == found.labels) > 0.9
    else:
        assert loaded.transform(rows).tolist() == model.transform(rows).tolist()
        np.testing.assert_allclose(loaded.transform(prepared.values), found.coordinates, atol=1e-9)


@pytest.mark.parametrize("name", ["kmeans", "agglomerative"])
def test_small_groups_stay_apart_beside_a_far_off_majority(name):
    rows = [[1e18]] * 5 + [[0], [1], [10], [11]]
    assert labels_of(estimator(name, 3), rows) == [0] * 5 + [1, 1, 2, 2]


@every_method
def test_whole_weights_give_what_repeated_rows_do_or_are_refused(name):
    rows = blobs(2, 90, 4, 3, spread=2)[0]
    weights = np.random.default_rng(0).integers(0, 4, len(rows))
    method, weighed = estimator(name, 3), features(rows, "standard", sample_weight=weights * 1.0)
    if not method.takes_weights:
        with pytest.raises(ParameterError) as refusal:
            method.fit(weighed.points())
        assert refusal.value.path == ["sample_weight"]
        return
    repeated = features(np.repeat(rows, weights, axis=0), "standard")
    ours, theirs = method.fit(weighed.points()), method.fit(repeated.points())
    if name in REDUCERS:
        found = np.repeat(ours.coordinates, weights, axis=0)
        np.testing.assert_allclose(found, theirs.coordinates, atol=1e-9)
        np.testing.assert_allclose(ours.explained_variance, theirs.explained_variance)
        return
    assert in_order_of_appearance(np.repeat(ours.labels, weights)) == theirs.labels.tolist()
    # Mini-batches and EM stop near their optimum, not at it.
    for field in {"inertia", "bic"} & vars(ours).keys():
        assert getattr(ours, field) == pytest.approx(getattr(theirs, field), rel=1e-3)


@pytest.mark.parametrize(
    ("parameters", "name"),
    [({"init": "kmeans++"}, "init"), ({"n_clusters": 0}, "n_clusters"), ({"tol": np.nan}, "tol")],
)
def test_an_estimator_refuses_a_parameter_out_of_its_range(parameters, name):
    with pytest.raises(ParameterError, match=f"`{name}` should be") as refusal:
        KMeans(**{"n_clusters": 2} | parameters)
    assert refusal.value.path == [name]


@pytest.mark.parametrize(("row", "metric"), [([1, np.nan], "euclidean"), ([0, 0], "cosine")])
def test_points_refuse_a_row_that_cannot_be_measured(row, metric):
    with pytest.raises(DataError) as refusal:
        Points.of(np.array([[1.0, 2], row]), METRICS[metric])
    assert pickle.loads(pickle.dumps(refusal.value)).message.row == 1


def test_every_metric_is_itself_once_pickled():
    assert all(pickle.loads(pickle.dumps(each)) is each for each in BY_NAME.values())
