"""The explorer page, Swagger UI and the client behind nginx, under a path prefix."""

import json

import httpx
import pytest
from playwright.sync_api import expect

from covey import Client, CoveyError
from tests.server.web.explorer import CUSTOMERS, run
from tests.support.harness import SIX, TWO_TRIOS, Service, problem
from tests.support.servers import nginx

PREFIX = "/tools/covey"
KEY = "open-sesame"
LISTED = "covey.example"
HOST_HEADERS = {
    "replaced": "",
    "passed on": "proxy_set_header Host $http_host;",
    "without its port": "proxy_set_header Host $host;",
}


def in_front_of(service, directives=""):
    return nginx(f"{PREFIX}/", f"proxy_pass {service.url}/; {directives}")


@pytest.fixture
def public_url(start):
    with in_front_of(start(api_keys=KEY, root_path=PREFIX)) as port:
        yield f"http://127.0.0.1:{port}{PREFIX}/"


@pytest.fixture(scope="module")
def keyless(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyless") / "data"
    with Service(folder, root_path=PREFIX, allowed_hosts=f"other.example, {LISTED.upper()}") as own:
        yield own


# A browser says where a request comes from in one way to loopback, and in another to a name.
@pytest.mark.parametrize("name", ["127.0.0.1", LISTED])
@pytest.mark.parametrize("host", HOST_HEADERS)
def test_with_no_key_the_page_works_whatever_becomes_of_the_host(visit, keyless, name, host):
    with in_front_of(keyless, HOST_HEADERS[host]) as port:
        explorer = visit(f"http://{name}:{port}{PREFIX}/")
        explorer.upload()
        expect(explorer.page.locator("#data-size")).to_contain_text("60 rows")


def test_under_a_name_that_is_not_listed_the_page_names_the_setting(visit, keyless):
    with in_front_of(keyless) as port:
        explorer = visit(f"http://unlisted.example:{port}{PREFIX}/")
        explorer.upload()
        expect(explorer.page.get_by_role("alert")).to_contain_text("COVEY_ALLOWED_HOSTS")


@pytest.mark.parametrize("host", HOST_HEADERS)
def test_the_proxy_lets_no_other_page_in(keyless, host):
    with in_front_of(keyless, HOST_HEADERS[host]) as port:
        url, body = f"http://127.0.0.1:{port}{PREFIX}/cluster", {"dataset": "iris", "n_clusters": 3}
        assert httpx.post(url, json=body).json()["sizes"] == [50, 62, 38]
        for origin in "https://unlisted.example", f"http://127.0.0.1:{port + 1}":
            problem(httpx.post(url, json=body, headers={"Origin": origin}), 403, "forbidden")


def test_the_proxys_own_413_and_502_are_explained(visit, start):
    service = start(root_path=PREFIX)
    with in_front_of(service, "client_max_body_size 20k;") as port:
        url = f"http://127.0.0.1:{port}{PREFIX}/"
        explorer, large = visit(url), CUSTOMERS * 20
        alert = explorer.page.get_by_role("alert")
        with Client(url, retries=0) as client:
            assert list(client.cluster(SIX, n_clusters=2).labels) == TWO_TRIOS
            with pytest.raises(CoveyError, match="413"):
                client.cluster(SIX.repeat(1_000, axis=0), n_clusters=2)
            explorer.upload(large)
            expect(alert).to_contain_text("The file is larger than")

            service.stop()
            with pytest.raises(CoveyError, match="502"):
                client.cluster(SIX, n_clusters=2)
            explorer.upload()
            expect(alert).to_contain_text("between this page and the service answered 502")
            expect(explorer.button("Try again")).to_be_visible()


def test_the_page_asks_for_the_key_and_stays_under_the_prefix(visit, public_url, tmp_path):
    explorer = visit(public_url)
    page = explorer.page

    def enter(key):
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.type(f"{key}\n")

    explorer.upload()
    explorer.button("Not now").click()
    expect(page.get_by_role("alert")).to_contain_text("needs an API key")
    explorer.button("Enter a key").click()
    enter("wrong")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("did not accept")
    enter(KEY)

    result = explorer.cluster("kmeans", k=4)
    explorer.open_tab("Checks")
    explorer.pictures(1)
    assert explorer.download("Download CSV")[1].startswith(b"customer_id,")
    command = explorer.commands()[1]
    assert public_url in command
    assert KEY not in page.content()
    assert json.loads(run(command, tmp_path, COVEY_KEY=KEY))["centroids"] == result["centroids"]

    page.get_by_role("link", name="API docs").click()
    explorer.button("Authorize").first.click()
    page.locator(".modal-ux input").fill(KEY)
    explorer.button("Apply credentials").click()
    page.locator(".modal-ux .close-modal").click()
    page.locator("#operations-Analyses-cluster .opblock-summary-control").click()
    explorer.button("Execute").click()
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")


def test_no_cache_keeps_an_old_release_of_the_page(covey):
    for path in "/", "/static/main.js", "/static/plotly/plotly.min.js":
        assert httpx.get(covey.url + path).raise_for_status().headers["cache-control"] == "no-cache"
