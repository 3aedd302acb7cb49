"""Parquet, workbooks, reports, and a caller's own file with columns added."""

import io
from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.harness import ROOT, SIX, problem
from tests.support.models import rename
from tests.support.uploads import npy, parquet, xlsx

CUSTOMERS = (ROOT / "samples" / "customers.csv").read_bytes()
RISKY = '=HYPERLINK("x") <script>alert(1)</script> {{ 7 * 7 }}'


def export(covey, query, path="/cluster", **body):
    response = covey.post(f"{path}/export?{query}", **body)
    assert response.status_code == 200, (response.text, covey.log.read_text()[-2000:])
    return response.content


def original(covey, content, export_format="csv", **fields):
    query = f"cells=original&format={export_format}"
    return export(covey, query, dataset=covey.upload(content), n_clusters=2, **fields)


def sheets(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    return {sheet.title: list(sheet.values) for sheet in book}


@pytest.fixture(scope="module")
def named(covey):
    """The body of rows for a model whose first cluster has a risky name."""
    body = {"dataset": covey.upload(CUSTOMERS)}
    covey.cluster(**body, prepare="auto", exclude=["segment"], n_clusters=4, save_as="risky-name")
    rename(covey, "risky-name", {"0": RISKY}).raise_for_status()
    return body


@pytest.mark.parametrize(
    ("given", "wanted", "encoding"),
    [
        (
            "Größe;Preis\r\n1,50;1.000,00 €\r\n1,60;1.001,00 €\r\n9,00;5.000,00 €\r\n",
            "Größe;Preis;cluster\r\n1,50;1.000,00 €;0\r\n"
            "1,60;1.001,00 €;0\r\n9,00;5.000,00 €;1\r\n",
            "cp1252",
        ),
        (
            'id\tnote\tx\n007\t"two\nlines"\t1e0\n008\t客\t+1.0\n009\tNA\t90',
            'id\tnote\tx\tcluster\n007\t"two\nlines"\t1e0\t0\n008\t客\t+1.0\t0\n009\tNA\t90\t1',
            "utf-16",
        ),
        (
            "Sales 2024\n\nshop,a,b\nx,1,1\ny,1,2\nz,9,9\nTotal,11,12\n",
            "Sales 2024\n\nshop,a,b,cluster\nx,1,1,0\ny,1,2,0\nz,9,9,1\nTotal,11,12,\n",
            "utf-8",
        ),
        (
            "note,cluster\n=1+1,-1\nb,-2\nc,90\n",
            "note,cluster,cluster_2\n'=1+1,-1,0\nb,-2,0\nc,90,1\n",
            "utf-8",
        ),
    ],
    ids=["German", "tabs", "title and total", "formula"],
)
def test_a_text_file_comes_back_as_it_was_typed(covey, given, wanted, encoding):
    assert original(covey, given.encode(encoding)) == wanted.encode(encoding)


def test_a_workbook_keeps_its_dates_and_its_codes(covey):
    rows = [["code", "day", "x"], *([f"00{x}", datetime(2024, 1, x), x] for x in (1, 2, 9))]
    found = sheets(original(covey, xlsx(S=rows), "xlsx"))["Rows"]
    assert found == [(*row, added) for row, added in zip(rows, ["cluster", 0, 0, 1], strict=True)]


@pytest.mark.parametrize("cells", ["original", "parsed"])
def test_a_hidden_column_stays_hidden_in_a_workbook(covey, cells):
    def hide(sheet):
        sheet.column_dimensions["C"].hidden = True

    rows = [[None, "name", "salary", "x"], *([None, f"n{x}", 100 * x, x] for x in (1, 2, 9))]
    dataset = covey.upload(xlsx(hide, S=rows))
    content = export(covey, f"format=xlsx&cells={cells}", dataset=dataset, n_clusters=2)
    sheet = openpyxl.load_workbook(io.BytesIO(content))["Rows"]
    hidden = [key for key, each in sheet.column_dimensions.items() if each.hidden]
    assert [sheet[f"{key}1"].value for key in hidden] == ["salary"]


@pytest.mark.parametrize(
    ("cells", "fields"),
    [("original", {}), ("original", {"id_column": "id"}), ("parsed", {"id_column": "id"})],
)
def test_ids_that_look_like_one_number_are_text_in_a_workbook(covey, cells, fields):
    dataset = covey.upload(b"id,x,y\n1.10,1,1\n1.1,1,2\n1.2,9,9\n")
    content = export(covey, f"format=xlsx&cells={cells}", dataset=dataset, n_clusters=2, **fields)
    assert [row[0] for row in sheets(content)["Rows"]] == ["id", "1.10", "1.1", "1.2"]


def test_parquets_numbers_keep_their_digits_in_a_workbook(covey):
    table = pa.table(
        {
            "d": [Decimal("12345678901234.5678"), Decimal("1.5"), Decimal(2)],
            "f": pa.array([19.99, np.nan, 90], pa.float32()),
        }
    )
    rows = sheets(original(covey, parquet(table), "xlsx", missing="drop"))["Rows"]
    assert rows[1:] == [("12345678901234.5678", 19.99, 0), (1.5, None, None), (2, 90, 1)]


def test_a_format_with_no_written_cells_gives_those_of_its_table(covey):
    content = original(covey, npy(SIX))
    assert content.splitlines()[1::5] == [b"0,0,0", b"10,9,1"]


def test_decimal_commas_become_a_workbooks_numbers(covey):
    rows = sheets(original(covey, b"a;b\n1,5;1\n1,25;2\n9;90\n", "xlsx"))["Rows"]
    assert rows[1:] == [(1.5, 1, 0), (1.25, 2, 0), (9, 90, 1)]


def test_a_parquet_file_keeps_its_types(covey):
    table = pa.table(
        {
            "price": [Decimal("1.10"), Decimal("1.20"), Decimal("9.00")],
            "small": pa.array([1, 1, 2], pa.int8()),
            "at": [datetime(2024, 1, 1), None, datetime(2024, 1, 2)],
        }
    )
    found = pq.read_table(io.BytesIO(original(covey, parquet(table), "parquet")))
    assert found == table.append_column("cluster", [[0, 0, 1]])


def test_inline_rows_give_their_parsed_cells(covey):
    rows = [{"x0": 0, "x1": "=a"}, {"x0": None, "x1": "b"}, {"x0": 9, "x1": None}]
    body = {"data": rows, "n_clusters": 2, "missing": "drop"}
    found = pq.read_table(io.BytesIO(export(covey, "format=parquet&cells=original", **body)))
    assert found.to_pydict() == {
        "x0": [0, None, 9],
        "x1": ["=a", "b", None],
        "cluster": [0, None, 1],
    }


def test_a_jobs_workbook_is_named_after_it_and_a_refusal_is_no_download(covey):
    job_id = covey.submit("/cluster", data=SIX, n_clusters=2)
    headers = covey.http.get(f"/jobs/{job_id}/export?format=xlsx&wait=30").headers
    assert headers["content-disposition"] == f'attachment; filename="{job_id}.xlsx"'
    refused = covey.post("/cluster/export?format=xlsx", data=SIX, n_clusters=7)
    assert (refused.status_code, refused.headers.get("content-disposition")) == (422, None)


def test_a_jobs_rows_come_as_json_and_many_as_a_sample(covey):
    job_id = covey.submit("/cluster", data=SIX, index=list("=bcdef"), n_clusters=2)
    everything = covey.http.get(f"/jobs/{job_id}/rows?wait=30").json()
    assert everything["columns"][0] == {"name": "index", "values": list("=bcdef")}
    assert everything["added"] == {"cluster": [0, 0, 0, 1, 1, 1]}
    sample = covey.http.get(f"/jobs/{job_id}/rows?limit=4").json()
    assert (sample["n_rows"], len(sample["added"]["cluster"])) == (6, 4)
    assert sample["added"]["cluster"] == [x > 5 for x in sample["columns"][1]["values"]]


def test_the_workbook_has_rows_profiles_and_preparation_with_names_as_text(covey, named):
    found = sheets(export(covey, "format=xlsx", "/models/risky-name/predict", **named))
    assert list(found)[:3] == ["Rows", "Profiles", "Preparation"]
    header, first, *rest = found["Rows"]
    row = dict(zip(header, first, strict=True))
    assert (row["customer_id"], row["cluster_name"], len(rest)) == ("0001", RISKY, 59)
    assert found["Profiles"][1][:2] == (0, RISKY)
    assert {row[0]: row[1] for row in found["Preparation"][1:]}["customer_id"] is False


def test_a_cell_too_long_for_a_sheet_is_refused_and_not_cut(covey):
    rows = [{"x": 0, "y": 1, "note": "a" * 40_000}, {"x": 1, "y": 0, "note": "b"}]
    response = covey.post("/reduce/export?format=xlsx", data=rows)
    assert "format=csv" in problem(response, 422, "too_large")["detail"]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/cluster", {"method": "dbscan", "eps": 0.1}),
        ("/reduce", {}),
        ("/select-k", {}),
        ("/evaluate", {"labels": list("aaabbb"), "labels_true": list("aabbbb")}),
    ],
)
def test_every_endpoint_has_every_format(covey, path, body):
    lines = export(covey, "format=csv", path, data=SIX, **body).splitlines()
    table = pq.read_table(io.BytesIO(export(covey, "format=parquet", path, data=SIX, **body)))
    first, *_ = sheets(export(covey, "format=xlsx", path, data=SIX, **body)).values()
    assert len(lines) == len(first) == table.num_rows + 1
    assert list(first[0]) == table.column_names
    assert b"</html>" in export(covey, "format=html", path, data=SIX, **body)


def test_a_report_needs_no_network_and_shows_a_name_as_text(covey, named, browser, tmp_path):
    file = tmp_path / "report.html"
    file.write_bytes(export(covey, "format=html", "/models/risky-name/predict", **named))
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(file.as_uri())
    assert [url for url in asked if not url.startswith("data:")] == [file.as_uri()]
    assert page.locator("script").count() == 0
    text = page.inner_text("body")
    assert all(words in text for words in (RISKY, "No drift", "Preparation", "customer_id"))
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert min(widths) > 0
