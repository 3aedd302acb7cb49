"""The map, and the table that is linked to it."""

import csv
import io
import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from playwright.sync_api import expect

from app.formats.pictures.colours import colour_of, marker_of
from tests.server.web.explorer import CUSTOMERS, FAINT, as_csv, make_jobs_endless
from tests.support.samples import blobs

SHAPE_NAMES = ["circle", "square", "up", "diamond", "down", "plus", "cross", "left", "right"]
SHAPES = dict(zip("os^DvPX<>", SHAPE_NAMES, strict=True))


def test_the_map_owns_up_to_gaps_and_follows_a_file_that_is_read_again(explorer, rng):
    rows = [
        ["" if n % 4 == 3 else n % 2 * 99 + n / 99, *rng.random(2) + n % 2, (2, 10, 9)[n % 3]]
        for n in range(40)
    ]
    explorer.upload("".join(",".join(map(str, row)) + "\n" for row in rows))
    explorer.cluster("kmeans", 2)
    page, note = explorer.page, explorer.page.locator("#map-note")
    expect(page.locator("#map .point")).to_have_count(40)
    expect(note).not_to_contain_text("Not drawn")
    page.get_by_label("Up", exact=True).select_option("x0")
    expect(note).to_contain_text("Not drawn: 10 rows")
    expect(page.locator("#map .point")).to_have_count(30)
    explorer.button("Use the UMAP map").click()
    expect(page.locator("#map .point")).to_have_count(40)

    for label in "Search in", "Colour by", "Across":
        page.get_by_label(label).select_option("x3")
    expect(page.locator("#legend p")).to_have_text(["2", "9", "10"])
    explorer.open_tab("Rows")
    page.get_by_role("button", name="x1", exact=True).click()
    page.locator("tr[aria-current]").first.click()

    explorer.unfold("header").select_option("true")
    explorer.read_again()
    explorer.cluster()
    for label in "Search in", "Colour by":
        expect(page.get_by_label(label).locator(":checked")).to_have_count(1)
    expect(page.get_by_label("Across")).not_to_have_value("")
    expect(page.locator("[aria-sort$=ing], [aria-current=true]")).to_have_count(0)
    page.get_by_role("searchbox", name="Search").fill("= 10")
    assert len(explorer.table()) == 13


def test_the_map_and_the_table_show_the_same_rows(explorer):
    explorer.upload()
    result, page = explorer.cluster("kmeans", 4), explorer.page
    explorer.open_tab("Rows")
    page.locator("#map").scroll_into_view_if_needed()
    box = page.locator("#map .point").first.bounding_box()
    page.mouse.move(x := box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
    expect(page.get_by_role("tooltip")).to_contain_text("0001")
    page.mouse.click(x, y)
    expect(page.locator("tr[aria-current=true]")).to_contain_text("0001")
    assert [line[0] for line in explorer.table()] == ["Cluster 0"] * result["sizes"][0]
    assert explorer.marks()[FAINT] == 60 - result["sizes"][0]

    explorer.button("Show all").click()
    page.get_by_label("Search in").select_option("income")
    page.get_by_role("searchbox", name="Search").fill("> 100000")
    for _ in range(2):
        page.get_by_role("button", name="income", exact=True).click()
    incomes = [int(row["income"]) for row in csv.DictReader(io.StringIO(CUSTOMERS))]
    wanted = sorted((income for income in incomes if income > 100_000), reverse=True)
    assert [int(line[3]) for line in explorer.table()] == wanted
    assert explorer.marks()[FAINT] == 60 - len(wanted)

    explorer.button("Show all").click()
    page.get_by_label("Colour by").select_option("channel")
    assert sorted(explorer.marks().values()) == sorted(
        CUSTOMERS.count(f",{c},") for c in ("app", "store", "web")
    )
    width = "map.layout.xaxis.range[1] - map.layout.xaxis.range[0]"
    before = page.evaluate(width)
    explorer.button("Zoom in").click()
    page.get_by_label("Colour by").select_option("age")
    assert page.evaluate(width) == pytest.approx(0.7 * before)


def test_a_level_changes_every_view_but_not_the_places(explorer, rng):
    centers = np.repeat(
        [[0, 0, 0], [9, 0, 0], [80, 0, 9], [80, 9, 9], [0, 80, 0], [0, 80, 9]], 40, 0
    )
    explorer.upload(as_csv(centers + rng.standard_normal(centers.shape), "abc"))
    first, page = explorer.cluster(), explorer.page
    places = "map.data.flatMap(each => [...each.x]).sort()"
    before, level = page.evaluate(places), str(first["levels"][0]["n_clusters"])
    other = explorer.result_of(
        page.get_by_role("group", name="Levels").get_by_role("button", name=level, exact=True).click
    )
    expect(page.locator("#verdict h2")).to_contain_text(f"{level} clusters")
    expect(page.locator("#legend button")).to_have_count(int(level))
    assert sorted(explorer.marks().values()) == sorted(other["sizes"])
    assert page.evaluate(places) == before
    expect(page.locator(".outdated:visible")).to_have_count(0)

    page.set_viewport_size({"width": 375, "height": 667})
    explorer.button("the best").click()
    # A level that has been seen is kept, until the next fit.
    explorer.cluster()
    explorer.fail_once("**/cluster?*")
    page.get_by_role("button", name=level, exact=True).click()
    expect(page.locator("#verdict").get_by_role("alert")).to_be_in_viewport()
    make_jobs_endless(page)
    explorer.button("Try again").click()
    expect(page.locator("#verdict .progress")).to_be_in_viewport()
    explorer.button("Cancel").click()
    expect(page.locator("#verdict").get_by_text("Cancelled.")).to_be_in_viewport()


def test_a_table_too_wide_to_send_whole_is_said_to_be_a_sample(explorer):
    rows = blobs(0, 15_500, 200, 2)[0].round().astype(int)
    explorer.upload(
        as_csv(rows, [f"a long name that many columns start with {n}" for n in range(200)])
    )
    explorer.cluster("kmeans", 2)
    expect(explorer.page.locator("#map-note")).to_contain_text(
        "sample of 14,705 of the 15,500 rows"
    )
    assert explorer.page.evaluate("map.data[1].type") == "scattergl"
    explorer.page.get_by_label("Filter the columns").fill("with 199")
    label = explorer.page.locator("#column-list label span")
    assert label.evaluate(
        "it => it.scrollWidth <= it.clientWidth && it.textContent.endsWith('199')"
    )


def test_clusters_have_the_colours_and_shapes_of_the_pictures(explorer):
    explorer.upload()
    explorer.cluster("kmeans", k=55)
    markers = explorer.page.locator("#legend .marker").evaluate_all(
        "all => all.map(each => [each.classList[1], getComputedStyle(each).backgroundColor])"
    )
    assert len(markers) == 55
    for cluster, (shape, colour) in enumerate(markers):
        assert shape == SHAPES[marker_of(cluster)]
        drawn = [round(255 * part) for part in to_rgb(colour_of(cluster))]
        # Python and JavaScript round halves differently.
        assert list(map(int, re.findall(r"\d+", colour))) == pytest.approx(drawn, abs=1)
