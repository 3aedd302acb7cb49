"""`covey serve` and `covey worker`."""

import asyncio
import gc
import signal
import sys
from argparse import Namespace
from typing import Any

from app.errors import StartError
from app.server import logs
from app.server.compute.fork_server import start_fork_server
from app.settings import Settings


def run(arguments: Namespace) -> None:
    settings = _prepare()
    address = {"host": arguments.host, "port": arguments.port}
    if arguments.command == "serve":
        _listen(settings, address, api=True, worker=not arguments.no_worker)
    elif arguments.port is not None:
        _listen(settings, address, api=False, worker=True)
    else:
        asyncio.run(_work_until_signalled(settings))


def on_socket(descriptor: int) -> None:
    _listen(_prepare(), {"fd": descriptor}, api=True, worker=True)


def _prepare() -> Settings:
    settings = Settings.load()
    logs.configure(settings.log_level)
    # Its imports run beside those below.
    start_fork_server()
    # Imports make little garbage. `running` lets the collector go on.
    gc.disable()
    return settings


def _listen(settings: Settings, address: dict[str, Any], *, api: bool, worker: bool) -> None:
    import uvicorn

    from app.main import create_app

    # After its drain, uvicorn raises the signal again, which would count as a failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    uvicorn.run(
        create_app(settings, api=api, worker=worker),
        **address,
        log_config=None,
        # uvicorn would read WEB_CONCURRENCY, but Covey spreads its work over processes itself.
        workers=1,
        timeout_keep_alive=settings.keep_alive_s,
        timeout_graceful_shutdown=settings.drain_s,
    )


async def _work_until_signalled(settings: Settings) -> None:
    from app.server.runtime import running

    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    try:
        async with running(settings, api=False, worker=True):
            await signalled.wait()
    except StartError as error:
        sys.exit(str(error))
