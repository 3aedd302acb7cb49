"""Correcting clusters on the page, and coming back to a saved model."""

import csv
import io
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.server.web.explorer import CUSTOMERS, as_csv


@pytest.fixture
def saved(explorer, name):
    explorer.upload()
    explorer.cluster("kmeans", 4)
    explorer.open_tab("Model")
    explorer.page.get_by_label("Model name").fill(name)
    explorer.result_of(explorer.button("Save model").click)
    return explorer


def shows(explorer, sizes):
    expect(explorer.page.locator("#legend button")).to_have_count(len(sizes))
    explorer.wait_for_the_map()
    assert sorted(explorer.marks().values()) == sorted(sizes)


def test_clusters_are_merged_split_and_put_back(saved, covey, name):
    page, sizes = saved.page, covey.http.get(f"/models/{name}").json()["sizes"]
    page.get_by_label("Name of cluster 1").fill("Kept")
    for cluster in 0, 3:
        page.get_by_label(f"Select cluster {cluster}").check()
    saved.button("Merge").dblclick()
    expect(page.get_by_text(f"Saved as {name}, version 2.")).to_be_visible()
    merged = [sizes[0] + sizes[3], sizes[1], sizes[2]]
    shows(saved, merged)

    page.get_by_label("Select cluster 2").check()
    page.get_by_label("Number of parts").fill("3")
    saved.button("Split into").click()
    expect(page.get_by_text(f"Saved as {name}, version 3.")).to_be_visible()
    model = covey.http.get(f"/models/{name}").json()
    assert (model["cluster_ids"], model["cluster_names"]) == ([0, 1, 4, 5, 6], {"1": "Kept"})
    shows(saved, model["sizes"])
    page.reload()
    shows(saved, model["sizes"])
    rows = csv.DictReader(io.StringIO(saved.download("Download CSV")[1].decode("utf-8-sig")))
    assert {row["cluster"] for row in rows} == set("01456")

    saved.button("Undo").click()
    shows(saved, merged)
    saved.button("Undo").click()
    shows(saved, sizes)
    assert covey.http.get(f"/models/{name}").json()["versions"] == [1]


def test_what_is_typed_stays_when_the_rules_arrive(explorer, name):
    page, held = explorer.page, []
    explorer.upload()
    explorer.cluster("kmeans", 4)
    explorer.open_tab("Model")
    page.route(f"**/models/{name}/rules?*", lambda route: held.append(route))
    page.get_by_label("Model name").fill(name)
    explorer.result_of(explorer.button("Save model").click)
    page.get_by_label("Number of parts").fill("3")
    expect(explorer.button("rules as SQL")).to_be_hidden()
    held.pop().continue_()
    expect(explorer.button("rules as SQL")).to_be_visible()
    assert page.get_by_label("Number of parts").input_value() == "3"


def test_a_row_is_moved_and_no_other(saved, covey, name):
    page, rows = saved.page, {"dataset": covey.upload(CUSTOMERS)}
    before = covey.result(f"/models/{name}/predict", **rows)["labels"]
    page.get_by_label("Name of cluster 2").fill("Regulars")
    saved.open_tab("Rows")
    page.locator("tr[aria-current]").first.click()
    page.get_by_label("Move the row to").select_option(label="Regulars")
    saved.result_of(saved.button("Move 1 row").click)
    expect(page.locator("tr[aria-current]").first).to_contain_text("Regulars")
    assert covey.result(f"/models/{name}/predict", **rows)["labels"] == [2, *before[1:]]
    saved.button("Undo").click()
    expect(page.locator("tr[aria-current]").first).to_contain_text("Cluster 0")
    assert covey.result(f"/models/{name}/predict", **rows)["labels"] == before


def test_the_marked_version_scores_a_file_in_another_browser(saved, visit, covey, name):
    saved.page.get_by_label("Name of cluster 0").fill("Retirees")
    saved.button("Mark as production").click()
    expect(saved.button("Marked as production")).to_be_visible()
    covey.result(f"/models/{name}/edit", merge=[[1, 2]])

    later = visit(f"{covey.url}/")
    later.button(name).click()
    expect(later.page.get_by_label("Version").locator(":checked")).to_have_text(
        "Version 1, production"
    )
    expect(later.page.get_by_text("Its rule")).to_have_count(4)
    later.drop(april=CUSTOMERS)
    expect(later.page.get_by_role("region", name="The scored file")).to_contain_text("No drift")
    assert later.table("Shares of the rows")[0] == ["Retirees", "25%", "25%"]
    assert not [each for each in later.requests if "/cluster" in each.url.split("static")[0]]

    scored = pd.read_csv(io.BytesIO(later.download("Download scored CSV")[1]))
    with closing(sqlite3.connect(":memory:")) as database:
        scored.to_sql("scored", database)
        case = later.download("rules as SQL")[1].decode()
        [[share]] = database.execute(f"SELECT avg(cluster = {case}) FROM scored")
    assert share >= 0.9


def test_a_cluster_shows_its_rule_its_firmness_and_its_breakdown(explorer):
    explorer.upload()
    explorer.unfold("describe").select_option("segment")
    result, panel = explorer.cluster(), explorer.page.locator("#panel")
    panel.get_by_text("Its rule").first.click()
    expect(panel.locator(".rules").first).to_contain_text(result["rules"]["rules"][0]["text"])
    expect(panel.get_by_text("Firm: it overlaps")).to_have_count(4)
    assert all("100%" in line or "94%" in line for line in explorer.table("clusters by segment"))


def test_a_log_is_grouped_at_a_press(explorer, rng):
    rows = [
        [f"C{n % 40:03}", f"2024-03-{n % 28 + 1:02}", round(n % 2 * 90 + rng.random() * 9, 2)]
        for n in range(400)
    ]
    explorer.upload(as_csv(rows, ["customer_id", "day", "amount"]))
    assert explorer.cluster()["n_samples"] == 400
    grouped = explorer.result_of(explorer.button("Cluster each customer_id instead").click)
    assert (grouped["n_samples"], sum(explorer.marks().values())) == (40, 40)


def test_series_are_shown_as_curves(explorer, rng):
    steps = np.linspace(0, 6, 30)
    rows = [np.sin(steps * (1 + n % 2)) + rng.normal(size=30) / 20 for n in range(40)]
    explorer.upload(as_csv(np.round(rows, 3), [f"t{n}" for n in range(30)]))
    explorer.unfold("metric").select_option("dtw")
    assert explorer.cluster()["sizes"] == [20, 20]
    explorer.pictures(1)


def test_an_option_on_screen_is_applied_and_stays_with_its_file(explorer):
    rows = [[-999 if n % 5 == 0 else n % 2 * 9 + n / 99, n % 2 * 9 + n / 50] for n in range(60)]
    explorer.upload(as_csv(rows, ["level", "mass"]))
    expect(explorer.page.locator("#data-size")).to_contain_text("60 rows")
    explorer.unfold("na_values").fill("-999")
    expect(explorer.page.locator("#reading-changed")).to_be_visible()
    assert np.min(explorer.cluster("kmeans", 2)["centroids"]) > 0
    explorer.button("Other data").click()
    explorer.upload()
    expect(explorer.control("na_values")).to_have_value("")


def test_a_search_reads_thousands_and_dates_and_keeps_the_pointer(explorer):
    rows = [[f"Town {n:03}", 9_000 + n * 10, n % 7, f"{1990 + n}-06-01"] for n in range(60)]
    explorer.upload(as_csv(rows, ["town", "people", "parks", "founded"]))
    explorer.cluster("kmeans", 2)
    explorer.open_tab("Rows")
    page, search = explorer.page, explorer.page.get_by_role("searchbox", name="Search")
    for words, count in ("> 9,500", "9 rows"), ("> 2045-01-01", "5 rows"), ("Town 033", "1 row"):
        search.fill(words)
        expect(page.locator("#map-note")).to_contain_text(f"Picked out: {count}.")
    page.locator("#map").scroll_into_view_if_needed()
    traces = page.locator("#map .trace").evaluate_all(
        "all => all.map(it => it.querySelectorAll('.point').length)"
    )
    box = page.locator("#map .trace").nth(traces.index(1)).locator(".point").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2 + 3, box["y"] + box["height"] / 2 + 3)
    expect(page.get_by_role("tooltip")).to_contain_text("Town 033")


def test_on_a_phone_the_result_comes_into_view(visit, covey):
    explorer = visit(f"{covey.url}/", 375, 667)
    explorer.upload()
    explorer.cluster()
    expect(explorer.page.locator("#verdict h2")).to_be_in_viewport()
    assert not explorer.overflows()
