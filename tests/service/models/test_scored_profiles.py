"""An export of new rows says which figures are theirs, and which the fit's."""

import io
import re

import openpyxl
import pytest

FITTED = [{"x": x, "age": 20 + x // 10} for x in (0, 1, 2, 100, 101, 102, 200, 201, 202)]
NEW = [{"x": x} for x in (4, None, 6, 110)]


@pytest.fixture(scope="module")
def model(direct):
    direct.cluster(
        data=FITTED, n_clusters=3, describe=["age"], include=["profiles"], save_as="scored"
    )
    return "/models/scored"


def profiles(direct, path, feature, *titles, **body):
    content = direct.export(path, "xlsx", **body)
    header, *rows = openpyxl.load_workbook(io.BytesIO(content))["Profiles"].values
    assert all(title.startswith(("new_", "fit_")) for title in header[2:] if title != "feature")
    named = [dict(zip(header, row, strict=True)) for row in rows]
    return [[row[title] for title in titles] for row in named if row["feature"] == feature]


@pytest.mark.parametrize("rows_in_a_part", [1, 1000])
def test_the_sheet_gives_the_new_rows_beside_the_fit(direct, model, monkeypatch, rows_in_a_part):
    monkeypatch.setattr("app.formats.parts._MOST_ROWS", rows_in_a_part)
    titles = "new_rows", "new_mean", "new_overall_mean", "fit_rows", "fit_mean", "fit_overall_mean"
    assert profiles(direct, f"{model}/predict", "x", *titles, data=NEW) == [
        [2, 5, 40, 3, 1, 101],
        [1, 110, 40, 3, 101, 101],
        [0, None, 40, 3, 201, 101],
    ]


def test_a_figure_that_the_new_rows_cannot_give_is_blank(direct, model):
    described = profiles(direct, f"{model}/predict", "age", "new_mean", "fit_mean", data=NEW)
    of_drift = profiles(direct, f"{model}/drift", "x", "new_rows", "fit_rows", data=NEW)
    assert (described, of_drift) == ([[None, 20], [None, 30], [None, 40]], [[None, 3]] * 3)


@pytest.mark.parametrize("fields", [{"scale": "rows"}, {"metric": "cosine"}])
def test_no_mean_amount_stands_beside_a_profile_of_shapes(direct, fields):
    table = {"data": [[1, 2, 3], [10, 21, 30], [3, 2, 1], [90, 50, 10]], "columns": list("abc")}
    direct.cluster(**table, n_clusters=2, save_as="shapes", **fields)
    found = profiles(direct, "/models/shapes/predict", "a", "new_rows", "new_mean", **table)
    assert found == [[2, None]] * 2


@pytest.mark.parametrize(
    "fields",
    [{"missing": "median"}, {"missing": "drop"}, {"method": "kmedoids", "metric": "gower"}],
)
def test_the_fits_own_rows_give_its_means_despite_gaps(direct, fields):
    rows = [[0, 1], [1, None], [2, 3], [100, 20], [101, 30], [102, 70]]
    table = {"data": rows, "columns": ["x", "y"]}
    direct.cluster(**table, n_clusters=2, save_as="gaps", **fields)
    titles = "new_mean", "new_overall_mean", "fit_mean", "fit_overall_mean"
    first, second = profiles(direct, "/models/gaps/predict", "y", *titles, **table)
    assert first[:2] + second[:2] == pytest.approx(first[2:] + second[2:])


def test_new_places_are_averaged_across_the_date_line(direct):
    columns, places = ["lat", "lon"], [[0, 179], [1, -179], [50, 10], [51, 12]]
    direct.cluster(data=places, columns=columns, metric="haversine", n_clusters=2, save_as="isles")
    new = {"data": [[0, 179], [0, -175], [50, 14]], "columns": columns}
    assert profiles(direct, "/models/isles/predict", "lon", "new_mean", **new) == [[-178], [14]]


def test_the_report_says_which_rows_each_figure_is_of(direct, model):
    page = direct.export(f"{model}/predict", "html", data=NEW).decode()
    rows = [
        [re.sub("<.*?>", "", cell).strip() for cell in re.findall("<t[hd].*?</t[hd]>", row, re.S)]
        for row in re.findall("<tr>.*?</tr>", page, re.S)
    ]
    assert [list(filter(None, cells)) for cells in zip(*rows[:2], strict=True)][1:] == [
        ["New rows", "2"],
        ["Their share", "67%"],
        [],
        ["Share in the fit", "33%"],
        ["What sets it apart in the fit", "Low x (1, overall 101), low age (20, overall 30)."],
    ]
    assert list(zip(*rows[3:6], strict=True))[1:] == [
        ("Its new rows", "5", ""),
        ("All new rows", "40", ""),
        ("Its rows in the fit", "1", "20"),
        ("All rows in the fit", "101", "30"),
    ]
