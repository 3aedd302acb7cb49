"""The process that children are forked from.

It has imported everything and computed nothing, so a child starts in milliseconds, and none
inherits a running thread pool.
"""

import multiprocessing
import os
from multiprocessing import forkserver

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["app.server.compute.preload"])


def start_fork_server() -> None:
    """Let its imports begin beside the caller's own. The first child starts it otherwise."""
    # It is started with `python -c`, and would import an `app` from the working folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    forkserver.ensure_running()
