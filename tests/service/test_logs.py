"""`group_by` and `pivot`."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from app.errors import TooLargeError
from tests.support.direct import Direct

LOG = {
    "columns": ["customer", "day", "spend", "channel", "region"],
    "data": [
        ["ann", "2024-01-01", 10, "web", "North"],
        ["bo", "2024-01-05", 100, "shop", "South"],
        ["ann", "2024-01-21", 30, "shop", None],
        ["cy", "2024-01-31", 7, "web", "South"],
        ["ann", "2024-01-11", None, "web", "North"],
        [None, "2024-01-02", 1, "web", "North"],
    ],
}
GROUPED = {"group_by": "customer", "n_clusters": 3}


def test_a_log_becomes_a_row_for_each_group(direct):
    result = direct.cluster(**LOG, **GROUPED, exclude=["region"])
    assert result["index"] == ["ann", "bo", "cy"]
    assert dict(
        zip(result["features"], np.transpose(result["centroids"]).round(3).tolist(), strict=True)
    ) == {
        "rows": [3, 1, 1],
        "days since last day": [10, 26, 0],
        "days since first day": [30, 26, 0],
        "total spend": [40, 100, 7],
        "mean spend": [20, 100, 7],
        "share of channel=shop": [0.333, 1, 0],
        "share of channel=web": [0.667, 0, 1],
    }
    assert "rows_without_group" in [warning["code"] for warning in result["warnings"]]
    reasons = {each["column"]: each["reason"] for each in result["preparation"]}
    assert reasons["total spend"].startswith('The total of "spend"')


def test_a_column_of_the_log_stands_for_those_made_from_it(direct):
    result = direct.cluster(
        **LOG, **GROUPED, features=["spend", "rows"], describe=["region"], include=["breakdowns"]
    )
    assert result["features"] == ["total spend", "mean spend", "rows"]
    assert result["breakdowns"][0]["counts"] == [[1, 0], [0, 1], [0, 1]]


@pytest.fixture
def purchases(rng):
    customers = np.concatenate([np.arange(40), rng.integers(20, size=400)])
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=440), "D")
    frame = pd.DataFrame({"customer_id": customers + 100, "date": days.strftime("%Y%m%d")})
    return frame.assign(amount=rng.lognormal(3, 0.3, 440).round(2), note="none")


def test_a_model_takes_a_raw_log_and_an_export_has_a_row_for_each_group(direct, purchases):
    body = {"dataset": direct.upload(purchases.to_csv(index=False)), "group_by": "customer_id"}
    result = direct.cluster(**body, save_as="buyers")
    assert result["index"] == list(range(100, 140))
    assert set(result["labels"][:20]).isdisjoint(result["labels"][20:])
    assert (
        direct.cluster(dataset=body["dataset"], **result["parameters"])["labels"]
        == result["labels"]
    )
    assert direct.predict("buyers", dataset=body["dataset"])["labels"] == result["labels"]
    assert not direct.result("/models/buyers/drift", dataset=body["dataset"])["drifted"]
    # One customer's rows do not move the end of the log.
    own = purchases[purchases.customer_id == 125].drop(columns="note").to_dict("records")
    alone = direct.predict("buyers", data=own)
    assert (alone["index"], alone["labels"]) == ([125], [result["labels"][25]])
    assert alone["distances"] == pytest.approx(
        direct.predict("buyers", dataset=body["dataset"])["distances"][25:26]
    )
    rows = list(
        csv.DictReader(io.StringIO(direct.export("/cluster", "csv", "original", **body).decode()))
    )
    assert [int(row["rows"]) for row in rows] == purchases.groupby("customer_id").size().tolist()
    assert direct.cluster(**body, save_as="buyers")["changes"]["moved_share"] == 0


@pytest.mark.parametrize("path", ["/reduce", "/select-k", "/evaluate"])
def test_the_other_analyses_group_too(direct, purchases, path):
    labels = {"labels": [0, 1] * 20} if path == "/evaluate" else {}
    rows = purchases.to_dict("records")
    assert (
        direct.result(path, data=rows, group_by="customer_id", prepare="auto", **labels)[
            "n_samples"
        ]
        == 40
    )


@pytest.mark.parametrize(
    ("keys", "in_order"),
    [
        (["31-01-2024", "01-02-2024", "15-12-2023"], ["2023-12-15", "2024-01-31", "2024-02-01"]),
        ([9, 10, 2], ["when=2", "when=9", "when=10"]),
        (["March", "April", "January"], ["when=January", "when=March", "when=April"]),
    ],
)
def test_a_pivot_has_a_cell_for_each_step_in_order(direct, keys, in_order):
    rows = [
        {"store": s, "when": key, "sales": s * n} for s in (1, 2) for n, key in enumerate(keys, 1)
    ]
    body = {"data": [*rows, rows[0]], "group_by": "store", "n_clusters": 2}
    result = direct.cluster(
        **body, pivot={"columns": "when", "values": "sales"}, save_as="stores", refit="fresh"
    )
    assert (result["features"], result["centroids"]) == (in_order, [[3, 2, 2], [6, 2, 4]])
    assert direct.predict("stores", data=rows[3:])["labels"] == result["labels"][1:]
    assert direct.cluster(**body, pivot={"columns": "when"})["centroids"] == [[1, 2, 1], [1, 1, 1]]


def test_a_week_that_went_unrecorded_is_a_gap_and_a_product_not_bought_is_0(direct):
    rows = [{"store": s, "week": w, "item": f"i{w}", "sales": 5} for s in "ab" for w in range(9)][
        1:
    ]
    body = {"data": rows, "group_by": "store", "n_clusters": 1}
    refusal = direct.refusal("/cluster", **body, pivot={"columns": "week", "values": "sales"})
    assert refusal["column"] == "week=0"
    assert (
        direct.cluster(**body, pivot={"columns": "item", "values": "sales"})["centroids"][0][0]
        == 2.5
    )


def test_what_cannot_be_grouped_is_refused(direct, tmp_path):
    for fields, pointer in [
        ({"group_by": "nobody"}, "#/group_by"),
        ({"pivot": {"columns": "day"}}, "#/pivot"),
        ({"group_by": "customer", "pivot": {"columns": "week"}}, "#/pivot/columns"),
        ({"group_by": "customer", "labels_true": "channel"}, "#/labels_true"),
    ]:
        assert direct.refusal("/cluster", **LOG, **fields)["errors"][0]["pointer"] == pointer
    rows = [{"who": f"w{n}", "what": f"p{n}"} for n in range(200)]
    with pytest.raises(TooLargeError, match="200 groups by 200 columns"):
        Direct(tmp_path, max_cells=10_000).cluster(
            data=rows, group_by="who", pivot={"columns": "what"}
        )
