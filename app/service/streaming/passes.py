"""Passes over a source's parts, on this process's threads or on Dask, added up in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

import pyarrow as pa

from app.core.cluster.predictor import Predictor
from app.core.reduction.transformers import NeighborMap
from app.core.streaming.sums import plus
from app.core.types import Progress, part_of
from app.limits import MB
from app.service.context import Context
from app.service.streaming.work import Block, Outcome, Work
from app.storage.row_results import RowResults
from app.storage.sources.source import Part, Source

Total = TypeVar("Total")

# A block's copies then stay near the processor's cache, and a kernel takes it on one thread.
_CELLS_IN_A_BLOCK, _ROWS_IN_A_BLOCK = 250_000, 32_768
# A thread holds a page and a dictionary of each column, and they may have half of the memory.
_MEMORY_OF_A_THREAD, _MEMORY_OF_A_COLUMN = 80 * MB, 3 * MB
_TASKS_FOR_A_THREAD = 3
_SHARE_OF_A_PASS, _SHARE_OF_THE_LAST = 0.2, 0.9
_NUMBERS_IN_AN_ANSWER = 2_000_000
_ROWS_IN_A_SLOW_PART = 50_000
_MOST_CENTERS = 1_000


class Workers(Protocol):
    n_threads: int

    def start(self, work: Work) -> Callable[[Part], Callable[[], Outcome]]:
        """Return what submits a part, which in turn returns what waits for it."""


@dataclass(frozen=True)
class Scan:
    """What a pass reads."""

    columns: tuple[str, ...]
    width: int = 0
    """The most numbers that the step makes of a row."""
    is_slow: bool = False
    n_answers: int = 1
    """The numbers that it stores for each row."""


def searches_rows(fit: object) -> bool:
    """Whether it answers by a search among fitted rows, which makes a pass slow."""
    is_many = isinstance(fit, Predictor) and len(fit.prototypes) > _MOST_CENTERS
    return is_many or isinstance(fit, NeighborMap)


class _Threads:
    def __init__(self, pool: ThreadPoolExecutor, n_threads: int) -> None:
        self._pool, self.n_threads = pool, n_threads

    def start(self, work: Work) -> Callable[[Part], Callable[[], Outcome]]:
        return lambda part: self._pool.submit(work, part).result


class Passes:
    def __init__(
        self, source: Source, workers: Workers, context: Context, progress: Progress
    ) -> None:
        self.source, self._workers, self._context = source, workers, context
        self._progress, self._done = progress, 0.0

    def next_stage(self, share: float = _SHARE_OF_A_PASS) -> Progress:
        """How many passes there will be is not known, so each gets a share of what is left."""
        start, self._done = self._done, self._done + share * (1 - self._done)
        return part_of(self._progress, start, self._done)

    def total(self, scan: Scan, step: Callable[[Block], Total | None], stage: str) -> Total:
        total: Total = self._run(
            scan, partial(_add_empty_output, step), None, stage, _SHARE_OF_A_PASS
        )
        return total

    def last(
        self,
        scan: Scan,
        step: Callable[[Block], tuple[Total, pa.Table | None]],
        results: RowResults | None,
        stage: str,
    ) -> Total:
        """The step also gives a value for each row, which is stored if there are `results`."""
        stepping = step if results else partial(_drop_output, step)
        total: Total = self._run(scan, stepping, results, stage, _SHARE_OF_THE_LAST)
        self.require_unchanged()
        return total

    def require_unchanged(self) -> None:
        """Each file was as registered when it was read, but another may have come since."""
        self.source.require_unchanged(self._context.sources)

    def _run(
        self, scan: Scan, step: Any, results: RowResults | None, stage: str, share: float
    ) -> Any:
        source, progress, total = self.source, self.next_stage(share), None
        columns, n_cells = source.layout.stored(scan.columns), source.layout.width(scan.columns)
        block_rows = max(min(_CELLS_IN_A_BLOCK // max(n_cells, scan.width), _ROWS_IN_A_BLOCK), 1)
        most_rows = (
            _ROWS_IN_A_SLOW_PART if scan.is_slow else _NUMBERS_IN_AN_ANSWER // scan.n_answers
        )
        work = Work(source.reader, source.layout, columns, block_rows, step)
        progress(0, stage)
        for stop, (own, written) in self._in_order(work, source.parts(columns, n_cells, most_rows)):
            total = plus(total, own)
            if results and written:
                results.add(written)
            progress(stop / source.n_rows, stage)
        return total

    def _in_order(self, work: Work, parts: Iterable[Part]) -> Iterator[tuple[int, Outcome]]:
        """Yield each outcome after the rows done. Few wait at once, so memory stays bounded."""
        submit = self._workers.start(work)
        waiting: deque[tuple[int, int, Callable[[], Outcome]]] = deque()
        for part in parts:
            waiting.append(
                (part.start + part.n_rows, getattr(part.content, "nbytes", 0), submit(part))
            )
            while (
                len(waiting) > _TASKS_FOR_A_THREAD * self._workers.n_threads
                or sum(n_bytes for _, n_bytes, _ in waiting) > self._context.limits.memory / 8
            ):
                stop, _, wait = waiting.popleft()
                yield stop, wait()
        while waiting:
            stop, _, wait = waiting.popleft()
            yield stop, wait()


@contextmanager
def passes_over(source: Source, context: Context, progress: Progress) -> Iterator[Passes]:
    if context.scheduler:
        from app.service.streaming.on_dask import connected

        with connected(context.scheduler) as workers:
            yield Passes(source, workers, context, progress)
        return
    needed = max(_MEMORY_OF_A_THREAD, _MEMORY_OF_A_COLUMN * len(source.layout.fields))
    n_threads = max(min(context.limits.threads, context.limits.memory // (2 * needed)), 1)
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield Passes(source, _Threads(pool, n_threads), context, progress)
    finally:
        pool.shutdown(cancel_futures=True)


def _add_empty_output(step: Callable[[Block], Total], block: Block) -> tuple[Total, None]:
    return step(block), None


def _drop_output(step: Callable[[Block], tuple[Total, Any]], block: Block) -> tuple[Total, None]:
    return step(block)[0], None
