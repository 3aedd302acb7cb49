"""The explorer page and Swagger UI, with a key and behind a path prefix."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

from tests.server.web.explorer import run

PREFIX = "/tools/covey"
KEY = "open-sesame"


@pytest.fixture
def public_url(start):
    """The address of a service with a key, behind a proxy that strips a prefix."""
    service = start(api_keys=KEY, root_path=PREFIX)

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{PREFIX}/"):
                self.send_error(404)
                return
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path, headers = self.path.removeprefix(PREFIX), httpx.Headers(self.headers.items())
            # httpx would unpack the answer, and leave the header that says it is packed.
            headers["Accept-Encoding"] = "identity"
            answer = service.http.request(self.command, path, content=body, headers=headers)
            self.send_response(answer.status_code)
            for name, value in answer.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = forward  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        yield f"http://127.0.0.1:{proxy.server_port}{PREFIX}/"
        proxy.shutdown()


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
