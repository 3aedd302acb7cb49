"""The explorer page as a person uses it."""

import os
import re
import subprocess

from playwright.sync_api import expect

from tests.support.harness import ENDLESS, ROOT

DEADLINE_MS = 60_000
CUSTOMERS = (ROOT / "samples/customers.csv").read_text()
FAINT = "#dde2e8"


class Explorer:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.requests, self.faults = [], []
        page.set_default_timeout(DEADLINE_MS)
        page.on("request", lambda request: self.requests.append(request))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._note_blocked)
        page.goto(url)

    def _note_blocked(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def requests_outside(self):
        return [r.url for r in self.requests if not r.url.startswith((self.url, "blob:"))]

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def control(self, field):
        return self.page.locator(f"[name={field}]:not(#scored-reading *)")

    def column(self, name):
        return self.page.get_by_role("checkbox", name=name, exact=True)

    def upload(self, text=CUSTOMERS, name="customers.csv"):
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        self.page.locator("input[type=file]").set_input_files(file)

    def unfold(self, field):
        """Return a control, with whatever was folded around it opened."""
        self.control(field).evaluate(
            "it => { while (it = it.parentElement.closest('details')) it.open = true }"
        )
        return self.control(field)

    def read_again(self):
        with self.page.expect_response("**/datasets/*"):
            self.button("Read again").click()
        expect(self.page.locator("#data-size")).to_contain_text("row")

    def choose_method(self, method):
        self.unfold("method").select_option(method)

    def fail_once(self, url):
        self.page.route(url, lambda route: route.abort(), times=1)

    def cluster(self, method=None, k=None):
        """Press the button, and return the result that the page then shows."""
        if method:
            self.choose_method(method)
        if k:
            self.control("n_clusters").fill(str(k))
        return self.result_of(self.button("Find clusters").click)

    def result_of(self, act):
        with self.page.expect_response(re.compile("/result")) as answer:
            act()
        # Chromium keeps no copy of a body that was read as a blob.
        result = self.page.request.fetch(answer.value.request).json()
        expect(self.page.locator(".progress")).to_have_count(0)
        self.wait_for_the_map()
        return result

    def wait_for_the_map(self):
        expect(self.page.locator("#map:not(.waiting) .main-svg").first).to_be_visible()

    def marks(self):
        """The number of the map's marks in each colour."""
        traces = self.page.evaluate("map.data.map(each => [each.marker.color, each.x.length])")
        return {str(colour)[:20]: count for colour, count in traces if count}

    def table(self, name="The labelled rows"):
        lines = self.page.get_by_role("region", name=name).locator("tbody tr")
        return lines.evaluate_all("all => all.map(tr => [...tr.cells].map(td => td.textContent))")

    def drop(self, **files):
        self.page.evaluate(
            """files => {
                const dataTransfer = new DataTransfer();
                for (const [name, text] of Object.entries(files)) {
                    dataTransfer.items.add(new File([text], `${name}.csv`));
                }
                document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
            }""",
            files,
        )

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def pictures(self, count):
        """Wait for the open tab's pictures to be drawn."""
        images = self.page.get_by_role("tabpanel").get_by_role("img")
        expect(images).to_have_count(count)
        return images

    def download(self, button):
        with self.page.expect_download() as saved:
            self.button(button).click()
        return saved.value.suggested_filename, saved.value.path().read_bytes()

    def commands(self):
        self.open_tab("curl")
        return self.page.locator("#panel pre").all_text_contents()

    def focused(self):
        return self.page.evaluate("document.activeElement.id || document.activeElement.tagName")

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")


def as_csv(rows, names):
    return "\n".join([",".join(names), *(",".join(map(str, row)) for row in rows)])


def make_jobs_endless(page):
    def instead(route):
        route.continue_(url=route.request.url.replace("cluster", "reduce"), post_data=ENDLESS)

    page.route("**/cluster?mode=async", instead)


def run(command, folder, **variables):
    """Run a command that the page shows, and return what it prints."""
    environment = {"PATH": os.environ["PATH"], **variables}
    ended = subprocess.run(
        ["sh", "-e"], input=command.encode(), cwd=folder, env=environment, capture_output=True
    )
    assert (ended.returncode, ended.stderr) == (0, b"")
    return ended.stdout
