import pytest
from playwright.sync_api import expect

from tests.server.web.explorer import DEADLINE_MS, Explorer

expect.set_options(timeout=DEADLINE_MS)


@pytest.fixture
def visit(browser):
    """Open the page at an address. The test fails if a script does, or if a request strays."""
    opened = []

    def visit(url, width=1280, height=800):
        opened.append(Explorer(browser.new_page(viewport={"width": width, "height": height}), url))
        return opened[-1]

    yield visit
    for explorer in opened:
        explorer.page.close()
        assert explorer.faults == []
        assert explorer.requests_outside() == []


@pytest.fixture
def explorer(visit, covey):
    return visit(f"{covey.url}/")
