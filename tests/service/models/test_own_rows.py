"""A model gives each row of its own table the fit's label, and no label where the fit gave none."""

import csv
import io
from typing import get_args

import numpy as np
import pytest

from app.service import registry
from tests.support.core import needs_k
from tests.support.harness import SIX, warning_codes


def table(seed):
    """Three groups that overlap, with gaps, an empty row, a row of zeros and repeated rows."""
    rng = np.random.default_rng(seed)
    groups = np.arange(72) % 3
    numbers = (rng.normal(0, 4, (72, 3)) + 9 * np.eye(3)[groups]).round(1).astype(object)
    kinds = np.where(rng.random(72) < 0.8, np.array(list("abc"))[groups], "d")
    days = [f"2025-03-{day:02}" for day in rng.integers(1, 29, 72)]
    cells = np.column_stack([numbers, kinds, days])
    cells[rng.random(cells.shape) < 0.06] = "-999"
    cells[0], cells[1, :3], cells[2, 0], cells[-4:] = "", 0, "", cells[5]
    lines = (";".join(map(str, row)).replace(".", ",") for row in cells)
    return "lat;lon;size;kind;day;note\n" + "".join(f"{line};x\n" for line in lines)


def every_fit():
    for method in registry.CLUSTERERS:
        field = method.schema.model_fields.get("metric")
        for metric in get_args(field.annotation) if field else [None]:
            if metric != "precomputed":
                yield pytest.param(method.name, metric, id=f"{method.name}-{metric}")


NUMBERS = {"features": ["lat", "lon", "size"]}
WAYS = {
    None: [
        {"prepare": "auto"},
        NUMBERS | {"missing": "drop"},
        NUMBERS | {"missing": "mean", "pca": 2},
    ],
    "cosine": [{"prepare": "auto"}, NUMBERS | {"missing": "drop", "pca": 2}],
    "gower": [{"prepare": "auto"}, {"exclude": ["day", "note"]}],
    "haversine": [{"prepare": "auto"}],
    "dtw": [NUMBERS | {"missing": "drop", "window": 0.5}],
}


@pytest.mark.slow
@pytest.mark.parametrize(("method", "metric"), list(every_fit()))
def test_under_every_method_metric_and_way_of_reading(direct, name, method, metric):
    fields = {"method": method, "scores": False} | ({"metric": metric} if metric else {})
    fields |= {"n_clusters": 3} if needs_k(method) or method == "auto" else {}
    fields |= {"linkage": "average"} if method == "agglomerative" else {}
    for seed, way in enumerate(WAYS.get(metric, WAYS[None])):
        text = table(seed)
        told = direct.upload(text, na_values=["-999"])
        labels = direct.cluster(dataset=told, **fields, **way, save_as=name)["labels"]
        as_json = list(csv.DictReader(io.StringIO(text), delimiter=";"))
        as_json = [{key: cell or None for key, cell in row.items()} for row in as_json]
        for rows in {"dataset": direct.upload(text)}, {"data": as_json}:
            found = direct.predict(name, **rows)["labels"]
            assert found[1:] == labels[1:], way
            assert found[0] is None


@pytest.mark.parametrize("limit", [{"max_size": 4}, {"min_size": 4}])
def test_under_a_limit_on_sizes(direct, name, limit):
    rows = [[0], [1], [2], [3], [4], [5], [20], [21]]
    fit = direct.cluster(data=rows, n_clusters=2, **limit, save_as=name)
    assert direct.predict(name, data=rows)["labels"] == fit["labels"] == [0] * 4 + [1] * 4
    assert direct.predict(name, data=[[4.5]])["labels"] == [0]


@pytest.mark.parametrize(
    ("fields", "row", "code"),
    [
        ({}, [None, None], "rows_dropped"),
        ({"missing": "drop"}, [None, 1], "rows_dropped"),
        ({"metric": "haversine"}, [None, 1], "rows_dropped"),
        ({"metric": "cosine"}, [0, 0], "zero_rows_dropped"),
    ],
)
def test_a_row_with_no_answer_is_null_and_spoils_no_other(direct, name, fields, row, code):
    direct.cluster(data=SIX + 1, n_clusters=2, **fields, save_as=name)
    alone, beside = (direct.predict(name, data=rows) for rows in ([[1, 2]], [row, [1, 2]]))
    for field in "labels", "distances", "outliers":
        assert beside[field] == [None, *alone[field]]
    assert (beside["n_samples"], warning_codes(beside)) == (1, [code])
    drift = direct.result(f"/models/{name}/drift", data=[row, [1, 2]])
    assert sorted(each["share"] for each in drift["clusters"]) == [0, 1]


def test_an_empty_row_with_a_category_has_no_label(direct, name):
    rows = [{"x": 0, "kind": "a"}, {"x": 9, "kind": "b"}]
    for features in ["x", "kind"], ["kind"]:
        direct.cluster(data=rows, features=features, n_clusters=2, save_as=name)
        found = direct.predict(name, data=[{"x": None, "kind": None}, {"x": None, "kind": "b"}])
        assert [label is None for label in found["labels"]] == [True, False]


@pytest.mark.parametrize("others", [[], [[0, 1], [9, 9]]], ids=["alone", "among others"])
@pytest.mark.parametrize(
    ("fit", "route", "include"),
    [("/cluster", "predict", ["probabilities"]), ("/reduce", "transform", [])],
)
def test_such_a_row_is_blank_in_every_export(direct, name, fit, route, include, others):
    mixture = {"method": "gaussian_mixture", "n_clusters": 2}
    direct.result(fit, data=SIX, **mixture if include else {}, save_as=name)
    path, body = f"/models/{name}/{route}", {"data": [[None, None], *others], "include": include}
    header, blank, *rest = direct.export(path, "csv", **body).decode().splitlines()
    assert (set(blank), len(rest)) == ({","}, len(others))
    assert blank.count(",") == header.count(",") > 1
    for kind, start in ("parquet", b"PAR1"), ("xlsx", b"PK"), ("html", b"<!"):
        assert direct.export(path, kind, **body).startswith(start)
