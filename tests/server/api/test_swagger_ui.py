import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from app.server.api.examples import UPLOAD_ID
from tests.support.harness import ROOT


@pytest.fixture(scope="module")
def swagger_ui(browser, covey):
    """The page, which is slow to load, with everything but the service unreachable."""
    outside = []
    with browser.new_page() as page:
        page.route(
            lambda url: not url.startswith(covey.url),
            lambda request: (outside.append(request.request.url), request.abort()),
        )
        page.goto(f"{covey.url}/docs")
        yield page
    assert outside == []


@pytest.fixture
def open_route(swagger_ui):
    opened = []

    def open_route(route, tag="Analyses"):
        block = swagger_ui.locator(f"#operations-{tag}-{route}")
        block.locator(".opblock-summary-control").click()
        opened.append(block)
        return block

    yield open_route
    for block in opened:
        block.get_by_role("button", name="Clear").click()
        expect(block.locator(".live-responses-table")).to_have_count(0)
        block.locator(".opblock-summary-control").click()


def execute(block, status=200):
    block.get_by_role("button", name="Execute").click()
    answer = block.locator(".live-responses-table tbody")
    expect(answer.locator(".response-col_status")).to_have_text(str(status), timeout=60_000)
    return answer


def text_of(answer):
    return answer.locator(".highlight-code pre").text_content()


def test_execute_runs_the_chosen_example_offline(open_route):
    block = open_route("cluster")
    block.locator(".examples-select select").first.select_option("spectral_graph")
    assert json.loads(text_of(execute(block)))["labels"] == [0, 0, 0, 1, 1, 1]


def test_the_page_stays_usable_with_100_000_labels(open_route):
    block = open_route("cluster")
    body = {"data": [[row % 7] for row in range(100_000)], "n_clusters": 2, "scores": False}
    block.locator("textarea").fill(json.dumps(body, separators=(",", ":")))
    assert len(json.loads(text_of(execute(block)))["labels"]) == 100_000
    assert block.locator(".live-responses-table .highlight-code span").count() < 10


def test_a_file_can_be_uploaded_with_the_other_fields_left_empty(open_route):
    block = open_route("create_dataset", "Datasets")
    block.locator("input[type=file]").set_input_files(ROOT / "samples" / "customers.csv")
    uploaded = json.loads(text_of(execute(block, 201)))
    assert (uploaded["filename"], uploaded["n_rows"]) == ("customers.csv", 60)
    assert uploaded["expires_at"] is None


def test_a_png_shows_as_a_picture_and_the_other_exports_as_text(open_route):
    block = open_route("export_cluster", "Exports")

    def export(export_format):
        block.locator("tr[data-param-name=format] select").select_option(export_format)
        return execute(block)

    picture = export("png").get_by_role("img")
    assert picture.evaluate("image => image.decode().then(() => image.naturalHeight)") > 500
    expect(picture).to_be_visible()
    # Swagger UI shows every XML type as its source, SVG included.
    for export_format, content in [("svg", "<svg "), ("csv", '"cluster"')]:
        block.get_by_role("button", name="Clear").click()
        assert content in text_of(export(export_format))


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_an_upload_comes_back_as_a_download_with_a_name(open_route, covey, kind, tmp_path):
    dataset = covey.upload((ROOT / "samples" / "customers.csv").read_bytes())
    block = open_route("export_cluster", "Exports")
    block.locator("tr[data-param-name=format] select").select_option(kind)
    examples, body = block.locator(".examples-select select").first, block.locator("textarea")
    examples.select_option("auto_uploaded")
    expect(body).to_have_value(re.compile(UPLOAD_ID))
    body.fill(body.input_value().replace(UPLOAD_ID, dataset))
    with block.page.expect_download() as started:
        execute(block).get_by_role("link", name="Download file").click()
    started.value.save_as(file := tmp_path / started.value.suggested_filename)
    table = pd.read_excel(file, engine="openpyxl") if kind == "xlsx" else pd.read_parquet(file)
    assert (file.name, table["cluster"].count()) == (f"cluster.{kind}", 60)
    block.get_by_role("button", name="Reset").click()
