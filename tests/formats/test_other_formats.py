"""xls, zip archives, SPSS, Stata and ARFF."""

import io
import zipfile
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from app.errors import TooLargeError
from app.formats import files
from app.limits import Limits
from tests.support.harness import warning, warning_codes
from tests.support.uploads import (
    dataset,
    described,
    dta,
    refused,
    sav,
    values,
    xls,
    xlsx,
    zipped,
)

LIMITS = Limits(cells=10**6, memory=10**9, threads=1)
TABLE = "x;y\n1,5;2\n9;4\n"
SURVEY = pd.DataFrame(
    {
        "age": [31.5, 99, 45],
        "pet": [1, 2, 9],
        "score": [1, 4, 7],
        "code": ["01", "02", ""],
        "day": [date(2024, 1, 31), None, date(2024, 2, 1)],
    }
)
LABELS = {"pet": {1: "Cat", 2: "None", 9: "Refused"}, "score": {1: "Poor", 7: "Great"}}
# The record that names the code page is too short to hold one.
PANICKING = xls(S=[["x"], [1]]).replace(b"\x42\0\2\0\xb0", b"\x42\0\1\0\xb0")
ARFF = """% A comment, with a comma
@RELATION\t'some people'

@attribute 'age in years' integer [0,120]
@ATTRIBUTE\ttown\t{Köln, 'New York'}  % where they live
@attribute class{1,2}
@attribute note string
@attribute day date "yyyy-MM-dd"

@data
31.5, 'New York', 2, 'it\\'s 1,5', 2024-01-31
% between the rows
?,?,1,007,?
{0 45, 3 NA, 4 ?}
"""


def test_an_xls_workbook_is_read_as_an_xlsx_is(direct):
    rows = [["Towns"], [], ["town", "area", "day"], ["Köln", 405.02, datetime(2024, 1, 31)]]
    rows += [["Bonn", 141, None], ["Total", 546.02]]
    old, new = (dataset(direct, write(Notes=[["Read me"]], Towns=rows)) for write in (xls, xlsx))
    assert values(old) == [["Köln", 405.02, "2024-01-31"], ["Bonn", 141, None]]
    assert (old["columns"], old["warnings"]) == (new["columns"], new["warnings"])
    assert old["detected"] == new["detected"] | {"format": "xls"}


@pytest.mark.parametrize(
    ("parts", "skipped"),
    [
        ({"table": TABLE}, []),
        ({"./a/": "", "./a/t.csv": TABLE, "__MACOSX/a/._t.csv": "", "a/.DS_Store": ""}, []),
        ({"README.txt": "a,b", "t.txt": TABLE}, ["other_files"]),
        ({"notes.txt": "a,b", "t.xlsx": xlsx(S=[["x", "y"], [1.5, 2], [9, 4]])}, ["other_files"]),
    ],
    ids=range(4),
)
def test_the_one_table_in_a_zip_archive_is_read(direct, parts, skipped):
    uploaded = dataset(direct, zipped(parts))
    assert (values(uploaded), warning_codes(uploaded)) == ([[1.5, 2], [9, 4]], skipped)


def test_a_zipped_file_comes_back_as_it_was_written(covey):
    body = {"dataset": covey.upload(zipped({"t.csv": TABLE})), "n_clusters": 2}
    lines = covey.post("/cluster/export?cells=original", **body).text.splitlines()
    assert [line.split(";")[:3] for line in lines[1:]] == [["1,5", "2", "0"], ["9", "4", "1"]]


@pytest.mark.parametrize("compress", [False, True])
def test_spss_labels_and_declared_gaps_are_kept(direct, compress):
    gaps = {"age": [{"lo": 98, "hi": 99}], "pet": [9]}
    content = sav(SURVEY, variable_value_labels=LABELS, missing_ranges=gaps, compress=compress)
    uploaded = dataset(direct, content)
    assert values(uploaded) == [
        [31.5, "Cat", 1, "01", "2024-01-31"],
        [None, "None", 4, "02", None],
        [45, None, 7, None, "2024-02-01"],
    ]
    assert uploaded["detected"]["format"] == "sav"
    assert ': "score".' in warning(uploaded, "labels_not_used")


@pytest.mark.parametrize("version", [10, 13, 15])
def test_stata_labels_and_declared_gaps_are_kept(direct, version):
    content = dta(
        pd.DataFrame({"age": [31.5, "a", 45.0], "pet": [1, 2, "b"]}),
        variable_value_labels={"pet": {1: "Cat", 2: "None", "b": "Refused"}},
        missing_user_values={"age": ["a"], "pet": ["b"]},
        version=version,
    )
    uploaded = dataset(direct, content)
    assert values(uploaded) == [[31.5, "Cat"], [None, "None"], [45, None]]
    assert (uploaded["detected"]["format"], uploaded["warnings"]) == ("dta", [])


def test_statas_short_floats_are_the_numbers_that_were_typed(direct):
    pd.DataFrame({"x": np.float32([19.99, np.nan])}).to_stata(file := io.BytesIO())
    assert [row["x"] for row in dataset(direct, file.getvalue())["preview"]] == [19.99, None]


def test_a_labelled_value_that_is_named_a_gap_is_one(direct):
    content = sav(SURVEY[["age", "pet"]], variable_value_labels=LABELS | {"age": {99: "Unknown"}})
    assert values(dataset(direct, content, na_values="99,9"))[1:] == [[None, "None"], [45, None]]


def test_a_model_reads_labelled_values_as_its_fit_did(covey):
    def survey(pets, scores):
        frame = pd.DataFrame({"pet": pets, "score": scores})
        return covey.upload(sav(frame, variable_value_labels=LABELS))

    fit = covey.cluster(
        dataset=survey([1, 1, 2, 2], [1, 2, 6, 7]),
        features=["pet", "score"],
        n_clusters=2,
        save_as="labelled",
    )
    # Here every score has a label, and one pet has none.
    scored = covey.post("/models/labelled/predict", dataset=survey([1, 2, 5], [1, 7, 7])).json()
    assert scored["labels"] == [fit["labels"][row] for row in (0, 3, 3)]
    assert "Cat" not in warning(scored, "unseen_category")


def test_arff_columns_have_the_types_that_they_declare(direct):
    uploaded = dataset(direct, ARFF.replace("\n", "\r\n"))
    assert described(uploaded, "name") == ["age in years", "town", "class", "note", "day"]
    assert values(uploaded) == [
        [31.5, "New York", "2", "it's 1,5", "2024-01-31"],
        [None, None, "1", "007", None],
        [45, "Köln", "1", "NA", None],
    ]
    assert uploaded["detected"]["format"] == "arff"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (zipped({"a.csv": TABLE, "b.csv": TABLE}), '"a.csv", "b.csv"'),
        (zipped({"a.zip": zipped({"a.csv": TABLE})}), "holds another"),
        (zipped({"a.csv": TABLE}, zipfile.ZIP_STORED).replace(b"9;4", b"9;5"), "damaged"),
        (zipped({}), "is empty"),
        (zipped({"a.csv": ""}), "is empty"),
        (xls(S=[["x"], [1]])[:600], "not a whole"),
        (PANICKING, "not a whole"),
        (sav(SURVEY)[:-20], "SPSS file cannot be read"),
        (dta(SURVEY)[:-200], "Stata file cannot be read"),
        (sav(SURVEY[["age"]][:0]), "is empty"),
        (ARFF.replace("?,?,1", "?,Bonn,1"), "Line 13 is not valid ARFF"),
        (ARFF.replace("?,?,1", "old,?,1"), "Line 13 is not valid ARFF"),
        (ARFF.partition("31.5")[0], "is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_refusal_names_the_cause(direct, content, words):
    assert words in refused(direct, content)


def sparse_arff(n):
    attributes = "".join(f"@attribute a{column} real\n" for column in range(n))
    return (f"@relation r\n{attributes}@data\n" + "{}\n" * n).encode()


@pytest.mark.parametrize(
    ("content", "setting"),
    [
        (zipped({"t.csv": "1\n" * 50_000}), "UNPACKED_MB"),
        (sav(pd.DataFrame({"x": np.zeros(2_000)}), compress=True), "CELLS"),
        (sav(pd.DataFrame({"x": ["a" * 200] * 500}), compress=True), "UNPACKED_MB"),
        (dta(pd.DataFrame({"x": [1] * 900}), variable_value_labels={"x": {1: "a" * 99}}), "UNPACK"),
        (xls(S=[[1], *[[]] * 50, [None] * 50 + [1]]), "CELLS"),
        (sparse_arff(40), "CELLS"),
    ],
    ids=range(6),
)
def test_a_small_file_that_unpacks_past_a_limit_is_refused(content, setting):
    with pytest.raises(TooLargeError, match=f"COVEY_MAX_{setting}"):
        files.read(content, files.Options(), replace(LIMITS, cells=1_000, unpacked=50_000))


def test_an_spss_file_that_does_not_count_its_rows_is_held_to_the_limit():
    content = sav(pd.DataFrame({"x": np.zeros(2_000)}), row_compress=True)
    uncounted = content[:80] + b"\xff" * 4 + content[84:]
    assert files.read(uncounted, files.Options(), LIMITS).table.n_rows == 2_000
    with pytest.raises(TooLargeError, match="COVEY_MAX_CELLS"):
        files.read(uncounted, files.Options(), replace(LIMITS, cells=1_000))


@pytest.mark.parametrize("write", [sav, dta])
def test_an_export_has_the_labels(covey, write):
    content = write(SURVEY[["age", "pet"]], variable_value_labels=LABELS)
    body = {"dataset": covey.upload(content), "n_clusters": 2}
    text = covey.post("/cluster/export?cells=original", **body).text
    exported = pd.read_csv(io.StringIO(text), keep_default_na=False)
    assert exported["pet"].tolist() == ["Cat", "None", "Refused"]
