"""The `covey` command."""

import argparse
import asyncio
import importlib
import json
import logging
import signal
import sys

from app import __version__
from app.compute.handle import start_fork_server

# Every child imports this module as its `__main__`, so the commands import what they need.

_DRAIN_S = 8


def main() -> None:
    arguments = _parser().parse_args()
    if arguments.command == "openapi":
        _print_openapi()
        return
    if arguments.command == "compile":
        importlib.import_module("app.tasks")
        return
    _require_valid_settings()
    _log_to_stderr()
    start_fork_server()
    if arguments.command == "serve":
        _listen(arguments.host, arguments.port, api=True, worker=not arguments.no_worker)
    elif arguments.port is not None:
        _listen(arguments.host, arguments.port, api=False, worker=True)
    else:
        asyncio.run(_work_until_signalled())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="covey",
        description="Clustering and dimensionality reduction over HTTP.",
        epilog="Settings are COVEY_* environment variables; see docs/operations.md.",
    )
    parser.add_argument("--version", action="version", version=f"covey {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    serve = commands.add_parser("serve", help="serve the API and run jobs")
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    serve.add_argument("--no-worker", action="store_true", help="leave jobs to `covey worker`")
    worker = commands.add_parser("worker", help="only run jobs")
    worker.add_argument("--port", type=int, help="serve /health and /ready on this port")
    for command in (serve, worker):
        command.add_argument("--host", default="127.0.0.1", help="default: %(default)s")

    commands.add_parser("compile", help="compile the kernels now, and not at the first start")
    commands.add_parser("openapi", help="print the OpenAPI document")
    return parser


def _require_valid_settings() -> None:
    from pydantic import ValidationError

    from app.settings import Settings

    try:
        Settings()
    except ValidationError as error:
        faults = (f"COVEY_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        sys.exit("\n".join(faults))


def _log_to_stderr() -> None:
    logging.basicConfig(format="%(levelname)s:     %(message)s")
    logging.getLogger("app").setLevel(logging.INFO)


def _print_openapi() -> None:
    from app.main import app

    print(json.dumps(app.openapi(), indent=2))


def _listen(host: str, port: int, *, api: bool, worker: bool) -> None:
    import uvicorn

    from app.main import create_app

    app = create_app(api=api, worker=worker)
    uvicorn.run(app, host=host, port=port, timeout_graceful_shutdown=_DRAIN_S)


async def _work_until_signalled() -> None:
    from app.runtime import running
    from app.settings import Settings

    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    async with running(Settings(), api=False, worker=True):
        await signalled.wait()
