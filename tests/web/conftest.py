import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.explorer import DEADLINE_MS, Explorer


# No wider than a module: while Playwright is open, no other test can run an event loop.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=DEADLINE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Open the page at an address. The test fails if a script does, or if a request strays."""
    opened = []

    def visit(url, width=1280):
        opened.append(Explorer(browser.new_page(viewport={"width": width, "height": 800}), url))
        return opened[-1]

    yield visit
    for explorer in opened:
        explorer.page.close()
        assert explorer.faults == []
        assert explorer.requests_outside() == []


@pytest.fixture
def explorer(visit, covey):
    return visit(f"{covey.url}/")
