"""The `covey` command."""

import argparse
import asyncio
import gc
import importlib
import json
import signal
import sys

from app import __version__
from app.server import logs
from app.server.compute.fork_server import start_fork_server
from app.settings import Settings

# Every child imports this module as its `__main__`, so the commands import what they need.


def main() -> None:
    arguments = _parser().parse_args()
    if arguments.command == "openapi":
        _print_openapi()
        return
    if arguments.command == "compile":
        _compile()
        return
    settings = Settings.load()
    logs.configure(settings.log_level)
    start_fork_server()
    # Imports make little garbage. `running` lets the collector go on.
    gc.disable()
    if arguments.command == "serve":
        _listen(settings, arguments.host, arguments.port, api=True, worker=not arguments.no_worker)
    elif arguments.port is not None:
        _listen(settings, arguments.host, arguments.port, api=False, worker=True)
    else:
        asyncio.run(_work_until_signalled(settings))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="covey",
        description="Clustering and dimensionality reduction over HTTP.",
        epilog="Settings are COVEY_* environment variables; see docs/settings.md.",
    )
    parser.add_argument("--version", action="version", version=f"covey {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    serve = commands.add_parser("serve", help="serve the API and run jobs")
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    serve.add_argument("--no-worker", action="store_true", help="leave jobs to `covey worker`")
    worker = commands.add_parser("worker", help="only run jobs")
    worker.add_argument("--port", type=int, help="serve /health, /ready and /metrics on this port")
    for command in (serve, worker):
        command.add_argument("--host", default="127.0.0.1", help="default: %(default)s")

    commands.add_parser("compile", help="compile the kernels now, and not at their first use")
    commands.add_parser("openapi", help="print the OpenAPI document")
    return parser


def _print_openapi() -> None:
    from app.main import app

    print(json.dumps(app.openapi(), indent=2))


def _compile() -> None:
    # A kernel is compiled as its module is imported.
    importlib.import_module("app.server.compute.tasks")


def _listen(settings: Settings, host: str, port: int, *, api: bool, worker: bool) -> None:
    import uvicorn

    from app.main import create_app

    # After its drain, uvicorn raises the signal again, which would count as a failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    uvicorn.run(
        create_app(settings, api=api, worker=worker),
        host=host,
        port=port,
        log_config=None,
        # uvicorn would read WEB_CONCURRENCY, but Covey spreads its work over processes itself.
        workers=1,
        timeout_keep_alive=settings.keep_alive_s,
        timeout_graceful_shutdown=settings.drain_s,
    )


async def _work_until_signalled(settings: Settings) -> None:
    from app.server.runtime import StartError, running

    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    try:
        async with running(settings, api=False, worker=True):
            await signalled.wait()
    except StartError as error:
        sys.exit(str(error))
