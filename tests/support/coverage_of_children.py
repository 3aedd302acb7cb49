"""A coverage plugin. Computing children end by SIGKILL, so each saves what it has as it goes."""

import os
import threading
import time

import coverage

_INTERVAL_S = 0.2
_IDLE_S = 0.0005


def coverage_init(registry, options):
    os.register_at_fork(after_in_child=_start)


def _start():
    threading.Thread(target=_save_for_ever, daemon=True).start()


def _save_for_ever():
    """Saving takes a while, so an idle child skips it."""
    saved_at = 0
    while True:
        time.sleep(_INTERVAL_S)
        others_time = time.process_time() - time.thread_time()
        if others_time > saved_at + _IDLE_S:
            coverage.Coverage.current().save()
            saved_at = others_time
