"""Spreading kernels over the cores.

Callers cut work into pieces by its size alone and combine the pieces in order, so results do not
depend on the number of threads. The threads sleep when idle, unlike OpenMP's, so children that
compute at the same time share the cores fairly.
"""

import collections
import functools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

import scipy.linalg  # noqa: F401 (loads SciPy's own BLAS, for the controller to find)
from threadpoolctl import ThreadpoolController

from app.core.types import Floats, Progress, silent

Item = TypeVar("Item")
Result = TypeVar("Result")

# Waking a thread costs about as much as this many multiplications.
_WORTH_A_THREAD = 2_000_000
_WORTH_BLAS_THREADS = 100_000_000
_CELLS_IN_A_SLICE = 500_000
_FEWEST_ROWS_IN_A_SLICE = 256
_COST_OF_A_CELL = 10

_blas = ThreadpoolController().select(user_api="blas")
_helpers: ThreadPoolExecutor | None = None
_n_helpers = 0
_inside = threading.local()


def use_threads(count: int) -> None:
    global _helpers, _n_helpers
    _n_helpers = count - 1
    _blas.limit(limits=1)
    _helpers = ThreadPoolExecutor(_n_helpers) if _n_helpers else None


def blas_threads(cost: float) -> AbstractContextManager[object]:
    """Let BLAS use the cores for large work. It has one otherwise, as its idle threads spin."""
    return _blas.limit(limits=n_threads()) if cost >= _WORTH_BLAS_THREADS else nullcontext()


def n_threads() -> int:
    return _n_helpers + 1


def would_spread(cost: float) -> bool:
    """Say if work of about this many multiplications would be given to several threads."""
    return _n_helpers > 0 and cost >= _WORTH_A_THREAD and not getattr(_inside, "map", False)


def parallel_map(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    cost: float,
    progress: Progress = silent,
    stage: str = "",
) -> list[Result]:
    """Return `work(item)` for each item, in order. `cost` is that of them all.

    Only the calling thread reports progress. A map within a map stays on its thread.
    """
    results: dict[int, Result] = {}
    waiting = iter(range(len(items)))

    def drain(report: Progress) -> None:
        for number in waiting:
            report(number / len(items), stage)
            results[number] = work(items[number])

    def drain_inside(report: Progress) -> None:
        _inside.map = True
        try:
            drain(report)
        finally:
            _inside.map = False

    if _helpers is None or len(items) < 2 or not would_spread(cost):
        drain(progress)
    else:
        helping = [_helpers.submit(drain_inside, silent) for _ in items[1 : _n_helpers + 1]]
        try:
            drain_inside(progress)
        finally:
            # After an error, leave the helpers nothing more to start.
            collections.deque(waiting, maxlen=0)
            for helper in helping:
                if not helper.cancel():
                    helper.result()
    return [results[number] for number in range(len(items))]


def shared_among(count: int, progress: Progress) -> list[Progress]:
    """Return a callback for each of some long pieces of work, which any thread may call."""
    lock, shares = threading.Lock(), [0.0] * count

    def report(piece: int, share: float, stage: str) -> None:
        with lock:
            shares[piece] = share
            progress(sum(shares) / count, stage)

    return [functools.partial(report, piece) for piece in range(count)]


def over_rows(work: Callable[[slice], Result], matrix: Floats) -> list[Result]:
    """Apply one quick pass over a matrix to slices of its rows."""
    step = max(_FEWEST_ROWS_IN_A_SLICE, _CELLS_IN_A_SLICE // matrix.shape[1])
    if len(matrix) <= step:
        return [work(slice(None))]
    slices = [slice(*span) for span in spans(len(matrix), step)]
    return parallel_map(work, slices, matrix.size * _COST_OF_A_CELL)


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into pieces of this size, as (start, stop)."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]
