"""The page's main path, from a raw file to clusters, by mouse and by keyboard."""

import json

import pytest
from playwright.sync_api import expect

from app.service.registry import CLUSTERERS
from tests.server.web.explorer import CUSTOMERS, FAINT, run
from tests.support.harness import ROOT


def test_one_button_prepares_a_raw_file_and_says_how(explorer):
    explorer.upload()
    result, page = explorer.cluster(), explorer.page
    expect(page.get_by_role("heading", name="60 rows fall into 4 clusters")).to_be_visible()
    assert sorted(explorer.marks().values()) == sorted(result["sizes"])
    expect(page.locator("#column-list")).to_contain_text("A category of 3 values.")
    assert not explorer.column("customer_id").is_checked()
    [*compared, overall] = explorer.table("The clusters compared")
    assert [line[:2] for line in compared] == [
        [f"Cluster {n}", str(size)] for n, size in enumerate(result["sizes"])
    ]
    assert "100%" in compared[0]
    assert overall[:2] == ["All rows", "60"]

    explorer.column("segment").uncheck()
    page.get_by_label("Type of visits").select_option("category")
    page.get_by_label("Weight of age").fill("2")
    explorer.control("k_max").fill("3")
    changed = explorer.cluster()
    done = {each["column"]: each for each in changed["preparation"]}
    assert (done["segment"]["used"], done["visits"]["type"], done["age"]["weight"]) == (
        False,
        "category",
        2,
    )
    assert changed["n_clusters"] <= 3
    assert "`" not in page.locator("#workspace").inner_text()


def test_a_column_is_used_exactly_if_it_is_ticked(explorer):
    def used():
        """Run, and hold what the service did against the boxes as they were."""
        names = CUSTOMERS.partition("\n")[0].split(",")
        ticked = {name for name in names if explorer.column(name).is_checked()}
        done = {each["column"]: each for each in explorer.cluster()["preparation"] if each["used"]}
        assert done.keys() == ticked
        return done

    explorer.upload()
    explorer.choose_method("kmeans")
    page = explorer.page
    explorer.control("labels_true").select_option("segment")
    page.get_by_label("Weight of age").fill("0")
    explorer.column("customer_id").check()
    assert used().keys() & {"segment", "age", "customer_id"} == {"customer_id"}

    explorer.control("labels_true").select_option("")
    explorer.column("age").check()
    page.get_by_label("Type of customer_id").select_option("")
    expect(page.get_by_label("Type of age")).to_have_value("")
    done = used()
    assert done.keys() & {"segment", "age", "customer_id"} == {"segment", "age"}
    assert done["age"]["weight"] > 0

    # A field that is wrong counts for nothing while it is hidden with its column.
    for name in "age", "visits":
        page.get_by_label(f"Weight of {name}").fill("-1")
    explorer.column("age").uncheck()
    explorer.control("labels_true").select_option("visits")
    assert not used().keys() & {"age", "visits"}


def test_topics_have_keywords_and_typical_texts(explorer):
    explorer.upload((ROOT / "samples/tickets.csv").read_text())
    profile, card = explorer.cluster()["profiles"][0], explorer.page.locator(".profiles li").first
    assert card.locator(".keywords span").all_text_contents() == profile["keywords"]
    expect(card.locator("blockquote").first).to_have_text(profile["example_texts"][0])


def test_every_method_on_offer_gives_a_result_and_only_its_own_pictures(explorer):
    explorer.button("Iris").click()
    for method in CLUSTERERS:
        assert explorer.cluster(method.name)["method"] == method.name
    for method, count in ("agglomerative", 3), ("kmeans", 2):
        explorer.cluster(method)
        explorer.open_tab("Checks")
        explorer.pictures(count)


def test_users_text_stays_text_in_the_page_and_in_the_shell(explorer, tmp_path):
    markup, filename = "<img src=x onerror=alert(1)>", "it's; $(touch oops),1.csv"
    text = f"{markup},__proto__,x\n" + "".join(
        f"<b>{n % 2},{n % 2 * 9 + n / 99},{n}.5\n" for n in range(20)
    )
    explorer.upload(text, filename)
    explorer.page.get_by_label("Weight of __proto__").fill("2")
    result = explorer.cluster("kmeans", 2)
    explorer.page.get_by_label("Colour by").select_option(markup)
    explorer.open_tab("Rows")
    assert explorer.page.locator("#workspace :is(b, img)").count() == 0
    assert explorer.table()[0][1:3] == ["0", "<b>0"]

    (tmp_path / filename).write_text(text)
    upload, cluster, export = explorer.commands()
    assert json.loads(run(upload, tmp_path))["n_rows"] == 20
    assert json.loads(run(cluster, tmp_path))["centroids"] == result["centroids"]
    run(export, tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {filename, "clusters.csv"}


def test_the_keyboard_alone_is_enough_on_a_narrow_screen(visit, covey):
    explorer = visit(f"{covey.url}/", 375, 667)
    page = explorer.page

    def go_to(words):
        for _ in range(80):
            page.keyboard.press("Tab")
            focused = "it => it.ariaLabel ?? it.textContent"
            if page.locator(":focus").count() and page.locator(":focus").evaluate(
                focused
            ).startswith(words):
                return
        pytest.fail(f"Tab does not reach {words}")

    go_to("Iris")
    page.keyboard.press("Enter")
    expect(explorer.button("Find clusters")).to_be_visible()
    assert explorer.focused() == "main"
    go_to("Find clusters")
    explorer.result_of(lambda: page.keyboard.press("Enter"))
    go_to("Weight of sepal")
    page.keyboard.type("2")
    go_to("Update")
    result = explorer.result_of(lambda: page.keyboard.press("Enter"))
    assert explorer.focused() == "verdict"
    go_to("Map of the rows")
    left = page.evaluate("map.layout.xaxis.range[0]")
    page.keyboard.press("ArrowRight")
    assert page.evaluate("map.layout.xaxis.range[0]") > left
    go_to("Cluster 0")
    page.keyboard.press("Enter")
    assert explorer.marks()[FAINT] == 150 - result["sizes"][0]
    go_to("Show all")
    page.keyboard.press("Enter")
    assert explorer.focused() == "map-note"
    go_to("Profiles")
    for tab in "Rows", "Checks", "Model", "curl":
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        expect(page.get_by_role("tabpanel", name=tab)).to_be_visible()
        if tab == "Checks":
            assert explorer.pictures(2).first.bounding_box()["width"] >= 600
        assert not explorer.overflows()
