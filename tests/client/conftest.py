import pytest

from covey import Client


@pytest.fixture
def client(covey):
    with Client(covey.url) as client:
        yield client
