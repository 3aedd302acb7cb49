"""The explorer page, in Chromium."""

import csv
import io
import json
import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from playwright.sync_api import expect

from app.formats.pictures.colours import colour_of, marker_of
from tests.server.web.explorer import CUSTOMERS, run

SHAPES = {
    "o": "circle",
    "s": "square",
    "^": "up",
    "D": "diamond",
    "v": "down",
    "P": "plus",
    "X": "cross",
    "<": "left",
    ">": "right",
}


def as_csv(rows):
    names = ",".join(f"c{column}" for column in range(rows.shape[1]))
    return "\n".join([names, *(",".join(f"{cell:.3f}" for cell in row) for row in rows)])


def test_a_dropped_file_gives_clusters_in_words_and_a_labelled_csv(explorer, tmp_path):
    page = explorer.page
    carried = page.evaluate_handle(
        """text => {
            const carried = new DataTransfer();
            carried.items.add(new File([text], "customers.csv"));
            return carried;
        }""",
        CUSTOMERS,
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": carried})
    expect(explorer.column("customer_id row names")).not_to_be_checked()
    expect(explorer.column("channel text")).not_to_be_checked()
    explorer.column("satisfaction").uncheck()
    result = explorer.cluster()

    assert result["features"] == ["age", "income", "visits"]
    assert result["parameters"]["scale"] == "standard"
    expect(page.get_by_role("heading", name="4 clusters")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text("Clear structure")
    page.get_by_text("What else was tried").click()
    expect(page.locator("#verdict tbody tr")).to_have_count(len(result["candidates"]))
    expect(page.get_by_role("article")).to_contain_text([p["summary"] for p in result["profiles"]])
    explorer.picture()

    name, content = explorer.download("Download labelled CSV")
    rows = list(csv.DictReader(io.StringIO(content.decode())))
    assert name == "customers-clusters.csv"
    assert [int(row["cluster"]) for row in rows] == result["labels"]
    assert len({(row["segment"], row["cluster"]) for row in rows}) == 4

    clustering, saving = explorer.commands("#commands")
    assert json.loads(run(clustering, tmp_path)) == result
    run(saving, tmp_path)
    assert (tmp_path / "clusters.csv").read_bytes() == content


def test_changing_the_picture_does_not_compute_the_clustering_again(explorer):
    explorer.button("Iris").click()
    result = explorer.cluster("agglomerative", k=3)
    assert result["sizes"] == [50, 64, 36]
    for tab in ("Dendrogram", "Profiles", "Silhouettes", "Known classes", "Elbow", "Map", "Elbow"):
        explorer.open_tab(tab)
        explorer.picture()
    expect(explorer.page.get_by_role("list", name="Warnings")).to_have_count(0)
    assert [route for route, _ in explorer.submitted()] == ["cluster", "select-k"]
    drawn = [request.url for request in explorer.requests if "plot=" in request.url]
    assert len(drawn) == len(set(drawn)) == 6


def test_every_method_on_offer_gives_a_result(explorer):
    explorer.upload()
    explorer.button("Find clusters").wait_for()
    options = explorer.control("method").get_by_role("option").all()
    methods = [option.get_attribute("value") for option in options]
    assert len(methods) == 13
    for method in methods[1:]:
        result = explorer.cluster(method)
        assert result["method"] == method
        expect(explorer.page.get_by_role("article")).to_have_count(result["n_clusters"])


def test_tsne_shows_its_progress_and_can_be_cancelled(explorer, covey):
    explorer.upload(as_csv(np.random.default_rng(0).normal(size=(20_000, 3))))
    explorer.cluster("minibatch_kmeans", k=2)
    explorer.open_tab("t-SNE")
    with explorer.page.expect_response("**/reduce?mode=async") as accepted:
        explorer.button("Run t-SNE").click()
    panel = explorer.page.get_by_role("tabpanel")
    expect(panel.get_by_role("progressbar")).to_have_attribute("value", re.compile(r"^0\.\d"))
    expect(panel).to_contain_text(re.compile(r"optimising, \d+%"))
    explorer.button("Cancel").click()
    expect(explorer.button("Run t-SNE")).to_be_visible()
    assert covey.job(accepted.value.json()["id"], wait=60)["status"] == "cancelled"

    # A new clustering does not wait for the map that it would replace.
    with explorer.page.expect_response("**/reduce?mode=async") as accepted:
        explorer.button("Run t-SNE").click()
    explorer.control("n_clusters").fill("3")
    expect(explorer.page.locator("#settings")).to_contain_text("from earlier settings")
    assert explorer.cluster()["n_clusters"] == 3
    assert covey.job(accepted.value.json()["id"])["status"] == "cancelled"
    expect(explorer.page.locator("#settings")).not_to_contain_text("from earlier settings")


def test_a_cloud_is_said_to_have_no_clusters(explorer):
    explorer.upload(as_csv(np.random.default_rng(0).normal(size=(200, 3))))
    explorer.cluster()
    expect(explorer.page.get_by_role("heading", name="No separate clusters")).to_be_visible()
    expect(explorer.page.locator("#verdict")).to_contain_text("No structure")
    expect(explorer.page.get_by_role("article")).to_have_count(0)
    expect(explorer.page.get_by_role("list", name="Warnings")).to_have_count(0)
    explorer.picture()


def test_errors_and_warnings_appear_where_they_belong(explorer):
    page = explorer.page
    explorer.upload("a;b\n1,234;5\n2,345;\n9,876;7\n")
    expect(page.locator("#data").get_by_role("alert")).to_contain_text("thousands separator")
    expect(explorer.control("decimal")).to_be_focused()
    explorer.control("decimal").select_option(",")
    explorer.button("Read again").click()
    expect(page.get_by_role("cell", name="1.234")).to_be_visible()

    explorer.cluster("kmeans", k=2)
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("1 gap")

    explorer.control("n_clusters").fill("5")
    explorer.button("Find clusters").click()
    expect(page.locator("label:has([name=n_clusters]) + [role=alert]")).to_contain_text(
        "Cannot make 5 clusters"
    )
    expect(explorer.control("n_clusters")).to_have_attribute("aria-invalid", "true")

    explorer.button("None").click()
    explorer.button("Find clusters").click()
    expect(page.locator("#columns + [role=alert]")).to_have_text("Tick at least one column.")
    expect(page.get_by_role("alert")).to_have_count(1)


def test_a_lost_connection_is_told_and_can_be_tried_again(explorer):
    page = explorer.page
    page.context.set_offline(True)
    explorer.button("Digits").click()
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    page.context.set_offline(False)
    explorer.button("Try again").click()
    expect(page.locator("#data-summary")).to_contain_text("1,797 rows · 65 columns")


def test_users_text_stays_text_in_the_page_and_in_the_shell(explorer, tmp_path):
    markup, shell = "<img src=x onerror=alert(1)>", "it's $(echo a) `echo b` \\n"
    rows = [f"{markup}{row},{row % 2 * 9 + row / 10},{row % 2},{row % 3}" for row in range(8)]
    text = "\n".join([f"name,{markup},{shell},unused", *rows])
    filename = f'{markup}; "a", {shell}.csv'
    explorer.upload(text, filename)
    explorer.column("unused").uncheck()
    explorer.column("name row names").check()
    result = explorer.cluster("kmeans", k=2)

    page = explorer.page
    expect(page.get_by_role("heading", level=1)).to_have_text(filename)
    expect(page.get_by_role("article").first).to_contain_text(f"low {markup}")
    expect(page.get_by_role("article").first).to_contain_text(f"Typical rows: {markup}")
    expect(page.locator("img[src=x]")).to_have_count(0)

    assert shell in result["features"]
    assert json.loads(run(explorer.commands("#commands")[0], tmp_path)) == result
    (tmp_path / filename).write_text(text)
    [uploading] = explorer.commands("#data")
    assert json.loads(run(uploading, tmp_path))["n_rows"] == 8


def test_thousands_of_columns_can_be_filtered_and_make_a_command_that_runs(explorer, tmp_path):
    explorer.upload(as_csv(np.random.default_rng(0).normal(size=(6, 3_000))))
    expect(explorer.page.get_by_text("And 2,800 more")).to_be_visible()
    explorer.page.get_by_role("searchbox").fill("c2")
    explorer.button("None").click()
    result = explorer.cluster("kmeans", k=2)
    assert result["features"] == [f"c{n}" for n in range(3_000) if not str(n).startswith("2")]
    assert json.loads(run(explorer.commands("#commands")[0], tmp_path)) == result
    assert not explorer.overflows()


def test_clusters_have_the_colours_and_shapes_of_the_pictures(explorer):
    explorer.upload()
    explorer.cluster("kmeans", k=55)
    explorer.button("Show all 55 clusters").click()
    markers = explorer.page.locator(".marker").evaluate_all(
        "all => all.map(each => [each.classList[1], getComputedStyle(each).backgroundColor])"
    )
    assert len(markers) == 55
    for cluster, (shape, colour) in enumerate(markers):
        assert shape == SHAPES[marker_of(cluster)]
        drawn = [round(255 * part) for part in to_rgb(colour_of(cluster))]
        # Python and CSS round halves differently.
        assert list(map(int, re.findall(r"\d+", colour))) == pytest.approx(drawn, abs=1)


def test_the_keyboard_alone_reaches_a_tsne_map_on_a_narrow_screen(visit, covey, tmp_path):
    explorer = visit(f"{covey.url}/", width=340)
    page, keyboard = explorer.page, explorer.page.keyboard

    def tab_to(target):
        target.wait_for()
        for _ in range(25):
            keyboard.press("Tab")
            assert not explorer.hides_the_focus()
            if target.evaluate("target => target === document.activeElement"):
                expect(target).to_be_in_viewport()
                assert not explorer.overflows()
                return
        pytest.fail(f"Tab does not reach {target}")

    tab_to(explorer.button("Iris"))
    keyboard.press("Enter")
    tab_to(explorer.column("sepal width"))
    keyboard.press("Space")
    tab_to(explorer.button("Find clusters"))
    result = explorer.result_of(lambda: keyboard.press("Enter"))
    assert result["features"] == ["sepal length (cm)", "petal length (cm)", "petal width (cm)"]
    expect(page.locator("#verdict h2")).to_be_in_viewport()

    tab_to(page.get_by_role("tab", name="Map"))
    keyboard.press("ArrowRight")
    keyboard.press("Enter")
    tab_to(explorer.button("Run t-SNE"))
    tsne = explorer.result_of(lambda: keyboard.press("Enter"))
    explorer.picture()
    assert explorer.submitted()[-1][1]["labels"] == result["labels"]
    tab_to(explorer.button("Zoom"))
    keyboard.press("Enter")
    assert explorer.picture().bounding_box()["width"] > 800
    assert not explorer.overflows()

    starting, collecting, saving = explorer.commands("[role=tabpanel]:visible")
    job = json.loads(run(starting, tmp_path))["id"]
    assert covey.http.get(f"/jobs/{job}/result?wait=60").json() == tsne
    assert json.loads(run(collecting, tmp_path)) == tsne
    run(saving, tmp_path)
    assert explorer.download("Save PNG") == (
        "Iris-t-sne.png",
        (tmp_path / "scatter.png").read_bytes(),
    )
