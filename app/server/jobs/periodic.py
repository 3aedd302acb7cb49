"""Chores that come round. Each round has a thread, so that slow storage never delays a takeover."""

import logging
import threading
from collections.abc import Callable, Iterable

_log = logging.getLogger(__name__)

_WAIT_FOR_A_CHORE_S = 1

Chore = Callable[[], None]
Round = tuple[float, list[Chore]]
"""The seconds between two runs, and what is run."""


class Periodic:
    def __init__(self, rounds: Iterable[Round]) -> None:
        self._stopped = threading.Event()
        self._threads = [
            threading.Thread(target=self._repeat, args=each, daemon=True) for each in rounds
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join(_WAIT_FOR_A_CHORE_S)

    def _repeat(self, interval_s: float, chores: list[Chore]) -> None:
        failing: set[Chore] = set()
        while not self._stopped.is_set():
            for chore in chores:
                try:
                    chore()
                    failing.discard(chore)
                except Exception:
                    if chore not in failing:
                        _log.exception("Housekeeping failed, and will be tried until it works")
                    failing.add(chore)
            self._stopped.wait(interval_s)
