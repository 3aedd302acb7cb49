import pytest

from tests.conftest import shared_settings
from tests.support.sources import streaming_service


@pytest.fixture(scope="session")
def streaming(request, tmp_path_factory):
    with streaming_service(
        tmp_path_factory.mktemp("streaming"), **shared_settings(request)
    ) as service:
        yield service


@pytest.fixture
def folder(streaming, name):
    """A place that the service may read, which does not exist yet."""
    return streaming.data_dir.with_name("sources") / name
