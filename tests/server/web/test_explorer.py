"""The page's main path, its map and its table."""

import csv
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from playwright.sync_api import expect

from app.formats.pictures.colours import colour_of, marker_of
from app.service.registry import CLUSTERERS
from tests.server.web.explorer import CUSTOMERS, make_jobs_endless, run
from tests.support.harness import ROOT
from tests.support.samples import blobs

SHAPE_NAMES = ["circle", "square", "up", "diamond", "down", "plus", "cross", "left", "right"]
SHAPES = dict(zip("os^DvPX<>", SHAPE_NAMES, strict=True))
FAINT = "#dde2e8"


def as_csv(rows, names):
    return "\n".join([",".join(names), *(",".join(map(str, row)) for row in rows)])


def test_one_button_prepares_a_raw_file_and_says_how(explorer):
    explorer.upload()
    result, page = explorer.cluster(), explorer.page
    expect(page.get_by_role("heading", name="4 clusters in 60 rows")).to_be_visible()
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
    expect(page.locator(".outdated")).to_have_count(0)

    page.set_viewport_size({"width": 375, "height": 667})
    explorer.button("the best").click()
    explorer.fail_once("**/cluster?*")
    page.get_by_role("button", name=level, exact=True).click()
    expect(page.locator("#verdict").get_by_role("alert")).to_be_in_viewport()
    make_jobs_endless(page)
    explorer.button("Try again").click()
    expect(page.locator("#verdict .progress")).to_be_in_viewport()
    explorer.button("Cancel").click()
    expect(page.locator("#verdict").get_by_text("Cancelled.")).to_be_in_viewport()


def test_topics_have_keywords_and_typical_texts(explorer):
    explorer.upload((ROOT / "samples/tickets.csv").read_text())
    profile, card = explorer.cluster()["profiles"][0], explorer.page.locator(".profiles li").first
    assert card.locator(".keywords span").all_text_contents() == profile["keywords"]
    expect(card.locator("blockquote").first).to_have_text(profile["example_texts"][0])


def test_clusters_are_named_saved_and_used_on_a_new_file(explorer, covey, name):
    # The earlier version numbers the same clusters otherwise.
    header, *lines = CUSTOMERS.splitlines()
    earlier = covey.upload("\n".join([header, *sorted(lines, key=lambda line: line[5:])]))
    covey.cluster(dataset=earlier, prepare="auto", n_clusters=4, save_as=name)
    explorer.upload()
    explorer.cluster("kmeans", 4)
    page = explorer.page
    explorer.open_tab("Model")
    page.get_by_label("Name of cluster 0").fill("Retirees")
    page.get_by_label("Model name").fill(name)
    saved = explorer.result_of(explorer.button("Save model").click)
    expect(page.get_by_text(f"Saved as {name}, version 2.")).to_be_visible()
    assert saved["cluster_ids"][0] != 0
    assert explorer.focused() == "saving"

    explorer.drop(later="\n".join([header, *[line for line in lines if "retirees" in line] * 9]))
    expect(page.get_by_role("region", name="The scored file")).to_contain_text("Drift: ")
    assert ["Retirees", "25%", "100%"] in explorer.table("Shares of the rows")
    explorer.fail_once("**/export?*")
    explorer.button("Download scored CSV").click()
    expect(
        page.get_by_role("region", name="The scored file").get_by_role("alert")
    ).to_be_in_viewport()
    filename, content = explorer.download("Download scored CSV")
    assert filename == "later-clusters.csv"
    assert {row["cluster_name"] for row in csv.DictReader(io.StringIO(content.decode()))} == {
        "Retirees"
    }
    assert b"Retirees" in explorer.download("Download Report")[1]

    def rename(cluster, words):
        page.get_by_label(f"Name of cluster {cluster}").fill(words)
        page.keyboard.press("Tab")

    retirees, lost, later, theirs = map(str, saved["cluster_ids"])
    explorer.fail_once("**/models/*")
    rename(lost, "Lost")
    expect(page.locator("#names-status")).to_contain_text("did not answer")
    page.reload()
    expect(explorer.button("Save the names")).to_be_visible()
    covey.http.patch(f"/models/{name}", json={"cluster_names": {retirees: "Old", theirs: "Theirs"}})
    rename(later, "Later")
    expect(explorer.button("Save the names")).to_be_hidden()
    stored = covey.http.get(f"/models/{name}").json()["cluster_names"]
    assert stored == {retirees: "Old", lost: "Lost", later: "Later", theirs: "Theirs"}


def test_scoring_and_curl_read_a_file_as_the_fit_did(explorer, name):
    rows = [
        [-999 if n % 5 == 0 else n % 2 * 9 + n / 99, f"{n % 2 * 9 + n % 7} kg"] for n in range(60)
    ]
    explorer.upload(text := as_csv(rows, ["level", "mass"]))
    page = explorer.page
    explorer.unfold("na_values").fill("-999")
    expect(page.locator("#data-size")).to_contain_text("60 rows")
    explorer.read_again()
    explorer.cluster("kmeans", 2)
    explorer.unfold("na_values").fill("never applied")
    assert explorer.commands()[0].endswith("--form-string 'na_values=-999'")
    explorer.open_tab("Model")
    page.get_by_label("Model name").fill(name)
    explorer.result_of(explorer.button("Save model").click)

    explorer.drop(same=text)
    scored = page.get_by_role("region", name="The scored file")
    expect(scored).to_contain_text("No drift")
    expect(scored.get_by_role("list", name="Warnings")).to_contain_text("without the unit")

    # The upload is never answered.
    page.route("**/datasets", lambda _: None)
    explorer.drop(slow=text)
    expect(page.locator("#panel .progress")).to_contain_text("uploading slow.csv")
    explorer.button("Cancel").click()
    expect(page.locator("#panel")).to_contain_text("Cancelled.")
    explorer.drop(slow=text)
    expect(page.locator("#panel .progress")).to_be_visible()
    assert explorer.cluster(k=3)["n_clusters"] == 3


def test_libreoffice_opens_the_downloads_with_text_as_text(explorer, tmp_path):
    if not (soffice := shutil.which("soffice")):
        pytest.skip("LibreOffice is not on the PATH")
    explorer.upload("note,price,share\n=1+1,$1.50,5%\né,$2.00,N/A\nb,$90.00,80%\nc,$91.00,81%\n")
    explorer.cluster("kmeans", 2)
    for button, options in ("CSV", ["--infilter=CSV:44,34,76"]), ("Workbook", []):
        filename, content = explorer.download(f"Download {button}")
        (tmp_path / filename).write_bytes(content)
        convert = "--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76", "--outdir", button
        command = soffice, f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--headless"
        subprocess.run(
            [*command, *options, *convert, filename], cwd=tmp_path, check=True, capture_output=True
        )
        rows = list(
            csv.DictReader((tmp_path / button / "customers-clusters.csv").read_text().splitlines())
        )
        assert [row["cluster"] for row in rows] == list("0011")
        assert (rows[0]["note"].lstrip("'"), rows[1]["note"], rows[1]["share"]) == (
            "=1+1",
            "é",
            "N/A",
        )
        assert "1.5" in rows[0]["price"]


def test_a_table_too_wide_to_send_whole_is_said_to_be_a_sample(explorer):
    rows = blobs(0, 15_500, 200, 2)[0].round().astype(int)
    explorer.upload(
        as_csv(rows, [f"a long name that many columns start with {n}" for n in range(200)])
    )
    explorer.cluster("kmeans", 2)
    expect(explorer.page.locator("#map-note")).to_contain_text(
        "sample of 14,778 of the 15,500 rows"
    )
    assert explorer.page.evaluate("map.data[1].type") == "scattergl"
    explorer.page.get_by_label("Filter the columns").fill("with 199")
    label = explorer.page.locator("#column-list label span")
    assert label.evaluate(
        "it => it.scrollWidth <= it.clientWidth && it.textContent.endsWith('199')"
    )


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
    assert explorer.table()[0][1] == "<b>0"

    (tmp_path / filename).write_text(text)
    upload, cluster, export = explorer.commands()
    assert json.loads(run(upload, tmp_path))["n_rows"] == 20
    assert json.loads(run(cluster, tmp_path))["centroids"] == result["centroids"]
    run(export, tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {filename, "clusters.csv"}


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
