"""The explorer page as a person uses it."""

import os
import subprocess

from playwright.sync_api import expect

from tests.support.harness import ROOT

DEADLINE_MS = 60_000
CUSTOMERS = (ROOT / "samples/customers.csv").read_text()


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

    def submitted(self):
        """The route and the body of each job that the page has started."""
        jobs = [r for r in self.requests if r.url.endswith("?mode=async")]
        return [(r.url.removeprefix(self.url).split("?")[0], r.post_data_json) for r in jobs]

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def control(self, field):
        return self.page.locator(f"[name={field}]")

    def column(self, name):
        return self.page.get_by_role("checkbox", name=name)

    def upload(self, text=CUSTOMERS, name="customers.csv"):
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        self.page.locator("input[type=file]").set_input_files(file)

    def cluster(self, method=None, k=None):
        """Press the button, and return the result that the page then shows."""
        if method:
            self.control("method").select_option(method)
        if k:
            self.control("n_clusters").fill(str(k))
        return self.result_of(self.button("Find clusters").click)

    def result_of(self, act):
        with self.page.expect_response("**/jobs/*/result") as answer:
            act()
        result = answer.value.json()
        expect(self.page.locator("#settings .progress")).to_have_count(0)
        return result

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def picture(self):
        """Wait for the open tab's picture to be drawn."""
        image = self.page.get_by_role("tabpanel").get_by_role("img")
        assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
        return image

    def download(self, button):
        with self.page.expect_download() as saved:
            self.button(button).click()
        return saved.value.suggested_filename, saved.value.path().read_bytes()

    def commands(self, within):
        return self.page.locator(f"{within} pre").all_text_contents()

    def hides_the_focus(self):
        """Whether the bar with the button, which stays on screen, covers the focused control."""
        return self.page.evaluate(
            """() => {
                const {x, y, width, height} = document.activeElement.getBoundingClientRect();
                const onTop = document.elementFromPoint(x + width / 2, y + height / 2);
                const bar = onTop?.closest(".go");
                return Boolean(bar && !bar.contains(document.activeElement));
            }"""
        )

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")


def run(command, folder, **variables):
    """Run a command that the page shows, and return what it prints."""
    environment = {"PATH": os.environ["PATH"], **variables}
    ended = subprocess.run(
        ["sh", "-e"], input=command.encode(), cwd=folder, env=environment, capture_output=True
    )
    assert (ended.returncode, ended.stderr) == (0, b"")
    return ended.stdout
