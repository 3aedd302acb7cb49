import asyncio
from contextlib import ExitStack

import pytest

from covey import AsyncClient, Client


@pytest.fixture
def client(covey):
    with Client(covey.url) as client:
        yield client


class Awaited:
    """An `AsyncClient` that a test can call as it does a `Client`."""

    def __init__(self, client, runner):
        self.client, self.runner = client, runner

    def __getattr__(self, name):
        call = getattr(self.client, "aclose" if name == "close" else name)
        return lambda *arguments, **named: self.runner.run(call(*arguments, **named))


@pytest.fixture(params=[Client, AsyncClient])
def connect(request):
    """Make a client of either kind."""
    with asyncio.Runner() as runner, ExitStack() as opened:

        def connect(url, **options):
            client = request.param(url, **options)
            client = client if request.param is Client else Awaited(client, runner)
            opened.callback(client.close)
            return client

        yield connect
