"""Frames and rows in the many forms that people have them."""

import importlib.util
from datetime import timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from covey import CoveyError, PredictResult
from covey.kinds import Kind
from tests.support.harness import SIX, TWO_TRIOS

CENTERS = [SIX[:3].mean(axis=0).tolist(), SIX[3:].mean(axis=0).tolist()]
WIDE = np.column_stack([[5, 0, 5, 0, 5, 0], SIX, TWO_TRIOS])
WAITS = pd.Series(pd.to_timedelta([1.5, 2, 3, 90_000, 90_001, 90_002], "s"), name="wait")


@pytest.mark.parametrize(
    "labels",
    [
        pd.RangeIndex(4),
        pd.Index([0, 1, 2, 3]),
        pd.Index([3, 2, 1, 0]),
        pd.Index([2021, 2022, 2023, 2024]),
        pd.Index(["a", 0, 1.5, 7]),
        pd.Index(["a ", "b  c", "d\ne", "f"]),
        pd.date_range("2024-01-01", periods=4),
        pd.MultiIndex.from_tuples([("a", ""), ("b", "sum"), ("b", "mean"), ("c", 1)]),
    ],
    ids=lambda labels: str(labels[1]),
)
def test_a_column_is_known_by_its_label_in_a_fit_and_in_new_rows(client, name, labels):
    frame = pd.DataFrame(WIDE, list("uvwxyz"), labels)
    fit = client.cluster(
        frame,
        n_clusters=2,
        features=labels[1:3],
        labels_true=labels[3],
        types={labels[1]: "number"},
        save_as=name,
    )
    assert np.allclose(fit.centroids, CENTERS)
    assert fit.scores["adjusted_rand_index"] == 1
    assert client.predict(name, frame.iloc[:, [2, 1]]).labels.tolist() == TWO_TRIOS
    assert client.predict(name, frame.iloc[4]).labels.to_dict() == {"y": 1}
    assert client.predict(name, frame.iloc[4].to_dict()).labels == [1]


def test_a_number_is_a_position_among_the_frames_own_columns_unless_it_may_be_a_label(client):
    frame = pd.DataFrame(WIDE, list("uvwxyz"), list("abcd"))
    assert client.cluster(frame, n_clusters=2, features=[1, 2]).features == ["b", "c"]
    with pytest.raises(CoveyError, match='"0"'):
        client.cluster(frame.set_axis([1, 2, 3, 4], axis=1), n_clusters=2, features=[0, 1])


def test_decimals_in_rows_and_a_column_with_no_name_are_numbers(client):
    decimals = [[Decimal(each) / 2 for each in row] for row in 2 * SIX + 0.5]
    for table in decimals, pd.DataFrame(SIX + 0.25, columns=["x", ""]):
        assert np.allclose(client.cluster(table, n_clusters=2).centroids, np.add(CENTERS, 0.25))


def test_a_series_is_a_row_or_a_column_as_the_model_of_one_column_needs(client, name):
    frame = pd.DataFrame(SIX, columns=["x", "y"])
    client.cluster(frame["x"], n_clusters=2, save_as=name)
    assert client.predict(name, frame["x"]).labels.tolist() == TWO_TRIOS
    assert client.predict(name, frame.iloc[4]).labels.to_dict() == {4: 1}


@pytest.mark.parametrize(
    "dtype",
    [
        pd.SparseDtype(float, 0),
        pd.SparseDtype(float),
        pd.SparseDtype(int, 0),
        "Int8",
        "UInt64",
        "Float32",
        "float16",
        "int64[pyarrow]",
        "double[pyarrow]",
        object,
    ],
    ids=str,
)
def test_numbers_of_any_dtype_are_the_same_numbers(client, dtype):
    frame = pd.DataFrame(SIX, columns=["x", "y"]).astype(dtype)
    assert np.allclose(client.cluster(frame, n_clusters=2).centroids, CENTERS)


@pytest.mark.parametrize("has_pyarrow", [True, False])
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([7, 9], "category"),
        ([7, 9], "Int64"),
        ([7, 9], "int32[pyarrow]"),
        ([7, 9], pd.SparseDtype(float, 7)),
        ([False, True], "category"),
        ([False, True], "boolean"),
        ([False, True], "bool[pyarrow]"),
        (["a", "b"], "category"),
        (["a", "b"], "string"),
        (["a", "b"], pd.SparseDtype(object)),
        (["a", "b"], pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
        (pd.interval_range(0, 2).tolist(), pd.CategoricalDtype(pd.interval_range(0, 2))),
    ],
    ids=str,
)
def test_a_gap_changes_no_category(client, monkeypatch, name, values, dtype, has_pyarrow):
    if not has_pyarrow:
        monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    cells = [values[n] for n in TWO_TRIOS]
    gappy = pd.DataFrame(
        {"kind": pd.array(cells, dtype).take([*range(6), -1], allow_fill=True), "x": 0.0}
    )
    whole = gappy[:6]
    client.cluster(whole, n_clusters=2, types={"kind": "category"}, save_as=name)
    predicted = client.predict(name, gappy)
    assert predicted.labels.tolist()[:6] == TWO_TRIOS
    assert predicted.distances.tolist()[:6] == pytest.approx([0] * 6)
    assert predicted.distances[6] > 0.1
    assert client.predict(name, whole.iloc[4].to_dict()).distances == pytest.approx([0])


def test_a_code_is_the_same_category_as_an_integer_and_as_a_float(client, name):
    codes = [
        pd.Series(TWO_TRIOS, dtype=kind, name="shop").astype("category") for kind in (int, float)
    ]
    for fitted, new in codes, codes[::-1]:
        client.cluster(fitted, n_clusters=2, features=["shop"], save_as=name)
        assert client.predict(name, new).distances.tolist() == pytest.approx([0] * 6)


@pytest.mark.parametrize(
    "table",
    [
        WAITS.dt.as_unit("ms"),
        WAITS.astype(object),
        WAITS.astype("category"),
        WAITS.astype(pd.ArrowDtype(pa.duration("us"))),
        pl.from_pandas(WAITS.dt.as_unit("ns")),
        pl.from_pandas(WAITS.dt.as_unit("ms")),
        WAITS.dt.as_unit("ns").to_numpy(),
        WAITS.to_frame().to_records(index=False),
        WAITS.to_frame().to_dict("records"),
        [[each] for each in WAITS.dt.as_unit("ns").to_numpy()],
        [[timedelta(seconds=each.total_seconds())] for each in WAITS],
    ],
)
def test_a_duration_is_seconds(client, table):
    assert np.allclose(client.cluster(table, n_clusters=2).centroids, [[6.5 / 3], [90_001]])


def test_one_row_with_a_duration_and_a_date_is_read_as_in_its_frame(client, name):
    frame = WAITS.to_frame().assign(day=pd.date_range("2024-01-01", periods=6, unit="ns"))
    client.cluster(frame, n_clusters=2, types={"day": "date"}, save_as=name)
    wanted = client.predict(name, frame).distances[3]
    of_numpy = {label: column.to_numpy()[3] for label, column in frame.items()}
    polars = pl.from_pandas(frame)
    for row in frame.iloc[3], dict(frame.iloc[3]), of_numpy, polars[3], polars.row(3, named=True):
        assert list(client.predict(name, row).distances) == pytest.approx([wanted])


@pytest.mark.parametrize("labelled", [0, 1])
def test_a_row_with_no_label_is_a_gap_of_the_fields_own_type(labelled):
    values = {"labels": 1, "distances": 0.5, "outliers": True, "probabilities": [0.25, 0.75]}
    raw = {field: [None, value if labelled else None] for field, value in values.items()}
    raw |= {"n_samples": 2, "cluster_ids": [0, 1], "model": {"name": "m", "version": 1}}
    dtypes = {"pandas": ["Int64", "float64", "boolean"], "polars": ["Int64", "Float64", "Boolean"]}
    for library in "pandas", "polars", "numpy":
        result = PredictResult(raw, Kind(library))
        columns = result.labels, result.distances, result.outliers
        assert [str(each.dtype) for each in columns] == dtypes.get(library, ["float64"] * 3)
        for each in *columns, np.asarray(result.probabilities)[:, 1]:
            assert [pd.isna(cell) for cell in each] == [True, not labelled]
        assert f"{2 - labelled} with no label" in repr(result)
