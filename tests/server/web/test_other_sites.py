"""What a page of another site can do, in a real browser, to a Covey that has no keys."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.harness import SIX

# A browser sends each of these without first asking the server whether it may.
SENDERS = {
    "no content type": "fetch(url, {method: 'POST', mode: 'no-cors', body: new Blob([body])})",
    "beacon": "navigator.sendBeacon(url, new Blob([body]))",
    "upload": """{
        const form = new FormData();
        form.set('file', new File(['a,b\\n1,2\\n'], 'planted.csv'));
        fetch(new URL('/datasets', url), {method: 'POST', mode: 'no-cors', body: form});
    }""",
    "form": """{
        const form = document.body.appendChild(document.createElement('form'));
        Object.assign(form, {action: url, method: 'POST'}).submit();
    }""",
}


@pytest.fixture
def page(browser, tmp_path):
    """A page on a second port of loopback."""
    (tmp_path / "index.html").write_text("<body></body>")
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as site, browser.new_page() as page:
        threading.Thread(target=site.serve_forever, args=[0.05]).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        yield page
        site.shutdown()


@pytest.mark.parametrize("sender", SENDERS)
def test_it_can_neither_replace_a_model_nor_plant_a_file(covey, page, name, sender):
    covey.cluster(data=SIX, n_clusters=2, save_as=name)
    body = json.dumps({"dataset": "iris", "n_clusters": 3, "save_as": name})
    with page.expect_response(lambda answer: answer.url.startswith(covey.url)) as answer:
        page.evaluate(f"([url, body]) => {SENDERS[sender]}", [f"{covey.url}/cluster", body])
    assert answer.value.status == 403
    assert covey.http.get(f"/models/{name}").json()["versions"] == [1]
    assert "planted.csv" not in covey.http.get("/datasets").text


def test_it_can_link_to_the_explorer_but_not_frame_it(covey, page):
    with page.expect_response(f"{covey.url}/") as framed:
        page.set_content(f'<a href="{covey.url}/">Covey</a><iframe src="{covey.url}/"></iframe>')
    assert framed.value.status == 403
    page.get_by_role("link").click()
    expect(page.locator("input[type=file]")).to_be_attached()
    assert page.evaluate("fetch('models').then(answer => answer.status)") == 200


def test_a_name_that_was_pointed_at_loopback_reads_nothing(covey, page):
    assert page.goto(f"http://rebound.example:{covey.port}/datasets").status == 403
