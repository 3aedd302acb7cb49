"""An id is no feature, and reaches the result as the caller wrote it."""

import io
import json
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.support.harness import SIX, warning
from tests.support.uploads import dataset, described, npy, parquet, values

X = SIX[:, 0].tolist()
LONG = [-4_000_123_412_341_234_567] + [10_213_407_285_517_231 * 100 + n for n in range(5)]
ROWS = [{"card": card, "x": x} for card, x in zip(LONG, X, strict=True)]
FILES_OF_LONG_IDS = {
    "csv": pd.DataFrame(ROWS).to_csv(index=False),
    "json": json.dumps(ROWS),
    "parquet int64": parquet(pa.Table.from_pylist(ROWS)),
    "parquet decimal": parquet(
        pa.table({"card": pa.array(map(Decimal, LONG), pa.decimal128(38, 0)), "x": X})
    ),
    "npy field": npy(np.array(list(zip(LONG, X, strict=True)), [("card", "i8"), ("x", "f8")])),
}


def assert_exact(covey, column, **rows):
    body, written = rows | {"n_clusters": 2}, list(map(str, LONG))
    assert list(map(str, covey.cluster(id_column=column, **body)["index"])) == written
    for role in ({"id_column": column}, {"exclude": [column]}):
        exported = covey.post("/cluster/export", **role, **body).text
        assert pd.read_csv(io.StringIO(exported), dtype=str)[column].tolist() == written
    table = covey.evaluate(labels=[0] * 6, labels_true=column, include=["contingency"], **rows)
    assert sorted(map(str, table["contingency"]["labels_true"])) == sorted(written)


@pytest.mark.parametrize("form", FILES_OF_LONG_IDS)
def test_long_ids_in_a_file_stay_exact(covey, form):
    uploaded = dataset(covey, FILES_OF_LONG_IDS[form])
    assert [row["card"] for row in uploaded["preview"]] == list(map(str, LONG[:5]))
    assert_exact(covey, "card", dataset=uploaded["id"])


def test_long_ids_in_a_matrix_or_a_request_stay_exact(covey):
    arrays = [[card, int(x)] for card, x in zip(LONG, X, strict=True)]
    assert_exact(covey, "x0", dataset=covey.upload(npy(np.array(arrays))))
    assert_exact(covey, "x0", data=arrays)
    assert_exact(covey, "card", data=ROWS)
    assert covey.cluster(data=ROWS, id_column="card", n_clusters=2)["index"] == LONG


def test_long_ids_stay_exact_in_a_large_body_and_far_down_a_file(direct):
    ids = [*range(2, 200_000, 2), 2**53, 2**53 + 1]
    rows = [[each, 0.125 * (each % 3)] for each in ids]
    assert direct.cluster(data=rows, id_column="x0", n_clusters=2)["index"] == ids
    uploaded = direct.upload(pd.DataFrame(rows, columns=["id", "x"]).to_csv(index=False))
    assert direct.cluster(dataset=uploaded, n_clusters=2)["index"] == list(map(str, ids))


@pytest.mark.parametrize(
    "ids", [["1.1", "1.10", "2.5"], ["1e3", "1000", "10E2"], ["12E3", "7", "45"]]
)
def test_ids_that_look_like_one_number_are_read_as_typed(covey, ids):
    uploaded = covey.upload("x,part\n" + "".join(f"{n * n},{i}\n" for n, i in enumerate(ids)))
    body = {"dataset": uploaded, "id_column": "part", "n_clusters": 2}
    job_id = covey.submit("/cluster", **body)
    assert covey.cluster(**body)["index"] == ids
    covey.http.delete(f"/datasets/{uploaded}")
    assert covey.http.get(f"/jobs/{job_id}/result?wait=30").json()["index"] == ids


@pytest.mark.parametrize(
    ("index", "column"),
    [
        (pd.RangeIndex(1001, 1007, name="id"), "id"),
        (pd.RangeIndex(6, name="respondent"), "respondent"),
        (pd.RangeIndex(50, 20, -5), "row_name"),
        (pd.RangeIndex(6), None),
    ],
)
def test_a_range_that_pandas_keeps_in_the_metadata_names_the_rows(direct, index, column):
    uploaded = direct.upload(pd.DataFrame({"x": X}, index).to_parquet())
    result = direct.cluster(dataset=uploaded, n_clusters=2)
    assert (result["parameters"]["id_column"], result["features"]) == (column, ["x"])
    assert result.get("index") == (column and list(index))


def test_parquets_uuids_name_the_rows(direct):
    ids = [uuid.UUID(int=n) for n in range(6)]
    table = pa.table({"id": pa.array([each.bytes for each in ids], pa.uuid()), "x": X})
    result = direct.cluster(dataset=direct.upload(parquet(table)), n_clusters=2)
    assert result["index"] == list(map(str, ids))


@pytest.mark.parametrize("cells", [[7, 3, 12, 5], [10107, 10107, 10121, ""]])
@pytest.mark.parametrize(
    "title",
    [
        *["customerid", "CUSTOMERID", "Customer No", "Sample Number", "ORDERNUMBER", "GEOID"],
        *["invoice_nr", "Order #", "fips", "Postal Code"],
    ],
)
def test_a_column_that_is_named_like_an_id_is_no_feature(direct, title, cells):
    uploaded = dataset(direct, f"x,{title}\n" + "".join(f"0.{cell}1,{cell}\n" for cell in cells))
    assert described(uploaded, "role") == ["feature", "other" if "" in cells else "id"]
    assert title in warning(uploaded, "id_guessed")
    named = direct.reduce(dataset=uploaded["id"], features=["x", title], missing="mean")
    assert named["features"] == ["x", title]


@pytest.mark.parametrize(
    "title",
    ["paid", "uric acid", "Humid", "Number of orders", "Reynolds number", "steroid", "Chlorid"],
)
def test_a_measurement_that_is_named_a_little_like_an_id_is_a_feature(direct, title):
    uploaded = dataset(direct, f"x,{title}\n0.5,7\n0.1,300\n0.2,12\n")
    assert (described(uploaded, "role"), uploaded["warnings"]) == (["feature", "feature"], [])


@pytest.mark.parametrize("title", ["movieid", "Tag Number", "Survey No.", "StockCode", "UniqueKey"])
def test_a_vaguer_name_is_an_ids_above_numbers_of_one_width(direct, title):
    uploaded = dataset(direct, f"x,{title}\n0.5,70211\n0.1,10993\n0.2,45120\n")
    assert described(uploaded, "role") == ["feature", "id"]


def test_digits_of_one_width_with_leading_zeros_are_codes_and_months_are_not(covey):
    uploaded = dataset(covey, "x,county,month\n0.5,01001,01\n0.1,01001,02\n0.7,56045,11\n")
    assert described(uploaded, "role") == ["feature", "other", "feature"]
    exported = covey.post("/cluster/export", dataset=uploaded["id"], n_clusters=2).text
    assert '"01001"' in exported


@pytest.mark.parametrize(
    ("numbers", "role"),
    [
        (np.random.default_rng(0).permutation(40) + 1, "id"),
        (np.delete(np.arange(1, 13), 4), "id"),
        (np.delete(np.arange(101, 200), slice(None, None, 4)), "id"),
        (np.random.default_rng(0).integers(18, 60, 40), "feature"),
        (np.arange(400, 800, 10), "feature"),
    ],
)
def test_a_running_number_may_be_unsorted_or_have_lost_rows(direct, numbers, role):
    uploaded = dataset(direct, "n,x\n" + "".join(f"{n},0.{n}\n" for n in numbers))
    assert described(uploaded, "role") == [role, "feature"]
    assert values(uploaded)[0][0] == numbers[0]
