"""What the fork server imports. No other process may."""

import atexit
import gc
import importlib
import os
import shutil
from multiprocessing import forkserver
from pathlib import Path

from app.server import logs


def _leave() -> None:
    """The fork server ends just after the server, which cannot clean up if it was killed."""
    address = forkserver._forkserver._forkserver_address  # type: ignore[attr-defined]
    if address and (folder := Path(address).parent).name.startswith("pymp-"):
        shutil.rmtree(folder, ignore_errors=True)
    # Taking the libraries apart would keep this orphan alive for another second.
    os._exit(0)


# Every child inherits this.
logs.configure("warning")
atexit.register(_leave)

# Imports make little garbage, and looking for it takes a fifth of their time. Frozen, their
# objects are never walked again, so their pages stay shared with every child.
gc.disable()
importlib.import_module("app.server.compute.tasks")
gc.freeze()
gc.enable()
