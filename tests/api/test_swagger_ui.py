import json

import pytest
from playwright.sync_api import expect

from tests.harness import eventually


def open_route(page, covey, route, tag="Analyses"):
    """Open Swagger UI with everything but the service unreachable."""
    outside = []
    page.route(
        lambda url: not url.startswith(covey.url),
        lambda request: (outside.append(request.request.url), request.abort()),
    )
    page.goto(f"{covey.url}/docs")
    block = page.locator(f"#operations-{tag}-{route}")
    block.locator(".opblock-summary-control").click()
    expect(block.get_by_role("button", name="Execute")).to_be_visible()
    assert outside == []
    return block


def execute(block):
    block.get_by_role("button", name="Execute").click()
    answer = block.locator(".live-responses-table tbody")
    expect(answer.locator(".response-col_status")).to_have_text("200", timeout=60_000)
    return json.loads(answer.locator(".highlight-code pre").text_content())


def test_execute_runs_the_chosen_example_offline(covey, page):
    block = open_route(page, covey, "cluster")
    block.locator(".examples-select select").first.select_option("spectral_graph")
    assert execute(block)["labels"] == [0, 0, 0, 1, 1, 1]


def test_the_page_stays_usable_with_100_000_labels(covey, page):
    block = open_route(page, covey, "cluster")
    body = {"data": [[row % 7] for row in range(100_000)], "n_clusters": 2, "scores": False}
    block.locator("textarea").fill(json.dumps(body, separators=(",", ":")))
    assert len(execute(block)["labels"]) == 100_000
    assert block.locator(".live-responses-table .highlight-code span").count() < 10
    block.get_by_role("button", name="Clear").click()
    expect(block.locator(".live-responses-table")).to_have_count(0)


@pytest.mark.parametrize("image_format", ["png", "svg"])
def test_a_picture_shows_in_the_page(covey, page, image_format):
    block = open_route(page, covey, "export_cluster", "Exports")
    block.locator("tr[data-param-name=format] select").select_option(image_format)
    block.get_by_role("button", name="Execute").click()
    picture = block.locator(".live-responses-table :is(img, svg[viewBox])").first
    expect(picture).to_be_visible(timeout=60_000)
    eventually(lambda: picture.bounding_box()["height"] > 200)
