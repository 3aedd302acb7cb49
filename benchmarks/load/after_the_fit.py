"""The command line, the Python client, and scoring in bulk."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from benchmarks.load.common import Figure, serving
from benchmarks.measure import reset_peak, resident_mb
from benchmarks.work import blobs
from tests.support.harness import COVEY, ROOT, environment
from tests.support.uploads import npy

_RUNS = 5


def _medians(works: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """The works take turns, after a round that is not counted."""
    seconds: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(_RUNS + 1):
        for name, work in works.items():
            started = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(each[1:]) for name, each in seconds.items()}


def command(folder: Path) -> Iterator[Figure]:
    def running(*words: object) -> Callable[[], object]:
        options = {"cwd": folder, "env": environment(folder), "capture_output": True}
        return lambda: subprocess.run(list(map(str, words)), check=True, **options)

    cluster = COVEY, "cluster", ROOT / "samples" / "customers.csv", "-o", "out.csv"
    seconds = _medians(
        {
            "imports": running(sys.executable, "-c", "import pandas, sklearn"),
            "`covey cluster` on 60 rows": running(*cluster),
            "The same with `--report`": running(*cluster, "--report", "out.html"),
        }
    )
    imports = seconds.pop("imports")
    for name, own in seconds.items():
        value = f"{own:.2f} s, {own / imports:.1f} times `import pandas, sklearn`"
        yield Figure(name, value, "2 times", own <= 2 * imports)


def client(folder: Path) -> Iterator[Figure]:
    sys.path.insert(0, os.fspath(ROOT / "client"))
    from covey import Client

    rows, fields = blobs(100_000, 50, 10)[0], {"n_clusters": 10}
    frame = pd.DataFrame(rows)
    with serving(folder) as service, Client(service.url) as ours:
        seconds = _medians(
            {
                "json": lambda: service.cluster(data=rows, **fields),
                "an array": lambda: ours.cluster(rows, **fields),
                "a DataFrame": lambda: ours.cluster(frame, **fields),
            }
        )
    as_json = seconds.pop("json")
    for name, own in seconds.items():
        value = f"{own:.2f} s, {as_json / own:.1f} times as fast as JSON by httpx"
        yield Figure(
            f"The client's k-means on {name} of 100,000 x 50", value, "3 times", as_json >= 3 * own
        )


def scoring(folder: Path) -> Iterator[Figure]:
    rows, growths = blobs(2_000_000, 20, 10)[0].astype("f4"), []
    with serving(folder, job_slots=1) as service:
        service.cluster(data=rows[:5_000], n_clusters=10, save_as="model")
        for n_rows in 200_000, 2_000_000:
            dataset = service.upload(npy(rows[:n_rows]))
            before = {child.pid: reset_peak(child.pid) for child in service.children()}
            started = time.perf_counter()
            job = service.job(service.submit("/models/model/predict", dataset=dataset), wait=60)
            seconds = time.perf_counter() - started
            peaks = (
                resident_mb(c.pid, peak=True) - before[c.pid]
                for c in service.children()
                if c.pid in before
            )
            growths.append(max(peaks))
            is_met = job["status"] == "succeeded" and growths[-1] < 100
            value = f"{seconds:.1f} s, +{growths[-1]:.0f} MB"
            yield Figure(f"A job that predicts {n_rows:,} x 20", value, "under 100 MB", is_met)
