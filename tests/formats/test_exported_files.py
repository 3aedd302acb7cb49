"""Files as statistics offices, survey tools, spreadsheets and pandas write them."""

import io
import re
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.support.harness import warning, warning_codes
from tests.support.uploads import dataset, described, npy, parquet, refused, stored, values, xlsx

YEARS = "year,a,b\n2019,1.5,7\n2020,2.5,3\n2021,0.5,4\n"
SALES = pd.DataFrame({"shop": [5, 5, 9, 9], "a": [1, 2, 3, 6], "b": [1.5, 2.5, 4.5, 5.5]})
GROUPED = SALES.groupby("shop").agg({"a": ["mean", "max"], "b": ["mean"]})


def to_excel(frame):
    frame.to_excel(file := io.BytesIO(), engine="openpyxl")
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("land,a,b\nPeru,..,..\nChad,1.5,..\nMali,...,2\n", [[None, None], [1.5, None], [None, 2]]),
        ("geo,a,b\nAT,3.5 b,:\nBE,2.0 p,4 e\nCZ,1,: c\n", [[3.5, None], [2, 4], [1, None]]),
        (
            "freq,unit,geo\\TIME_PERIOD\t2019 \t2020 \nA,PC,AT\t3.5 bp\t: \nA,PC,BE\t2.0 \t4.5 p\n",
            [[3.5, None], [2, 4.5]],
        ),
        ("geo;a;b\nAT;3,5 b;:\nBE;1 200,5;4\n", [[3.5, None], [1200.5, 4]]),
        (xlsx(S=[["geo", "a", "b"], ["AT", "3.5 b", ":"], ["BE", 2, 4]]), [[3.5, None], [2, 4]]),
    ],
    ids=range(5),
)
def test_an_offices_gaps_and_flags_are_read_with_a_warning(direct, content, rows):
    uploaded = dataset(direct, content)
    assert [row[1:] for row in values(uploaded)] == rows
    assert '".."' in warning(uploaded, "marks_removed")


@pytest.mark.parametrize(
    ("first", "read"), [("1.5 b,2.5 p", [1.5, 2.5]), ("n.d.,n.d.", [None] * 2)]
)
def test_a_first_row_of_flags_or_named_gaps_is_no_row_of_units(direct, first, read):
    text = f"geo,a,b\nAT,{first}\nBE,3.5,4.5\nBG,:,5.5\nCY,6.5,7.5\n"
    assert values(dataset(direct, text, na_values="n.d."))[0] == ["AT", *read]


def test_eurostats_workbook_is_read_from_its_sheet_of_data(direct):
    structure = [
        ["Dimension", "Label"],
        ["geo", "Austria"],
        *(["time", y] for y in range(2019, 2023)),
    ]
    data = [
        ["Dataset:", "Unemployment"],
        [],
        ["TIME", "2019", None, "2020", None],
        ["GEO (Labels)"],
        ["Austria", 4.5, None, 6.0, "p"],
        ["Belgium", 5.5, "b", ":", None],
        ["Czechia", 2.0, None, 2.6, None],
    ]
    uploaded = dataset(direct, xlsx(Summary=[["Unemployment"]], Structure=structure, Data=data))
    rows = [[row[name] for name in ("TIME", "2019", "2020")] for row in uploaded["preview"]]
    assert rows == [["Austria", 4.5, 6], ["Belgium", 5.5, None], ["Czechia", 2, 2.6]]


def test_a_table_is_chosen_though_its_sheet_is_named_like_notes(direct):
    workbook = xlsx(Info=[["x", "y"], [1, 2], [3, 4]], Lookup=[["code", "word"], ["a", "b"]])
    assert dataset(direct, workbook)["detected"]["sheet"] == "Info"


def test_letters_are_no_flags_in_a_file_with_no_colons(direct):
    uploaded = dataset(direct, "x,worth\n1,3.5 b\n5,2 m\n2,7\n4,8\n4,9\n")
    assert '"3.5 b"' in direct.refusal("/reduce", dataset=uploaded["id"])["detail"]


@pytest.mark.parametrize(
    "footer",
    [
        "Source: Eurostat\n",
        "Source: Eurostat,,\n",
        "Source: Eurostat, 2024\n",
        "Provisional figures,,\n",
        "\nSpecial value\n:,not available\n\nAvailable flags:\nb,break in series\np,provisional\n",
        ",,\n:,not available,\np,provisional,\n",
        ",,\n,,\nData from database: Indicators,,\nLast Updated: 07/01/2024,,\n",
        '\nFootnotes:\n1,"Over two\nlines, with 5 commas"\n2,"Another"\n\nHow to cite: so\n',
        "Total,4.5,14\n\n* estimated\n",
    ],
    ids=range(9),
)
@pytest.mark.parametrize("more", [0, 300])
def test_what_stands_below_a_table_of_years_is_left_out(direct, footer, more):
    uploaded = dataset(direct, YEARS + "2021,1,1\n" * more + footer)
    assert (uploaded["n_rows"], described(uploaded, "type")) == (3 + more, ["number"] * 3)
    assert (described(uploaded, "missing"), warning_codes(uploaded)) == ([0] * 3, ["rows_skipped"])


@pytest.mark.parametrize("last", ["Chad,,", "Chad,..,..", "Chad,NA,NA", "Chad,oops,3", ",,3"])
def test_a_last_row_with_gaps_or_a_slip_is_still_data(direct, last):
    assert dataset(direct, f"land,a,b\nPeru,1,2\nMali,3,4\nIran,6,5\n{last}\n")["n_rows"] == 4


@pytest.mark.parametrize(
    "header", ["geo,2019.0,2020.0", "geo,2020,2019", "nm,400.5,401.0,401.5,402.0"]
)
def test_years_or_a_scale_are_a_header_however_they_are_written(direct, header):
    more = ",1.5" * (header.count(",") - 2)
    uploaded = dataset(direct, f"{header}\nAT,1950,2010{more}\nBE,7.5,9{more}\n")
    assert (described(uploaded, "name"), uploaded["n_rows"]) == (header.split(","), 2)


@pytest.mark.parametrize(
    "content",
    [GROUPED.to_csv(), to_excel(GROUPED), GROUPED.reset_index().to_csv(index=False)],
    ids=["csv", "xlsx", "no index"],
)
def test_pandas_header_of_two_levels_is_joined(direct, content):
    uploaded = dataset(direct, content)
    assert described(uploaded, "name") == ["shop", "a mean", "a max", "b mean"]
    assert values(uploaded) == [[5, 1.5, 2, 2], [9, 4.5, 6, 5]]
    assert '"b mean"' in warning(uploaded, "header_joined")


@pytest.mark.parametrize(
    ("frame", "names"),
    [
        (GROUPED[[("a", "max"), ("b", "mean")]], ["a max", "b mean"]),
        (
            SALES.assign(year=[2019, 2020] * 2).pivot(index="shop", columns="year"),
            ["a 2019", "a 2020", "b 2019", "b 2020"],
        ),
    ],
)
def test_the_name_below_pandas_header_is_that_of_the_index(direct, frame, names):
    table = stored(direct, dataset(direct, frame.to_csv()))
    assert (table.names, table.index) == (["shop", *names], [5, 9])
    np.testing.assert_array_equal(table.numbers[:, 1:], frame)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",,a,a\n,,mean,max\nyr,r,,\n2019,N,1.5,2\n2020,S,3.5,4\n", "yr,r,a mean,a max"),
        (
            "shop,a,,b,\n,2019,2020,2019,2020\nx,1,2,3,4\ny,5,7,6,9\n",
            "shop,a 2019,a 2020,b 2019,b 2020",
        ),
        (
            "ID,Why?,Use,\n,Response,Web,App\n7,Cheap,Web,\n9,Near,,App\n",
            "ID,Why? Response,Use Web,Use App",
        ),
    ],
)
def test_other_headers_of_two_levels_are_joined(direct, text, names):
    uploaded = dataset(direct, text)
    assert (described(uploaded, "name"), uploaded["n_rows"]) == (names.split(","), 2)


def test_a_surveys_questions_and_options_are_joined(direct):
    text = "Respondent ID,Age?,Rate us,,Spend?\n,Response,Price,Speed,Response\n"
    text += "7,31,4,5,20\n9,45,2,3,8\n"
    names = ["Respondent ID", "Age? Response", "Rate us Price", "Rate us Speed", "Spend? Response"]
    assert described(dataset(direct, text), "name") == names


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("x,y\n\n" + "1,2.5\n" * 300_000 + "3,oops\n", ["Line 300,003", '"y"', '"oops"']),
        ("x,y\n1,12b\n2,3\n4,-5\n", ["Line 2", '"y"', '"12b"']),
        ('x,y,z\n1,2,"a\nb"\n2,call back,c\n4,5,c\n', ["Line 4", '"call back"']),
        (xlsx(S=[["x", "y"], [1, 2], [3, "abc"], [5, 6]]), ['Row 3 of sheet "S"', '"abc"']),
        ("x,y\n1,50%\n2,0.25\n3,75%\n", ["Line 3", '"0.25"', "percentages"]),
        ('{"x": 1, "y": 2}\n{"x": 2, "y": "soon"}\n{"x": 4, "y": 3}', ["Record 2", '"soon"']),
    ],
    ids=range(6),
)
def test_an_odd_cell_stops_only_those_who_use_its_column(covey, content, words):
    uploaded = dataset(covey, content)
    body = {"dataset": uploaded["id"], "n_clusters": 2, "scores": False}
    for said in (
        warning(uploaded, "odd_cells"),
        covey.refusal("/cluster", **body)["detail"],
        covey.refusal("/cluster", features=["y"], missing="mean", **body)["detail"],
    ):
        assert [word for word in words if word not in said] == [], said
    assert words[1 if "percentages" in words else -1] in (
        covey.post("/cluster/export", exclude=["y"], **body).text
    )


@pytest.mark.parametrize(
    ("content", "marks"),
    [
        ("x,y,z\n1,n.d.,a\n2,-999.0,n.d.\n4,5,a\n", "n.d.,-999"),
        ("x,y,z\n1,n.d.,a\n2,-999,n.d.\n4,5,a\n", ["n.d.", "-999"]),
        ("x;y;z\n1;[x];a\n2;-9,99;[x]\n4;5,0;a\n", '["[x]", "-9,99"]'),
        (xlsx(S=[["x", "y", "z"], [1, "k.A.", "a"], [2, -9, "k.A."], [4, 5, "a"]]), "k.A., -9"),
        (parquet(pa.table({"x": [1, 2, 4], "y": [-9, -9, 5], "z": ["a", "X", "a"]})), "X,-9"),
    ],
    ids=range(5),
)
def test_na_values_adds_marks_for_a_gap(direct, content, marks):
    uploaded = dataset(direct, content, na_values=marks)
    assert values(uploaded) == [[1, None, "a"], [2, None, None], [4, 5, "a"]]
    assert uploaded["warnings"] == []


@pytest.mark.parametrize("others", [["EMEA", "APAC"], ["Europe", "Japan", "LATAM"]])
def test_na_is_a_code_among_longer_codes_unless_it_is_named_a_gap(direct, others):
    text = "x,territory\n" + "".join(f"1.5,{code}\n" for code in ["NA", *others])
    uploaded = dataset(direct, text)
    assert (values(uploaded)[0][1], warning_codes(uploaded)) == ("NA", ["na_is_text"])
    assert values(dataset(direct, text, na_values="NA"))[0][1] is None


@pytest.mark.parametrize("others", [["MALE", "FEMALE"], ["TRUE", "FALSE"]])
def test_na_is_a_gap_among_words_in_capitals(direct, others):
    text = "x,y\n" + "".join(f"1.5,{word}\n" for word in ["NA", *others])
    assert values(dataset(direct, text))[0][1] is None


@pytest.mark.parametrize(
    ("cells", "read"),
    [(["159lbs", "170 lbs"], [159, 170]), (["4th", "5th"], None), (["12A", "14A"], None)],
)
def test_a_unit_may_touch_its_number(direct, cells, read):
    uploaded = dataset(direct, "x,y\n" + "".join(f"1.5,{cell}\n" for cell in cells))
    assert [row["y"] for row in uploaded["preview"]] == (read or cells)


def test_json_is_read_as_a_csv_of_the_same_cells_would_be(direct):
    text = '{"id": "07", "at": {"x": 1.5}, "v": [1, null], "ok": true}\n{"id": "08", "v": [3, 4]}'
    uploaded = dataset(direct, text)
    assert uploaded["preview"] == [
        {"id": "07", "at.x": 1.5, "v": [1, None], "ok": True},
        {"id": "08", "at.x": None, "v": [3, 4], "ok": None},
    ]
    assert uploaded["detected"]["format"] == "json"
    assert values(dataset(direct, "[[1, 2], [3.5, null]]")) == [[1, 2], [3.5, None]]
    assert values(dataset(direct, "[\n 1.5,\n 7\n]")) == [[1.5], [7]]
    assert dataset(direct, '[["NAME", "B01"], ["Ohio", "17"]]')["preview"] == [
        {"NAME": "Ohio", "B01": 17}
    ]
    marks = dataset(direct, '[{"a": 1.234, "t": "1,5"}, {"a": 2.345, "t": "2,5"}]')
    assert values(marks) == [[1.234, 1.5], [2.345, 2.5]]


def test_periods_far_dates_and_nat_are_dates_and_gaps(direct):
    months = pd.DataFrame({"x": [1.5, 2], "m": pd.PeriodIndex(["2024-01", None], freq="M")})
    far = pa.table({"x": [1.5, 2], "until": [datetime(9999, 12, 31), None]})
    days = np.array([(1.5, "2024-01-31"), (2, "NaT")], [("x", "f8"), ("day", "M8[D]")])
    for content, first in (
        (months.to_parquet(), "2024-01"),
        (parquet(far, use_deprecated_int96_timestamps=True, store_schema=False), "9999-12-31"),
        (npy(days), "2024-01-31"),
    ):
        assert values(dataset(direct, content)) == [[1.5, first], [2, None]]


def test_a_cell_that_is_merged_downwards_is_in_each_of_its_rows(direct):
    def merge(sheet):
        for cells in ("A1:C1", "A3:A4", "B4:B5"):
            sheet.merge_cells(cells)

    rows = [["Sales"], ["land", "x", "y"], ["Peru", 1, 2], [None, 3, 4], ["Chad", None, 6]]
    assert values(dataset(direct, xlsx(merge, S=rows))) == [
        ["Peru", 1, 2],
        ["Peru", 3, 4],
        ["Chad", 3, 6],
    ]


def with_saved_values(workbook, value):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(b"<v ?/>|<v></v>", b"<v>%b</v>" % value, old.read(name)))
    return file.getvalue()


def test_formulas_with_no_saved_value_are_named_as_the_cause(direct):
    workbook = xlsx(S=[["x", "twice"], [1, "=A2*2"], [5, "=A3*2"]])
    for content in (workbook, with_saved_values(workbook, b"0")):
        uploaded = dataset(direct, content)
        assert values(uploaded) == [[1, None], [5, None]]
        assert 'formulas with no saved value: "B2", "B3"' in warning(
            uploaded, "formulas_not_calculated"
        )
    assert values(dataset(direct, with_saved_values(workbook, b"2"))) == [[1, 2], [5, 2]]
    assert "formulas with no saved value" in refused(direct, xlsx(S=[["x"], ["=1+1"]]))


@pytest.mark.parametrize("place", ["A1048576", "XFD2", "XFD1048576"])
def test_a_stray_cell_far_from_the_table_is_left_out(direct, place):
    workbook = xlsx(lambda sheet: sheet.__setitem__(place, 9), S=[["x", "y"], [1, 2], [3, 4]])
    uploaded = dataset(direct, workbook)
    assert values(uploaded) == [[1, 2], [3, 4]]
    assert place in warning(uploaded, "stray_cells_skipped")


def test_a_refusal_names_the_other_sheets(direct):
    workbook = xlsx(Empty=[["x", "y"]], Data=[["x", "y"], [1, 2]])
    assert '"Data"' in refused(direct, workbook, sheet="empty")


def test_a_wide_table_has_a_short_preview_and_all_its_columns(direct):
    cells = np.random.default_rng(0).integers(3, size=(3, 20_000))
    text = pd.DataFrame(cells).add_prefix("g").replace(2, "..").to_csv(index=False)
    for content, numbers in ((npy(cells), cells), (text, np.where(cells == 2, np.nan, cells))):
        uploaded = dataset(direct, content)
        assert (len(uploaded["columns"]), len(uploaded["preview"][0])) == (20_000, 1_000)
        table = stored(direct, uploaded)
        np.testing.assert_array_equal(table.numbers, numbers[:, ~np.isnan(numbers).all(axis=0)])


@pytest.mark.parametrize("delimiter", [",", " "])
def test_a_line_of_too_many_cells_is_refused(direct, delimiter):
    assert "COVEY_MAX_COLUMNS" in refused(direct, f"1{delimiter}" * 1_100_000)
