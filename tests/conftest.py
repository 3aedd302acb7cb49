import contextlib
import gc
import shutil
import uuid

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from tests.support import proxy as real_proxy
from tests.support import servers as real_servers
from tests.support.direct import Direct
from tests.support.harness import COVEY, Service

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=15,
    suppress_health_check=[HealthCheck.too_slow],
)
# For a longer hunt: make test ARGS=--hypothesis-profile=thorough
settings.register_profile(
    "thorough", settings.get_profile("seeded"), derandomize=False, max_examples=200
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--hosts",
        action="store_true",
        help="give each service its own folder, and have them share PostgreSQL and S3",
    )
    parser.addoption("--chaos-jobs", type=int, default=60, help="jobs in each chaos run")
    parser.addoption("--chaos-seed", type=int, default=0, help="decides the jobs and the faults")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Imports make little garbage, and looking for it would take seconds in each worker."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"start", "beside", "browser"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def _one_thread_for_the_oracles():
    """scikit-learn's idle threads spin, on the cores that the services need."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def name():
    """A name that no model has."""
    return f"model-{uuid.uuid4().hex}"


@pytest.fixture(scope="session")
def servers():
    if real_servers.MISSING:
        pytest.skip(f"{' and '.join(real_servers.MISSING)} not found; .ci/run installs them")
    with real_servers.running() as running:
        yield running


@pytest.fixture
def pooled_url(servers):
    """The URL of an empty database behind PgBouncer."""
    if real_servers.PGBOUNCER is None:
        pytest.skip("PgBouncer not found; .ci/run installs it")
    with real_servers.pgbouncer(servers.database.new_database()) as url:
        yield url


@pytest.fixture
def s3_proxy(servers, monkeypatch):
    """Have the services that start next reach S3 through a proxy, named as the SDKs allow."""
    with real_proxy.running(servers.s3.endpoint) as proxy:
        monkeypatch.delenv("AWS_ENDPOINT_URL")
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", proxy.endpoint)
        yield proxy


def shared_settings(request):
    on_hosts = request.config.getoption("hosts") or request.node.get_closest_marker("hosts")
    return request.getfixturevalue("servers").new_settings() if on_hosts else {}


@pytest.fixture(scope="session")
def covey(request, tmp_path_factory):
    """One service with the default settings, for the tests that leave it as they found it."""
    service = Service(tmp_path_factory.mktemp("shared") / "data", **shared_settings(request))
    yield service
    service.stop()


@pytest.fixture(scope="session")
def direct(tmp_path_factory):
    """The service with the default settings, for the tests that need no HTTP."""
    return Direct(tmp_path_factory.mktemp("direct"))


@pytest.fixture
def start(request, tmp_path):
    """Start services of the test's own, which share a data folder, or else PostgreSQL and S3."""
    started, shared = [], shared_settings(request)
    # Many of these compute until they are stopped, and should leave a core to the other tests.
    defaults = shared | {"threads": 1}

    def start(*command, **settings):
        data_dir = tmp_path / (f"host{len(started)}" if shared else "data")
        started.append(Service(data_dir, *([command] if command else []), **defaults | settings))
        return started[-1]

    yield start
    for service in started:
        service.stop()


# No wider than a module: while Playwright is open, no other test can run an event loop.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        # Names under .example stand for other sites, and lead to the tests' own servers.
        own_names = ["--host-resolver-rules=MAP *.example 127.0.0.1", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=chromium, args=own_names)
        yield browser
        browser.close()


@pytest.fixture
def beside(covey):
    """Start one more API process on the shared service's folder."""
    with contextlib.ExitStack() as started:

        def beside(**settings):
            command = COVEY, "serve", "--no-worker"
            return started.enter_context(Service(covey.data_dir, command, **settings))

        yield beside
