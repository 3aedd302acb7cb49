"""Running a command that needs no server: its progress, its refusals, and Ctrl-C."""

import gc
import importlib
import os
import signal
import sys
import traceback
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NoReturn

from app.cli import flags, options, terminal
from app.cli.destinations import STANDARD_STREAM, Destinations
from app.cli.outcome import Outcome
from app.core.types import Progress
from app.errors import CoveyError, StartError
from app.settings import Settings
from app.storage.disk import refusing_when_full
from app.storage.store import STORAGE_ERRORS

_FAILED, _SIGNALLED = 1, 128


def run(arguments: Namespace) -> NoReturn:
    settings, destinations = Settings.load(), Destinations()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        # A shell or nohup may have asked for one to be ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(_SIGNALLED + number))
    status = _FAILED
    try:
        status = _attempt(arguments, settings, destinations)
        sys.stdout.flush()
    except SystemExit as stop:
        status = int(stop.code or 0)
        print("Stopped.", file=sys.stderr)
    except BrokenPipeError:
        status = _SIGNALLED + signal.SIGPIPE
    except Exception:
        traceback.print_exc()
    finally:
        with suppress(SystemExit):
            destinations.discard()
        # The work's thread cannot be stopped, and taking the libraries apart would take a while.
        os._exit(status)


def _attempt(arguments: Namespace, settings: Settings, destinations: Destinations) -> int:
    is_models = arguments.command == "models"
    route = "cluster" if is_models else options.route_of(arguments.command)

    def work(progress: Progress) -> Outcome:
        # Imports make little garbage, and looking for it takes a fifth of their time.
        gc.disable()
        command = importlib.import_module(f"app.cli.{'models' if is_models else 'analyses'}")
        gc.freeze()
        gc.enable()
        outcome: Outcome = command.run(arguments, settings, destinations, progress)
        return outcome

    def say(kind: str, message: str) -> None:
        print(f"{kind}: {terminal.printable(flags.reworded(message, route))}", file=sys.stderr)

    try:
        with refusing_when_full():
            # A kernel heeds no signal until it returns, so the main thread only waits.
            with terminal.progress_bar() as progress:
                outcome = ThreadPoolExecutor(1).submit(work, progress).result()
            destinations.publish()
    except CoveyError as error:
        for detail in dict.fromkeys([fault.detail for fault in error.faults] or [error.detail]):
            say("Error", detail)
        return _FAILED
    except BrokenPipeError:
        raise
    except (StartError, MemoryError, *STORAGE_ERRORS) as error:
        say("Error", str(error) or "The machine ran out of memory. Use fewer rows.")
        return _FAILED

    for warning in outcome.warnings:
        say("Warning", warning)
    if arguments.json or outcome.summary is None:
        sys.stdout.buffer.writelines([*outcome.json(), b"\n"])
    else:
        is_taken = getattr(arguments, "output", None) == STANDARD_STREAM
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        terminal.show(outcome.summary, sys.stderr if is_taken else sys.stdout)
    return outcome.status
