"""Requests past each stated limit."""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pyarrow as pa
from pyarrow import parquet

from app.limits import MB
from benchmarks.load.common import Figure
from benchmarks.measure import reset_peak, resident_mb
from tests.support.harness import COVEY, ENDLESS, Service, eventually
from tests.support.uploads import npy, upload

_MEMORY_LIMIT_MB, _ADDRESS_SPACE_MB, _TIME_LIMIT_S = 1_000, 4_000, 5


def limits(folder: Path) -> Iterator[Figure]:
    """Requests far past each limit, to processes that the kernel holds to a cap on memory."""
    command = ("prlimit", f"--as={_ADDRESS_SPACE_MB * MB}", COVEY, "serve")
    settings = {
        "memory_limit_mb": _MEMORY_LIMIT_MB,
        "sync_timeout_s": _TIME_LIMIT_S,
        "max_unpacked_mb": 500,
        "max_queued_jobs": 1,
        "job_slots": 1,
    }
    with Service(folder / "data", command, **settings) as service:
        for name, setting, send in _excesses(service):
            children = service.children()
            before = [reset_peak(child.pid) for child in children]
            started = time.perf_counter()
            response = send()
            seconds, growth = time.perf_counter() - started, 0.0
            for child, was in zip(children, before, strict=True):
                # One that timed out has been killed.
                with contextlib.suppress(OSError, IndexError):
                    growth = max(growth, resident_mb(child.pid, peak=True) - was)
            value = f"{response.status_code} in {seconds:.2f} s, +{growth:.0f} MB"
            met = setting in response.text and seconds < _TIME_LIMIT_S + 1
            yield Figure(name, value, f"names `{setting}`", met and growth < _MEMORY_LIMIT_MB)


def _excesses(service: Service) -> Iterator[tuple[str, str, Callable[[], httpx.Response]]]:
    def posting(chunks: list[bytes], *, declared: bool = True) -> Callable[[], httpx.Response]:
        # In one piece, httpx would copy the rest of the body after each write.
        length = {"Content-Length": str(sum(map(len, chunks)))} if declared else {}
        return partial(service.http.post, "/reduce", content=iter(chunks), headers=length)

    def uploading(column: pa.Array, times: int) -> Callable[[], httpx.Response]:
        file = io.BytesIO()
        parquet.write_table(pa.table([pa.chunked_array([column] * times)], ["x"]), file, **packed)
        return lambda: upload(service, file.getvalue())

    packed = {"compression": "zstd", "use_dictionary": False, "row_group_size": 100_000}
    spaces, memory = [b" " * MB] * 300, "COVEY_MEMORY_LIMIT_MB"
    yield "A body of 300 MB", "COVEY_MAX_BODY_MB", posting(spaces)
    yield "The same, chunked", "COVEY_MAX_BODY_MB", posting(spaces, declared=False)
    yield "2 MB of `[`", "COVEY_MAX_NESTING", posting([b'{"data": ', b"[" * (2 * MB)])
    yield "150 MB of `{},`", memory, posting([b'{"data": [', *[b"{}," * MB] * 50, b"{}]}"])
    yield "Parquet of 120 million cells", "COVEY_MAX_CELLS", uploading(pa.nulls(MB, pa.int8()), 120)
    yield "One line of 50 MB", "COVEY_MAX_COLUMNS", partial(upload, service, b"1," * (25 * MB))
    words = pa.array(["a" * 1_000] * 100_000)
    yield "Parquet that unpacks to 800 MB", "COVEY_MAX_UNPACKED_MB", uploading(words, 8)
    rows = service.upload(npy(np.random.default_rng(0).random((200_000, 2))))
    pairs = {"dataset": rows, "method": "affinity_propagation"}
    yield "Affinity propagation on 200,000 rows", memory, partial(service.post, "/cluster", **pairs)
    endless = partial(service.post, "/reduce?mode=sync", **ENDLESS)
    yield "t-SNE with no end", "COVEY_SYNC_TIMEOUT_S", endless
    running = service.submit("/reduce", **ENDLESS)
    eventually(lambda: service.job(running)["started_at"])
    service.submit("/reduce", **ENDLESS)
    one_more = partial(service.post, "/reduce", **ENDLESS)
    yield "A job for a full queue", "COVEY_MAX_QUEUED_JOBS", one_more
