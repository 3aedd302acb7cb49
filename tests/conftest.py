import shutil

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from tests.harness import Service

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
# For a longer hunt: make test ARGS=--hypothesis-profile=thorough
settings.register_profile(
    "thorough", settings.get_profile("seeded"), derandomize=False, max_examples=200
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def covey(tmp_path_factory):
    """One service with the default settings, for the tests that leave it as they found it."""
    service = Service(tmp_path_factory.mktemp("shared") / "data")
    yield service
    service.stop()


@pytest.fixture
def start(tmp_path):
    """Start services of the test's own, all on one data folder."""
    started = []

    def start(*command, **settings):
        started.append(Service(tmp_path / "data", *([command] if command else []), **settings))
        return started[-1]

    yield start
    for service in started:
        service.stop()


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()
