"""Requests that are valid by construction: each must succeed, and its answer must hold together."""

import csv
import io
import itertools
from typing import Literal, get_args, get_origin

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from app.service.registry import CLUSTERERS, METHODS, REDUCERS
from app.service.schemas.base import RowsRequest
from app.service.schemas.evaluate import EvaluateRequest
from app.service.schemas.select_k import SelectKRequest
from tests.support.core import SIZED, needs_k
from tests.support.samples import awkward_tables, n_distinct, seeds

# A field that takes a number is drawn only if it is listed here.
NUMBERS = {
    "n_clusters": st.integers(1, 8),
    "n_init": st.integers(1, 3),
    "max_iter": st.integers(250, 300),
    "batch_size": st.integers(1, 100),
    "damping": st.floats(0.5, 0.95),
    "eps": st.floats(1e-3, 50),
    "min_samples": st.integers(1, 9),
    "min_cluster_size": st.integers(2, 9),
    "n_neighbors": st.integers(2, 4),
    "n_components": st.integers(1, 2),
    "perplexity": st.floats(1, 20),
    "sample_size": st.integers(3, 200),
    "random_state": seeds,
}
ROW_FIELDS = {*RowsRequest.model_fields, "method", "missing", "scores", "include", "text_encoder"}


def choices(field):
    """Return the values that a field can take, if they are few."""
    kinds = field.annotation, *get_args(field.annotation)
    words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
    return [word for word in words if word != "precomputed"] + [False, True] * (bool in kinds)


@st.composite
def requests(draw, schema, **fixed):
    """Return a body, and the rows that will be used with None for each that will be dropped."""
    rows = draw(
        awkward_tables(40, 90).filter(lambda rows: rows.shape[1] > 2 and n_distinct(rows) > 30)
    )
    options = {
        name: NUMBERS[name] if name in NUMBERS else st.sampled_from(choices(field))
        for name, field in schema.model_fields.items()
        if name not in ROW_FIELDS and (name in NUMBERS or choices(field))
    }
    required = {
        name: options.pop(name)
        for name in ["n_clusters"] * needs_k(fixed.get("method", "pca"))
        if name in options
    }
    body = draw(st.fixed_dictionaries(required, optional=options)) | fixed
    if body.get("metric", "euclidean") != "euclidean" and body.get("method") == "agglomerative":
        body["linkage"] = draw(st.sampled_from(["single", "complete", "average"]))
    if body.get("affinity") == "rbf":
        body.pop("n_neighbors", None)
    if body.get("metric") == "cosine" or body.get("scale") == "rows":
        # Each row gets a direction of its own, which scaling keeps.
        rows = np.random.default_rng(draw(seeds)).standard_normal(rows.shape)
    if body.get("metric") == "haversine":
        rows = np.random.default_rng(draw(seeds)).uniform([-90, -180], [90, 180], (len(rows), 2))
    if body.get("scale") == "counts" and body.get("metric") != "haversine":
        rows = np.random.default_rng(draw(seeds)).poisson(50, rows.shape) * 1.0
    if body.get("metric") in ("gower", "haversine"):
        body.pop("scale", None)
    elif body.get("method") != "pca" and body.get("scale") != "rows" and draw(st.booleans()):
        body |= {} if body.get("metric") == "dtw" else {"pca": 3}
    cells = rows.tolist()
    gaps = draw(st.sets(st.integers(0, len(rows) - 1), max_size=2))
    for row in gaps:
        cells[row][0] = None
    body["missing"] = draw(st.sampled_from(["drop", "mean", "median"]))
    if body.get("metric") in ("haversine", "dtw"):
        body["missing"] = "drop"
    if draw(st.booleans()):
        cells = [{"id": f"r{n}", **dict(enumerate(row))} for n, row in enumerate(cells)]
        body["id_column"] = "id"
    kept = np.array([body["missing"] != "drop" or row not in gaps for row in range(len(rows))])
    return body | {"data": cells}, rows, kept


def used(body, kept):
    return list(itertools.compress(body["data"], kept))


def of_kept_rows(per_row, kept):
    assert [value is not None for value in per_row] == kept.tolist()
    return [value for value in per_row if value is not None]


def check_common_fields(result, body, kept):
    assert result["n_samples"] == kept.sum()
    assert result.get("index") == (
        [f"r{n}" for n in range(len(kept))] if "id_column" in body else None
    )
    given_ones = {
        k: v for k, v in body.items() if k not in ("data", "include", "labels", "save_as", "refit")
    }
    if (asked := given_ones.pop("neighbors", None)) is not None:
        assert result["parameters"]["neighbors"] in {"exact", asked} - {"auto"}
    assert result["parameters"].items() >= given_ones.items()


@pytest.mark.slow
@pytest.mark.parametrize("name", [method.name for method in CLUSTERERS])
@settings(max_examples=8)
@given(st.data())
def test_a_clustering_agrees_with_its_scores_its_model_and_its_export(covey, name, data):
    body, rows, kept = data.draw(requests(METHODS[name].schema, method=name))
    result = covey.cluster(**body, include=["profiles"], save_as=f"valid-{name}")
    check_common_fields(result, body, kept)
    labels, ids = of_kept_rows(result["labels"], kept), result["cluster_ids"]
    assert set(labels) - {-1} == set(ids)
    assert len(ids) == result["n_clusters"] == body.get("n_clusters", len(ids))
    assert (
        result["sizes"]
        == [labels.count(each) for each in ids]
        == [p["size"] for p in result["profiles"]]
    )
    assert np.shape(result["centroids"]) == ((len(ids), rows.shape[1]) if ids else (0,))

    shared = {k: v for k, v in body.items() if k in EvaluateRequest.model_fields}
    assert covey.evaluate(labels=result["labels"], **shared)["scores"] == pytest.approx(
        result["scores"]
    )
    predicted = covey.result(f"/models/valid-{name}/predict", data=used(body, kept))["labels"]
    covey.http.delete(f"/models/valid-{name}").raise_for_status()
    assert predicted == labels
    exported = covey.post("/cluster/export", **body).raise_for_status().text
    clusters = [row["cluster"] for row in csv.DictReader(io.StringIO(exported))]
    assert clusters == ["" if label is None else str(label) for label in result["labels"]]


@pytest.mark.parametrize("name", [method.name for method in REDUCERS])
@settings(max_examples=8)
@given(st.data())
def test_a_reduction_gives_each_row_the_coordinates_that_its_model_does(direct, name, data):
    body, _, kept = data.draw(requests(METHODS[name].schema, method=name))
    result = direct.reduce(**body, save_as=f"valid-{name}")
    check_common_fields(result, body, kept)
    embedding = np.array(of_kept_rows(result["embedding"], kept))
    assert embedding.shape[1] == body.get("n_components", 2)
    assert 0 <= result.get("trustworthiness", 0) <= 1
    again = direct.result(f"/models/valid-{name}/transform", data=used(body, kept))["embedding"]
    # Copies of a row may lie apart on a map, and a new copy then gets the place of any of them.
    gaps = cdist(again, embedding).min(axis=1)
    assert gaps.max() <= 1e-6 * max(1, np.abs(embedding).max())


@pytest.mark.slow
@pytest.mark.parametrize("name", SIZED)
@settings(max_examples=5)
@given(st.data())
def test_the_best_k_is_on_the_curve_and_has_that_many_labels(direct, name, data):
    body, _, kept = data.draw(requests(SelectKRequest, method=name, k_max=5))
    if name != "agglomerative":
        body.pop("linkage", None)
    offered = METHODS[name].schema.model_fields.get("metric")
    if body.get("metric") not in (choices(offered) if offered else ()):
        body["metric"] = "euclidean"
    result = direct.select_k(**body)
    check_common_fields(result, body, kept)
    assert [point["k"] for point in result["curve"]] == [1, 2, 3, 4, 5]
    assert (
        result["best_k"] == (result["votes"][result["criterion"]] or 1) == len(result["centroids"])
    )
    assert set(of_kept_rows(result["labels"], kept)) == set(range(result["best_k"]))


@given(st.data(), st.integers(2, 5))
def test_the_silhouette_is_the_mean_of_the_rows_and_true_labels_score_one(direct, data, k):
    body, rows, kept = data.draw(requests(EvaluateRequest))
    labels = np.arange(len(rows)) % k
    result = direct.evaluate(
        **body, labels=labels, labels_true=k - labels, include=["silhouette_samples"]
    )
    check_common_fields(result, body, kept)
    values = of_kept_rows(result["silhouette_samples"], kept)
    assert -1 <= min(values) <= max(values) <= 1
    assert result["scores"]["silhouette"] == pytest.approx(np.mean(values))
    assert result["scores"]["adjusted_rand_index"] == 1
