"""Whatever is uploaded is read or refused, and what is plainly a table is read rightly."""

import csv
import io
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.storage import datasets, table_file
from tests.support.uploads import dataset, npy, parquet, upload, xlsx, zipped

WORKBOOK = xlsx(sheet=[["town", "area"], ["Köln", 405.02], ["Oslo", None], [True, "#N/A"]])
SHEET = "xl/worksheets/sheet1.xml"
FILES = {
    "csv": 'Towns\n\ntown,area,n\n"São, Paulo",1521.1,12\nKöln,"1,405.02",NA\nTotal,1,2\n'.encode(),
    "european": b";a;b\r\n01;1,5;2 %\r\n02;-3,25;4 %\r\n",
    "aligned": b"# x y\n 1.0   2e3\n-4\t\t5\n",
    "utf-16": "a\tb\n1\t2\n".encode("utf-16"),
    "json": b'[{"id": 1, "a": {"b": [1, null]}, "c": "x"}, {"id": 2, "c": true}]',
    "stacked": b",a,a,b\n,mean,max,mean\nshop,,,\nx,1,2 p,:\ny,3,4,5\n\nSource: us\n",
    "npy": npy(np.arange(6.0).reshape(3, 2)),
    "records": npy(np.array([("a", 1.5), ("b", 2)], [("name", "U1"), ("x", "f4")])),
    "parquet": parquet(pa.table({"w": ["a", None], "x": [1.5, 2], "v": [[1, 2], [3, 4]]})),
    "zip": zipped({"README": "Towns", "towns.csv": "town,area\nOslo,454\n"}),
    "arff": b"@relation r\n@attribute x real\n@attribute 'c' {a,b}\n@data\n1,a\n?,'b'\n{0 2}\n",
    "xlsx": WORKBOOK,
    "sheet": zipfile.ZipFile(io.BytesIO(WORKBOOK)).read(SHEET),
}

patches = st.binary(max_size=3) | st.sampled_from(
    [*(bytes([mark]) for mark in b',;\t\n\r" .-e#\0\xff'), b"9" * 12, b"1e999", b"\n\n", b'""']
)
forms = st.fixed_dictionaries(
    {},
    optional={
        "delimiter": st.sampled_from([",", ";", "tab", "space", ".", "1", "\\"]),
        "decimal": st.sampled_from(".,"),
        "header": st.sampled_from(["true", "false"]),
        "encoding": st.sampled_from(["utf-8", "utf-16", "cp1252", "utf-7", "unicode_escape"]),
    },
)


def with_sheet(sheet):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, sheet if name == SHEET else old.read(name))
    return file.getvalue()


@pytest.mark.parametrize("kind", FILES)
@given(st.randoms(use_true_random=False), st.lists(patches, min_size=1, max_size=4), forms)
def test_a_damaged_file_is_read_or_refused(covey, kind, random, changes, form):
    content = FILES[kind]
    for patch in changes:
        start = random.randint(0, len(content))
        content = content[:start] + patch + content[start + random.choice([0, len(patch), 9]) :]
    response = upload(covey, with_sheet(content) if kind == "sheet" else content, ttl_s=60, **form)
    assert response.status_code in (201, 422), covey.log.read_text()[-3000:]
    if response.is_success:
        used = covey.post("/reduce", dataset=response.json()["id"], missing="mean")
        assert used.status_code in (200, 422), covey.log.read_text()[-3000:]


@settings(max_examples=settings().max_examples * 2)
@given(
    st.lists(st.tuples(*[st.floats(-1e300, 1e300)] * 3), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_numbers_that_pythons_csv_wrote_come_back_exactly(direct, rows, delimiter, quoting, ending):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerows([["kind", "a", "b", "c"], *(["same", *row] for row in rows)])
    uploaded = dataset(direct, text.getvalue(), ttl_s=60)
    table = table_file.load(direct.store, datasets.files(uploaded["id"]).table)
    assert table.numbers.tolist() == [list(row) for row in rows]
