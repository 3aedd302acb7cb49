"""Timing one contender in a fresh process, where no other's threads or memory linger."""

import multiprocessing
import re
import time
import warnings
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

TIME_LIMIT_S = 600
_MOST_RUNS = 7
# A shared machine can be slow for some seconds, so only a long work is run just once.
_ENOUGH_S, _LONG_S = 3, 30


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    answer: Any


def measure(work_name: str, contender: str, scale: int = 1) -> Measurement | str:
    """Return the measurement, or the reason that there is none."""
    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Pipe(duplex=False)
    process = context.Process(target=_run, args=(work_name, contender, scale, outbox))
    process.start()
    outbox.close()
    try:
        return inbox.recv() if inbox.poll(TIME_LIMIT_S) else f"over {TIME_LIMIT_S} s"
    except EOFError:
        return "failed"
    finally:
        process.kill()
        process.join()


def resident_mb(pid: int | str, *, peak: bool = False) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s+(\d+)", status)[0]) * 1024 / 1e6


def reset_peak(pid: int | str) -> float:
    """Start a process's peak afresh, and return its memory now."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return resident_mb(pid)


def _first_rows(data: Any, count: int) -> Any:
    if isinstance(data, bytes):
        return b"a,b\n1.5,2\n3,4\n"
    return tuple(part[:count] for part in data) if isinstance(data, tuple) else data[:count]


def _run(work_name: str, contender: str, scale: int, outbox: Connection) -> None:
    from benchmarks.works import WORKS

    warnings.simplefilter("ignore")
    work = WORKS[work_name]
    run, data = work.contenders[contender], work.data(scale)
    # A few rows first, so that imports and compiling are not counted.
    try:
        run(_first_rows(data, work.warm_up_rows))
    except ImportError as error:
        outbox.send(f"{error.name} is not installed")
        return

    before, times = reset_peak("self"), []
    # A peer may compile more for the whole input, so only a long first run is the last.
    while len(times) < _MOST_RUNS and sum(times) < (_ENOUGH_S if len(times) > 1 else _LONG_S):
        started = time.perf_counter()
        answer = run(data)
        times.append(time.perf_counter() - started)
        if len(times) == 1:
            megabytes = resident_mb("self", peak=True) - before
    outbox.send(Measurement(min(times), megabytes, answer))
