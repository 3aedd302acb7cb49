"""A model reads new rows as its fit read its own, and refuses those that it can tell differ."""

import csv
import io

import numpy as np
import pyarrow as pa
import pytest

from tests.support.harness import SIX, TWO_TRIOS, pointers, warning_codes
from tests.support.uploads import parquet, xlsx


def as_objects(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def assert_same(found, wanted):
    assert found["labels"] == wanted["labels"]
    assert found["distances"] == pytest.approx(wanted["distances"])


@pytest.mark.parametrize(("marker", "as_json"), [("-999", -999), ("-9.5", -9.5), ("n.d.", "n.d.")])
@pytest.mark.parametrize("every", [3, 30])
def test_the_fits_marks_for_no_value_are_gaps_in_new_rows(direct, name, marker, as_json, every):
    rows = [
        [as_json if n % every == 0 else n % 3 * 50 + n / 9, n % 3 * 50, "ab"[n % 2]]
        for n in range(1, 61)
    ]
    rows[0][2] = marker
    text = "level,mass,kind\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    told = direct.upload(text, na_values=[marker])
    fit = direct.cluster(dataset=told, prepare="auto", n_clusters=3, save_as=name)
    wanted = direct.predict(name, dataset=told)
    assert wanted["labels"] == fit["labels"]
    for same in (
        {"dataset": direct.upload(text)},
        {"data": rows, "columns": ["level", "mass", "kind"]},
        {"data": as_objects(text)},
    ):
        assert_same(found := direct.predict(name, **same), wanted)
        assert warning_codes(found) == ["gaps_filled"]
        assert not direct.result(f"/models/{name}/drift", **same)["drifted"]


@pytest.mark.parametrize("prepare", ["none", "auto"])
@pytest.mark.parametrize("other", ["7", "2.5"])
def test_a_decimal_mark_that_was_given_holds_for_new_rows(direct, name, prepare, other):
    text = "amount,other\n" + "".join(f"{n},{other}\n" for n in (900, 950, "9.100", "9.150"))
    told = direct.upload(text, decimal=",")
    fit = direct.cluster(
        dataset=told, features=["amount"], prepare=prepare, n_clusters=2, save_as=name
    )
    assert sorted(fit["centroids"]) == [[925], [9_125]]
    for same in {"dataset": direct.upload(text)}, {"data": as_objects(text)}:
        assert_same(direct.predict(name, **same), direct.predict(name, dataset=told))


def test_a_mark_that_the_fits_cells_showed_holds_until_a_file_shows_another(direct, name):
    fitted = direct.upload("amount;rate\n1,5;1\n2,5;1\n9.100;1\n9.150,5;1\n")
    direct.cluster(dataset=fitted, features=["amount"], n_clusters=2, save_as=name)
    for rows, label in (
        ({"dataset": direct.upload("amount\n9.120\n")}, 1),
        ({"data": [{"amount": "9.120"}]}, 1),
        ({"data": [{"amount": "9120,5"}]}, 1),
        ({"data": [{"amount": 9.120}]}, 0),
        ({"dataset": direct.upload("amount,rate\n9.120,0.5\n")}, 0),
        ({"dataset": direct.upload("amount\n9.120\n", decimal=".")}, 0),
    ):
        assert direct.predict(name, **rows)["labels"] == [label], rows


@pytest.mark.parametrize(
    ("cells", "kind"),
    [(["1,5", "2,5"], "category"), (["1.5 kg", "2 kg"], "category"), (["true", "false"], "number")],
)
def test_a_column_with_a_type_of_its_own_is_read_as_in_the_fit(direct, name, cells, kind):
    own = direct.upload("x;y\n" + "".join(f"{cell};1\n" for cell in cells * 2))
    direct.cluster(dataset=own, types={"x": kind}, features=["x"], n_clusters=2, save_as=name)
    found = direct.predict(name, dataset=own)
    assert (found["labels"], found["warnings"]) == ([0, 1, 0, 1], [])


def test_another_unit_is_refused(direct, name):
    fitted = direct.upload("weight,price\n110 lbs,$1\n220 lbs,$9\n")
    direct.cluster(dataset=fitted, n_clusters=2, save_as=name)
    for cells in "200,8", "200lbs,$8":
        text = f"weight,price\n{cells}\n"
        for rows in {"dataset": direct.upload(text)}, {"data": as_objects(text)}:
            found = direct.predict(name, **rows)
            assert (found["labels"], found["warnings"]) == ([1], [])
    for cells, words in ("50 kg,$8", '"weight" is in "kg"'), ("200,€8", '"price" is in "€"'):
        text = f"weight,price\n{cells}\n"
        for rows in {"dataset": direct.upload(text)}, {"data": as_objects(text)}:
            for route in "predict", "drift":
                assert words in direct.refusal(f"/models/{name}/{route}", **rows)["detail"]


SHARES = [7, 12, 15, 45, 80, 95]


def as_percentages(sheet):
    for [cell] in sheet.iter_rows(min_row=2):
        cell.number_format = "0%"


PERCENTAGES = {
    "text": "share\n" + "".join(f"{share}%\n" for share in SHARES),
    "workbook": xlsx(as_percentages, Rows=[["share"], *([share / 100] for share in SHARES)]),
}


@pytest.mark.parametrize("fitted", PERCENTAGES)
@pytest.mark.parametrize("new", PERCENTAGES)
def test_percentages_agree_in_text_and_in_a_workbook(direct, name, fitted, new):
    own = direct.upload(PERCENTAGES[fitted])
    direct.cluster(dataset=own, n_clusters=3, save_as=name)
    found = direct.predict(name, dataset=direct.upload(PERCENTAGES[new]))
    assert_same(found, direct.predict(name, dataset=own))
    assert (found["labels"], found["warnings"]) == ([0, 0, 0, 1, 2, 2], [])


def test_bare_shares_and_percentages_are_not_taken_for_each_other(direct, name):
    whole, parts = ({"data": [{"share": each / by} for each in SHARES]} for by in (1, 100))
    written = {"dataset": direct.upload(PERCENTAGES["text"])}
    for fitted, same, other, wanted in (
        (written, whole, parts, "percentages"),
        (parts, parts, written, "shares of 1"),
    ):
        labels = direct.cluster(**fitted, n_clusters=3, save_as=name)["labels"]
        assert direct.predict(name, **same)["labels"] == labels
        assert wanted in direct.refusal(f"/models/{name}/predict", **other)["detail"]


def test_an_unnamed_column_too_many_is_refused(direct, name):
    three = np.column_stack([SIX, SIX[:, 0]])
    direct.cluster(data=SIX, n_clusters=2, save_as=name)
    for rows, place in (
        ({"data": three}, "data"),
        ({"dataset": direct.upload("7,1,9\n")}, "dataset"),
    ):
        refusal = direct.refusal(f"/models/{name}/predict", **rows)
        assert (pointers(refusal), "3 columns" in refusal["detail"]) == ([f"#/{place}"], True)
    assert direct.predict(name, data=three, columns=["x0", "x1", "x2"])["labels"] == TWO_TRIOS

    direct.cluster(data=three, features=["x0", "x1"], n_clusters=2, save_as=name)
    found = direct.predict(name, data=three)
    assert (found["labels"], found["warnings"]) == (TWO_TRIOS, [])


@pytest.mark.parametrize("extra", ["None", "null", ""])
def test_an_extra_column_is_ignored_whatever_its_name(direct, name, extra):
    direct.cluster(data=[{"x": 0}, {"x": 9}], n_clusters=2, save_as=name)
    rows = [{"x": 0, extra: 1}, {"x": 9, extra: {"a": "b"}}]
    assert direct.predict(name, data=rows)["labels"] == [0, 1]


def test_a_file_that_needs_the_fits_options_is_told_them(direct, name):
    book = xlsx(Costs=[["item", "cost"], *([f"a{n}", n] for n in range(9))], Rows=[["x"], [0], [9]])
    direct.cluster(dataset=direct.upload(book, sheet="Rows"), n_clusters=2, save_as=name)
    detail = direct.refusal(f"/models/{name}/predict", dataset=direct.upload(book))["detail"]
    assert '{"sheet": "Rows"}' in detail


def test_parquet_is_given_the_fits_marks_too(direct, name):
    fitted = direct.upload("x,y\n0,0\n1,1\n-999,9\n9,9\n", na_values=["-999"])
    direct.cluster(dataset=fitted, missing="median", n_clusters=2, save_as=name)
    marked, empty = (
        direct.upload(parquet(pa.table({"x": [x, 0], "y": [9, 0]}))) for x in (-999, None)
    )
    assert_same(direct.predict(name, dataset=marked), direct.predict(name, dataset=empty))
