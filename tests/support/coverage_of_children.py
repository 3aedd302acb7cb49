"""A coverage plugin. Computing children end by SIGKILL, so each saves what it has as it goes."""

import os
import threading
import time

import coverage

_INTERVAL_S = 0.2


def coverage_init(registry, options):
    os.register_at_fork(after_in_child=_start)


def _start():
    threading.Thread(target=_save_for_ever, daemon=True).start()


def _save_for_ever():
    while True:
        time.sleep(_INTERVAL_S)
        coverage.Coverage.current().save()
