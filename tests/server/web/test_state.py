"""The page when settings change, the tab is reloaded, or something fails."""

import os
import re
import subprocess

from playwright.sync_api import expect

from tests.server.web.explorer import CUSTOMERS, make_jobs_endless
from tests.support.harness import eventually


def pending_job(page):
    return eventually(lambda: page.evaluate("history.state.state.pending?.job"))


def test_a_result_is_marked_whenever_the_settings_differ_and_only_then(explorer):
    explorer.upload()
    explorer.cluster()
    page, mark = explorer.page, explorer.page.locator(".outdated:visible")
    for act, count in [
        (explorer.column("age").uncheck, 1),
        (explorer.column("age").check, 0),
        (lambda: explorer.control("k_max").fill("3"), 1),
        (lambda: explorer.control("k_max").fill(""), 0),
        (lambda: explorer.choose_method("kmeans"), 1),
        (lambda: explorer.choose_method("auto"), 0),
    ]:
        act()
        expect(mark).to_have_count(count)

    # A setting changes while its job is on its way.
    page.route(
        "**/cluster?*",
        lambda route: (explorer.control("k_max").fill("2"), route.continue_()),
        times=1,
    )
    explorer.cluster()
    expect(mark).to_have_count(1)
    make_jobs_endless(page)
    explorer.button("Update").click()
    explorer.button("Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    expect(mark).to_have_count(1)


def test_everything_is_kept_through_a_reload_the_docs_back_and_reading_again(explorer):
    explorer.upload()
    explorer.cluster("kmeans", 2)
    explorer.column("age").uncheck()
    explorer.cluster(k=3)
    page = explorer.page
    explorer.open_tab("Rows")
    page.locator("#legend").get_by_role("button", name="Cluster 1").click()
    before = explorer.table(), explorer.marks()

    def by_the_docs():
        page.get_by_role("link", name="API docs").click()
        page.wait_for_url("**/docs")
        page.go_back()

    def read_again():
        page.locator("#data > summary").click()
        page.get_by_text("Change how the file is read").click()
        with page.expect_response("**/datasets/*"):
            explorer.button("Read again").click()

    for leave in read_again, page.reload, by_the_docs:
        leave()
        explorer.wait_for_the_map()
        assert (explorer.table(), explorer.marks()) == before
        assert not explorer.column("age").is_checked()
    page.go_back()
    expect(page.locator("#verdict h2")).to_contain_text("2 clusters")
    expect(explorer.control("n_clusters")).to_have_value("2")
    expect(explorer.column("age")).to_be_checked()
    expect(page.locator(".outdated:visible")).to_have_count(0)


def test_a_job_outlives_a_reload_and_is_cancelled_only_once_the_network_is_back(explorer, covey):
    explorer.upload()
    make_jobs_endless(page := explorer.page)
    explorer.button("Find clusters").dblclick()
    job_id = pending_job(page)
    page.reload()
    expect(page.locator(".progress")).to_contain_text("optimising")
    page.context.set_offline(True)
    explorer.button("Cancel").click()
    expect(page.locator(".progress")).to_contain_text("Cancelling: waiting for the service")
    assert covey.job(job_id)["status"] == "running"
    page.context.set_offline(False)
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    assert covey.job(job_id)["status"] == "cancelled"


def test_a_refusal_is_in_the_pages_words_with_a_button_that_mends_it(explorer):
    explorer.upload()
    page, alert = explorer.page, explorer.page.get_by_role("alert")
    explorer.choose_method("kmeans")
    explorer.control("n_clusters").fill("99")
    explorer.button("Find clusters").click()
    expect(alert).to_contain_text("Lower “Clusters” to 60 or less.")
    assert explorer.result_of(explorer.button("Let Covey choose").click)["method"] == "auto"

    explorer.choose_method("hdbscan")
    explorer.control("min_cluster_size").fill("1")
    for button in "Find clusters", "Update":
        page.get_by_text("Method and scoring").click()
        explorer.button(button).click()
        expect(explorer.control("min_cluster_size")).to_be_focused()

    explorer.choose_method("agglomerative")
    explorer.control("metric").select_option("cosine")
    explorer.button("Find clusters").click()
    result = explorer.result_of(explorer.button("Use average linkage").click)
    assert result["parameters"]["linkage"] == "average"

    explorer.drop(long="x\n" + "".join(f"{n}.5\n" for n in range(200_000)))
    explorer.choose_method("affinity_propagation")
    explorer.button("Find clusters").click()
    expect(alert).to_contain_text("“Affinity propagation” on 200,000 rows")
    expect(alert.get_by_role("button")).to_have_text("Let Covey choose")

    explorer.drop(unclear="a;b\n1.234;1,234\n2.345;2,345\n")
    explorer.button("Change how the file is read").click()
    expect(explorer.control("decimal")).to_be_focused()
    explorer.control("encoding").fill("none such")
    explorer.button("Read again").click()
    expect(alert).to_contain_text("not an encoding")
    explorer.button("Change how the file is read").click()
    expect(explorer.control("encoding")).to_be_focused()

    explorer.drop(odd=CUSTOMERS.replace(",38843,", ",lots,"))
    warnings = page.get_by_role("list", name="Warnings")
    expect(warnings).to_contain_text('because of a cell that does not fit: "income"')
    assert not re.search("`|request", warnings.inner_text())

    explorer.drop(titles="a,b\n")
    expect(alert).to_contain_text("no rows below its first")
    explorer.button("Read the first row as data").click()
    expect(page.locator("#data-size")).to_contain_text("1 row")


def test_a_file_that_was_corrected_on_disk_is_asked_for_again(explorer, tmp_path):
    (file := tmp_path / "table.csv").write_text("%PDF-1.4")
    explorer.page.locator("input[type=file]").set_input_files(file)
    expect(explorer.page.get_by_role("alert")).to_contain_text("PDF")
    file.write_text(CUSTOMERS)
    os.utime(file, (0, 0))
    explorer.button("Read again").click()
    expect(explorer.page.get_by_role("alert")).to_contain_text("needs the file again")
    with explorer.page.expect_file_chooser() as chooser:
        explorer.button("Choose the file again").click()
    chooser.value.set_files(file)
    expect(explorer.page.locator("#data-size")).to_contain_text("60 rows")


def test_of_two_dropped_files_the_user_picks_one(explorer):
    explorer.drop(first="x\n1\n", second=CUSTOMERS)
    explorer.button("second.csv").click()
    expect(explorer.page.locator("#data-size")).to_contain_text("60 rows")


def test_once_the_job_is_gone_the_page_offers_a_new_one_and_curl_fails(explorer, covey, tmp_path):
    explorer.upload()
    explorer.cluster("kmeans", 4)
    export = explorer.commands()[-1]
    covey.http.delete(f"/jobs/{explorer.page.evaluate('history.state.state.run.job')}")
    assert subprocess.run(["sh", "-c", export], cwd=tmp_path, capture_output=True).returncode == 22
    assert list(tmp_path.iterdir()) == []
    explorer.page.reload()
    expect(explorer.page.get_by_role("alert")).to_contain_text("no longer has this result")
    assert explorer.result_of(explorer.button("Find the clusters again").click)["n_clusters"] == 4


def test_a_cloud_has_one_story(explorer, rng):
    explorer.upload("x,y\n" + "".join(f"{x},{y}\n" for x, y in rng.standard_normal((200, 2))))
    explorer.cluster()
    expect(explorer.page.locator("#verdict h2")).to_have_text("200 rows show no separate clusters")
    assert list(explorer.marks().values()) == [200]
    explorer.open_tab("Checks")
    expect(explorer.page.get_by_role("tabpanel")).to_contain_text("nothing to check")
