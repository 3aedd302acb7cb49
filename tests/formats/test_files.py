import io
import json
from datetime import date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from app.storage import datasets
from tests.support.harness import warning, warning_codes
from tests.support.uploads import dataset, described, npy, parquet, refused, stored, values, xlsx

PLAIN = "town,area,people\nSão Paulo,1521.1,12\nKöln,405.02,-3\nNew York,0.5,8\n"
GRID = [
    ["town", "area", "people"],
    ["São Paulo", 1521.1, 12],
    ["Köln", 405.02, -3],
    ["New York", 0.5, 8],
]
TOWNS = [dict(zip(GRID[0], row, strict=True)) for row in GRID[1:]]
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")


FORMS = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1521", "1.521"),
    "thousands spaces": EUROPEAN.replace("1521", "1\u00a0521"),
    "thousands commas": PLAIN.replace("1521.1", '"1,521.10"'),
    "spaces after commas": PLAIN.replace(",", ", "),
    "aligned": "".join(f"{town:<12}{area:>7}{people:>9}\n" for town, area, people in GRID),
    "doubled tabs": PLAIN.replace(",", "\t").replace("\t-3", "\t\t-3"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "byte order mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "cp1252": PLAIN.encode("cp1252"),
    "separate accents": PLAIN.replace("ö", "o\u0308"),
    "no-break space": PLAIN.replace("New ", "New\u00a0"),
    "excel's hint": "sep=;\n" + EUROPEAN,
    "title": "Towns, by size\n\n" + PLAIN,
    "padded title": "Towns,,\n,,\n" + PLAIN,
    "export details": "Exported,2024-01-31\nRows,3\n\n" + PLAIN,
    "comments": "# towns, areas, people, 2024\n" + PLAIN.replace("Köln", "# checked\nKöln"),
    "group names": ",size,\n" + PLAIN,
    "units": PLAIN.replace("people\n", "people\n,km2,millions\n"),
    "dashes for no units": PLAIN.replace("people\n", "people\n,-,-\n"),
    "one unit among dashes": PLAIN.replace("people\n", "people\n-,km2,-\n"),
    "one dash for no unit": PLAIN.replace("people\n", "people\n,-,\n"),
    "empty rows": "\n" + PLAIN.replace("Köln", "\n  \n,,\nKöln") + ",,\n\n",
    "empty columns": "".join(f",{line},\n" for line in PLAIN.splitlines()),
    "total and source": PLAIN + "Total,1926.62,17\n\nSource: a census\n",
    "units against the digits": PLAIN.replace(",12", ",12mn").replace("3\n", "3mn\n"),
    "typographic minus": PLAIN.replace("-3", "\u22123"),
    "accountants' minus": PLAIN.replace("-3", "(3)"),
    "currency": PLAIN.replace(",15", ",$15").replace(",40", ",$40").replace(",0.", ",$0."),
    "xlsx": xlsx(Towns=GRID),
    "xlsx with margins": xlsx(
        Towns=[["Towns"], [], *([None, *row] for row in GRID), [None, "Total", 1926.62, 17]]
    ),
    "xlsx after notes": xlsx(Notes=[["Read me"], ["From a census"]], Towns=GRID),
    "xlsx with a number as text": xlsx(Towns=[*GRID[:3], ["New York", "0,5", "8"]]),
    "xlsx after notes with numbers": xlsx(
        Sheet1=[["Version", 3], ["Year", 2024], ["Author", "A. Writer"]], Towns=GRID
    ),
    "xlsx after notes that begin with words": xlsx(
        Sheet1=[["Author", "A. Writer"], ["Version", 3], ["Year", 2024]], Towns=GRID
    ),
    "xlsx with a legend": xlsx(Towns=[*GRID, [], ["Special value"], [":", "not available"]]),
    "parquet": parquet(pa.Table.from_pylist(TOWNS)),
    "json records": json.dumps(TOWNS),
    "json, indented": json.dumps(TOWNS, indent=2, ensure_ascii=False).encode("utf-16"),
    "json lines": "".join(f"{json.dumps(town)}\r\n" for town in TOWNS),
    "json from a service": json.dumps({"count": 3, "next": None, "results": TOWNS}),
    "json from pandas": pd.DataFrame(TOWNS).to_json(),
    "json, split": pd.DataFrame(TOWNS).to_json(orient="split"),
    "json, by column": json.dumps(pd.DataFrame(TOWNS).to_dict("list")),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_a_table_gives_that_table(direct, form):
    uploaded = dataset(direct, FORMS[form], filename="misleading.npy")
    assert uploaded["preview"] == TOWNS
    assert described(uploaded, "role") == ["id", "feature", "feature"]


def test_a_tab_at_the_end_of_each_text_is_no_delimiter(direct):
    uploaded = dataset(
        direct, "text,class\n" + "".join(f"a title {n}\t,{n % 3}\n" for n in range(30))
    )
    assert uploaded["preview"][1] == {"text": "a title 1", "class": 1}


def test_the_answer_says_what_was_detected_and_left_out(direct):
    uploaded = dataset(direct, ("Towns\n" + EUROPEAN).encode("cp1252"))
    assert uploaded["detected"] == {
        "format": "csv",
        "delimiter": ";",
        "decimal": ",",
        "header": True,
        "encoding": "cp1252",
        "sheet": None,
    }
    assert 'line 1, "Towns"' in warning(uploaded, "rows_skipped")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("1.5,.28\n3,4\n", [[1.5, 0.28], [3, 4]]),
        ("1,2,3\n4,5,6\n", [[1, 2, 3], [4, 5, 6]]),
        ("1,5;2,5\n3,5;4,5\n", [[1.5, 2.5], [3.5, 4.5]]),
        ("  1.5   2\n 10.5  -4 \n", [[1.5, 2], [10.5, -4]]),
        ("1\t\t2\t3\n4\t5\t6\n7\t8\t\t9", [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
        ("5,,a\n6,2,a\n4,3,b\n", [[5, None, "a"], [6, 2, "a"], [4, 3, "b"]]),
        (",9,3\n7,5,6\n4,8,1\n", [[None, 9, 3], [7, 5, 6], [4, 8, 1]]),
        ("7\n3\n", [[7], [3]]),
    ],
)
def test_without_a_header_the_first_row_is_data(direct, text, rows):
    uploaded = dataset(direct, text)
    assert values(uploaded) == rows
    assert described(uploaded, "name") == [f"x{n}" for n in range(len(rows[0]))]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('"","1","2"\n"V1",0.3,1\n"V2",0.6,2\n', ["row_name", "1", "2"]),
        ("0,1,2\n0.5,1.5,2.5\n0.1,0.2,0.3\n", ["0", "1", "2"]),
        ("land,2019,2020\nPeru,5,6\nChad,7,9\n", ["land", "2019", "2020"]),
        ("400 nm,410 nm\n5,6\n7,9\n", ["400 nm", "410 nm"]),
        ("# a b\n1.5 2\n3 4\n", ["a", "b"]),
        ("BMI,age\n21.5,30\n25,41\n", ["BMI", "age"]),
        ("a,a,a_2\n5,2,3\n1,5,6\n", ["a", "a_3", "a_2"]),
        ("land,2020\nPeru,5\nChad,7\n", ["land", "2020"]),
        ("Report 2024\na,b\n1,2\n3,4\n", ["a", "b"]),
        ("Exported,today\nRows,2\n\na,b\n1,2\n3,4\n", ["a", "b"]),
        ("a,b,c\n1,2\n3,4\n", ["a", "b", "c"]),
        ("height\n1,5\n2,5\n", ["height"]),
        ("colour,size\nred,big\nred,small\n", ["colour", "size"]),
    ],
)
def test_unusual_headers_name_the_columns(direct, text, names):
    uploaded = dataset(direct, text)
    assert (described(uploaded, "name"), uploaded["n_rows"]) == (names, 2)


@pytest.mark.parametrize(
    ("text", "id_column", "index"),
    [
        (",x\n0,5\n1,7\n", "row_name", [0, 1]),
        ('"x" "y"\n"a" 5 1\n"b" 7 2\n', "row_name", ["a", "b"]),
        ("CustomerID,x\n0001,5\n0002,7\n", "CustomerID", ["0001", "0002"]),
        ("x,rownames\n5,4\n7,9\n", "rownames", [4, 9]),
        (
            "id,x\n90071992547409931,5\n90071992547409932,7\n",
            "id",
            ["90071992547409931", "90071992547409932"],
        ),
        ("n,x\n1,5\n2,7\n3,1\n4,1\n5,2\n", "n", [1, 2, 3, 4, 5]),
        ("code,x\nNA,5\nZA,7\n", "code", ["NA", "ZA"]),
        ("age,x\n31,5\n18,7\n", None, None),
        ("kind,x\na,5\na,7\n", None, None),
    ],
)
def test_a_column_that_names_the_rows_becomes_the_index(direct, text, id_column, index):
    table = stored(direct, dataset(direct, text))
    assert (table.id_column, table.index) == (id_column, index)
    assert {*table.number_names, *table.texts} == set(table.names)


def test_a_second_id_and_a_postcode_are_no_features(direct):
    uploaded = dataset(direct, ",user_id,zip,x\n0,17,01234,5\n1,12,90210,7\n")
    assert described(uploaded, "role") == ["id", "other", "other", "feature"]
    assert values(uploaded)[0] == [0, "17", "01234", 5]


def test_an_id_with_repeats_or_gaps_is_no_feature(direct):
    uploaded = dataset(direct, "CustomerID,store_id,x\n17850,4,1.5\n17850,,7\n13047,9,2\n")
    assert described(uploaded, "role") == ["other", "other", "feature"]
    assert values(uploaded)[1] == ["17850", None, 7]


def test_a_named_index_in_parquet_is_no_feature(direct):
    frame = pd.DataFrame({"shop": [50, 50, 9], "till": [2, 1, 1], "x": [0.1, 0.2, 9]})
    uploaded = dataset(direct, frame.set_index(["shop", "till"]).to_parquet())
    assert described(uploaded, "role") == ["id", "other", "feature"]
    assert stored(direct, uploaded).index == [50, 50, 9]


@pytest.mark.parametrize("cells", [["4000123412341234567", "4000123412341234568"], ["01", "001"]])
def test_digits_that_a_number_would_lose_are_kept_in_ids_and_exports(covey, cells):
    body = {"dataset": covey.upload(f"x,card\n1,{cells[0]}\n5,{cells[1]}\n"), "n_clusters": 2}
    assert covey.cluster(id_column="card", **body)["index"] == cells
    exported = covey.post("/cluster/export?format=csv", exclude=["card"], **body).text
    assert pd.read_csv(io.StringIO(exported), dtype=str)["card"].tolist() == cells


def test_na_is_a_code_among_codes_and_a_gap_among_words(direct):
    uploaded = dataset(direct, "x,region,sex\n1,NA,NA\n2,EU,F\n3,APAC,M\n")
    assert values(uploaded)[0] == [1, "NA", None]
    assert '"region"' in warning(uploaded, "na_is_text")


@pytest.mark.parametrize(
    ("content", "place"),
    [("x,y\n0,0\n,\n9,8\n", "line 3"), (xlsx(S=[["x", "y"], [0, 0], [], [9, 8]]), "row 3")],
    ids=["csv", "xlsx"],
)
def test_an_empty_row_within_the_table_is_not_dropped_in_silence(direct, content, place):
    assert place in warning(dataset(direct, content), "empty_rows_skipped")


@pytest.mark.parametrize("n_columns", [2, 4])
def test_pandas_column_numbers_are_a_header_above_whole_numbers_too(direct, n_columns):
    rows = np.random.default_rng(0).integers(200, size=(100, n_columns))
    uploaded = dataset(direct, pd.DataFrame(rows).to_csv(index=False))
    assert (uploaded["n_rows"], warning_codes(uploaded)) == (100, ["header_guessed"])
    edges = "0,1\n" + "".join(f"{n},{n * 7 % 100}\n" for n in range(1, 100))
    assert dataset(direct, edges)["n_rows"] == 100


def test_gaps_are_counted_and_keep_their_rows(direct):
    marks = ["", "NA", "n/a", "?", "#DIV/0!", " NULL ", "inf"]
    text = (
        "x,y,ok,void\n"
        + "".join(f"{mark},2,TRUE,\n" for mark in marks)
        + "NA,NA,NA,\n1.5,2,false,\n"
    )
    uploaded = dataset(direct, text)
    assert described(uploaded, "missing") == [8, 1, 1, 9]
    assert warning_codes(uploaded) == ["empty_column", "infinite_values"]
    table = stored(direct, uploaded)
    np.testing.assert_array_equal(table.numbers[:, 0], [np.nan] * 8 + [1.5])
    assert table.texts["ok"] == [True] * 7 + [None, False]


def test_text_is_kept_as_written(direct):
    text = 'x,note,day\n5,"a, ""b""\n# c",2024-01-31\n2,=1+1,2024-01-31\n3,None,\n'
    assert values(dataset(direct, text)) == [
        [5, 'a, "b"\n# c', "2024-01-31"],
        [2, "=1+1", "2024-01-31"],
        [3, "None", None],
    ]


def test_every_digit_of_a_number_survives(direct):
    numbers = np.random.default_rng(0).standard_normal((300, 3))
    table = stored(direct, dataset(direct, pd.DataFrame(numbers).to_csv(index=False)))
    np.testing.assert_array_equal(table.numbers, numbers)
    assert table.numbers.flags.c_contiguous


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("x,y\n1,2,9\n3,4\n5,6\n", ["Line 2 has 3 values", '"9"', "`delimiter`"]),
        ("x,y\n" + "1,2\n" * 500 + "3,4,9\n", ["Line 502 has 3 values"]),
        ('x,y\n1,a\n2,"b\n3,c\n', ["Line 3", "quote"]),
        ('x,y\n"1,234",2\n"5,678",3\n', ["Line 2", '"x"', '"1,234"', "`decimal`"]),
        ("x;y\n1.234;2\n567;3\n", ['"1.234"', "`decimal`"]),
        ("x,y\n", ["no rows"]),
        ("", ["file is empty"]),
        ("\ufeff \r\n,,\r\n", ["file is empty"]),
        ("[]", ["file is empty"]),
        ('```json\n[{"x": 1},\n{"x": 2}]\n```\n', ["not valid JSON at line 1"]),
        ('// Exported\n{"x": 1}\n{"x": 2}\n', ["not valid JSON at line 1"]),
        (xlsx(S=[]), ["file is empty"]),
        ("x y z\n1 2 3\n4   6\n7 8 9\n", ["Line 3 has 2 values", "Write NA"]),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), ["not CSV"]),
        ("%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n", ["is a PDF"]),
        ("<!DOCTYPE html>\n<table><tr><td>1,5</td></tr></table>\n", ["is HTML"]),
        ('[{"a": 1},\n {"a": }]', ["not valid JSON at line 2"]),
        ('[{"a": 1}, 5]', ["Record 1", "object"]),
        ('{"a": [{"x": 1}], "b": [{"x": 2}, {"x": 3}]}', ["which of its parts"]),
        (npy(np.array([{}], object)), ['"object"']),
        (npy(np.ones((9, 9)))[:-8], ["cut short"]),
        (FORMS["parquet"][:-20], ["cut short"]),
        (FORMS["xlsx"][:-200], ["xlsx"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_refusal_names_the_place_and_the_cause(direct, content, words):
    detail = refused(direct, content)
    assert [word for word in words if word not in detail] == [], detail


def test_a_column_with_much_of_both_is_text_with_a_warning(direct):
    uploaded = dataset(direct, "x,rooms\n" + "1,2\n1,3\n1,4+\n" * 5)
    assert described(uploaded, "type") == ["number", "text"]
    assert 'Line 4, column "rooms" holds "4+"' in warning(uploaded, "mixed_column")


@pytest.mark.parametrize("first_note", ["plain", '5" disk'])
def test_a_large_file_is_never_cut_inside_a_quoted_cell(direct, first_note):
    note = "1,2\n" * 50 + "end"
    text = f"x,note\n0.5,{first_note}\n" + "".join(f'{n},"{note}"\n' for n in range(25_000))
    table = stored(direct, dataset(direct, text))
    assert table.numbers[:, 0].tolist() == [0.5, *range(25_000)]
    assert set(table.texts["note"]) == {first_note, note}


def test_a_short_row_is_padded_with_a_warning(direct):
    uploaded = dataset(direct, "x,y,z\n1,2,3\n4,5\n7,8,9\n")
    assert values(uploaded)[1] == [4, 5, None]
    assert "line 3" in warning(uploaded, "short_rows")


@pytest.mark.parametrize(
    ("content", "fields", "first_row"),
    [
        ('x,y\n"1,234",2\n', {"decimal": "."}, {"x": 1234, "y": 2}),
        ('x,y\n"1,234",2\n', {"decimal": ","}, {"x": 1.234, "y": 2}),
        ("x:y\n5:2\n", {"delimiter": ":"}, {"x": 5, "y": 2}),
        ("9,4\n5,2\n", {"header": "true"}, {"9": 5, "4": 2}),
        ("2019,2020\n5,2\n", {"header": "false"}, {"x0": 2019, "x1": 2020}),
        ("вес,y\n5,2\n".encode("cp1251"), {"encoding": "cp1251"}, {"вес": 5, "y": 2}),
        (xlsx(A=[["a"], [1]], B=[["b"], [2]]), {"sheet": "B"}, {"b": 2}),
        (xlsx(A=[["a"], [1]], B=[["b"], [2]]), {"sheet": "2"}, {"b": 2}),
        (xlsx(A=[["a"], [1]], Data=[["b"], [2]]), {"sheet": "DATA"}, {"b": 2}),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_form_field_settles_how_the_file_is_read(direct, content, fields, first_row):
    assert dataset(direct, content, **fields)["preview"][0] == first_row


def test_a_workbooks_dates_and_booleans_are_text(direct):
    rows = [["x", "day", "ok"], [1.5, date(2024, 1, 31), True], [2, datetime(2024, 2, 1, 9), False]]
    assert values(dataset(direct, xlsx(S=rows))) == [
        [1.5, "2024-01-31", True],
        [2, "2024-02-01 09:00:00", False],
    ]


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_csv])
def test_lists_of_one_length_are_vectors(direct, write):
    frame = pd.DataFrame({"v": [[0.5, 1.0], None, [2.0, 0.1]], "x": [3, 1, 2]}, index=list("abc"))
    uploaded = dataset(direct, write(frame))
    assert described(uploaded, "type") == ["text", "vector", "number"]
    assert described(uploaded, "missing") == [0, 1, 0]
    table = stored(direct, uploaded)
    assert table.index == ["a", "b", "c"]
    np.testing.assert_array_equal(table.vectors["v"], [[0.5, 1], [np.nan, np.nan], [2, 0.1]])


def test_parquet_columns_that_are_no_use_are_left_out_with_a_warning(direct):
    columns = {"x": [1.5, None], "day": [datetime(2024, 1, 31), None], "uneven": [[1], [1, 2]]}
    uploaded = dataset(direct, parquet(pa.table(columns)))
    assert values(uploaded) == [[1.5, "2024-01-31"], [None, None]]
    assert '"uneven"' in warning(uploaded, "columns_not_stored")


@pytest.mark.parametrize(
    ("array", "rows"),
    [
        (np.asfortranarray([[1, 2], [3, 4]], ">i4"), [[1, 2], [3, 4]]),
        (np.array([0.5, np.inf]), [[0.5], [None]]),
        (np.arange(8).reshape(2, 2, 2), [[0, 1, 2, 3], [4, 5, 6, 7]]),
        (np.array([("a", 1.5), ("b", 2)], [("name", "U1"), ("x", "f4")]), [["a", 1.5], ["b", 2]]),
    ],
)
def test_an_array_is_read_as_rows(direct, array, rows):
    assert values(dataset(direct, npy(array))) == rows


def test_bytes_are_stored_as_bytes(direct):
    images = np.random.default_rng(0).integers(256, size=(2_000, 784), dtype=np.uint8)
    uploaded = dataset(direct, npy(images))
    np.testing.assert_array_equal(stored(direct, uploaded).numbers, images)
    store = direct.store
    assert len(store.read(datasets.files(uploaded["id"]).table)) < 1.02 * images.nbytes


def test_a_small_file_that_declares_a_huge_table_is_refused_unread(direct):
    array = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(array, header)
    far_corner = xlsx(S=[[1], *[[]] * 20_000, {"XFD": 1}])
    for content in (array.getvalue(), far_corner):
        assert "COVEY_MAX_CELLS" in refused(direct, content)
