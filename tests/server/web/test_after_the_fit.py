"""Naming and saving clusters on the page, scoring new files, and the downloads."""

import csv
import io
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.server.web.explorer import CUSTOMERS, as_csv
from tests.support.harness import eventually
from tests.support.uploads import xlsx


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
    explorer.button("Save model").click()
    expect(page.get_by_role("region", name="Where the rows would go")).to_contain_text("Retirees")
    unchanged = covey.http.get(f"/models/{name}").json()
    assert (unchanged["versions"], unchanged["cluster_names"]) == ([1], {})
    saved = explorer.result_of(explorer.button("Save as the next version").click)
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
    covey.http.patch(f"/models/{name}", json={"cluster_names": {retirees: "Old", theirs: "Theirs"}})
    page.reload()
    expect(page.get_by_label(f"Name of cluster {theirs}")).to_have_value("Theirs")
    # The name is typed, and the field is never left.
    page.get_by_label(f"Name of cluster {later}").fill("Later")
    page.reload()
    wanted = {retirees: "Old", lost: "Lost", later: "Later", theirs: "Theirs"}
    eventually(lambda: covey.http.get(f"/models/{name}").json()["cluster_names"] == wanted)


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
    explorer.unfold("na_values").fill("-999")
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


def test_a_scored_file_has_the_options_of_an_upload(explorer, name):
    explorer.upload(as_csv([[n % 2 * 9 + n / 99, n % 2 * 9] for n in range(40)], ["level", "mass"]))
    explorer.cluster("kmeans", 2)
    page = explorer.page
    explorer.open_tab("Model")
    page.get_by_label("Model name").fill(name)
    explorer.result_of(explorer.button("Save model").click)
    april = [["level", "mass"], [0, 0], [9, 9], [9, -999]]
    book = xlsx(Costs=[["item", "cost"], *([f"a{n}", n] for n in range(9))], April=april)
    with page.expect_file_chooser() as chooser:
        page.locator("#panel .drop").click()
    chooser.value.set_files({"name": "year.xlsx", "mimeType": "text/plain", "buffer": book})
    expect(page.locator("#score-status")).to_contain_text("needs columns")

    explorer.button("Change how the file is read").click()
    page.keyboard.type("April")
    page.locator("#scored-reading").get_by_label("Marks for no value").fill("-999")
    explorer.button("Score with these options").click()
    scored = page.get_by_role("region", name="The scored file")
    expect(scored).to_contain_text("year.xlsx: 3 rows")
    expect(scored).to_contain_text('1 gap in "mass"')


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
