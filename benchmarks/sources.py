"""Parquet that outgrows memory, beside the peers: `python -m benchmarks.sources FOLDER`."""

import argparse
import multiprocessing
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.spatial.distance import cdist

from app.limits import MB
from benchmarks.markdown import header, row
from tests.support import dask_cluster
from tests.support.harness import Service
from tests.support.sources import registered

_COLUMNS, _CLUSTERS, _ROWS_IN_A_FILE, _ROWS_IN_A_GROUP = 32, 20, 1_000_000, 250_000
_MEMORY_LIMIT_MB = 600
_KMEANS = {"n_clusters": _CLUSTERS}
_PCA = {"n_components": 2}


def main() -> None:
    parts = {"alone": _alone, "pca": _pca, "dask": _on_dask}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sources", description=__doc__)
    parser.add_argument("folder", type=Path, help="takes 155 MB for each million rows, and is kept")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--millions", type=int, default=50, help="of rows; dask-ml gets a tenth")
    options = parser.parse_intermixed_args()
    header("Work", "Contender", "Seconds", "Peak MB", "Answer")
    for name in options.parts or parts:
        parts[name](options.folder.resolve(), options.millions)


def _source(folder: Path, millions: int) -> Path:
    """Return a folder of overlapping Gaussian groups, as float32."""
    place = folder / "sources" / str(millions)
    place.mkdir(parents=True, exist_ok=True)
    centers = np.random.default_rng(0).uniform(-1.5, 1.5, (_COLUMNS, _CLUSTERS)).astype("f4")
    for number in range(millions):
        if not (path := place / f"{number:04}.parquet").exists():
            rng = np.random.default_rng([1, number])
            columns = rng.standard_normal((_COLUMNS, _ROWS_IN_A_FILE), np.float32)
            columns += centers[:, rng.integers(_CLUSTERS, size=_ROWS_IN_A_FILE)]
            table = pa.table(list(columns), [f"x{n}" for n in range(_COLUMNS)])
            pq.write_table(table, path, row_group_size=_ROWS_IN_A_GROUP, use_dictionary=False)
    return place


@contextmanager
def _peak(processes: Callable[[], list[psutil.Process]]) -> Iterator[list[float]]:
    """Yield a list that ends up with the most MB by which one of the processes grew."""
    found, done, before = [0.0], threading.Event(), {}

    def watch() -> None:
        while not done.wait(0.05):
            for process in processes():
                with suppress(psutil.NoSuchProcess):
                    memory = process.memory_info()
                    held = (memory.rss - memory.shared) / MB
                    found[0] = max(found[0], held - before.setdefault(process.pid, held))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield found
    finally:
        done.set()
        watcher.join()


def _covey(
    folder: Path, source: Path, path: str, fields: Any, **settings: Any
) -> tuple[str, str, Any]:
    """Time a job from its submission to its end, with every row's answer stored."""
    given = {"sources": (folder / "sources").as_uri(), "memory_limit_mb": _MEMORY_LIMIT_MB}
    with Service(folder / "data", **given, **settings) as service:
        dataset, children = registered(service, source), service.children()
        with _peak(lambda: children) as peak:
            started = time.perf_counter()
            job_id = service.submit(path, dataset=dataset, **fields)
            while not service.job(job_id, wait=60)["finished_at"]:
                pass
            seconds = time.perf_counter() - started
        result = service.http.get(f"/jobs/{job_id}/result").raise_for_status().json()
        service.http.delete(f"/jobs/{job_id}")
    return f"{seconds:.1f}", f"{peak[0]:.0f}", result


def _apart(peer: Callable[..., Any], *arguments: Any) -> tuple[str, str, Any]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(_loaded).result())
        with _peak(lambda: [process]) as peak:
            started = time.perf_counter()
            answer = pool.submit(peer, *arguments).result()
            return f"{time.perf_counter() - started:.1f}", f"{peak[0]:.0f}", answer


def _loaded() -> int:
    import sklearn.cluster
    import sklearn.decomposition  # noqa: F401

    return psutil.Process().pid


def _blocks(source: Path) -> Iterator[Any]:
    for path in sorted(source.iterdir()):
        for batch in pq.ParquetFile(path).iter_batches(_ROWS_IN_A_GROUP):
            yield batch.to_tensor().to_numpy()


def _mini_batches(source: Path) -> str:
    from sklearn.cluster import MiniBatchKMeans

    model, inertia = MiniBatchKMeans(_CLUSTERS, random_state=0, compute_labels=False), 0.0
    for block in _blocks(source):
        model.partial_fit(block)
    for block in _blocks(source):
        # This labels the rows as `predict` does.
        inertia -= model.score(block)
    return f"inertia {inertia:.6g}"


def _incremental_pca(source: Path) -> str:
    from sklearn.decomposition import IncrementalPCA

    model = IncrementalPCA(**_PCA)
    for block in _blocks(source):
        model.partial_fit(block)
    for block in _blocks(source):
        model.transform(block)
    return _variances(model.explained_variance_)


def _exact_pca(source: Path) -> str:
    sums, products, n_rows = np.zeros(_COLUMNS), np.zeros((_COLUMNS, _COLUMNS)), 0
    for block in (block.astype(float) for block in _blocks(source)):
        sums, products, n_rows = (
            sums + block.sum(axis=0),
            products + block.T @ block,
            n_rows + len(block),
        )
    covariance = (products - np.outer(sums, sums) / n_rows) / (n_rows - 1)
    return _variances(np.linalg.eigvalsh(covariance)[:-3:-1])


def _variances(values: Any) -> str:
    return "variances " + ", ".join(f"{value:.10g}" for value in values)


def _dask_ml(source: Path, scheduler: str) -> Any:
    import dask.dataframe
    import distributed
    from dask_ml.cluster import KMeans

    with distributed.Client(scheduler):
        frame = dask.dataframe.read_parquet(source, split_row_groups=True)
        rows = frame.to_dask_array(lengths=True).persist()
        return KMeans(_CLUSTERS, random_state=0).fit(rows).cluster_centers_


def _fitted(result: Any) -> str:
    return f"inertia {result['inertia']:.6g}, {result['n_iter']} iterations"


def _alone(folder: Path, millions: int) -> None:
    for size in millions // 10, millions:
        *measured, result = _covey(folder, _source(folder, size), "/cluster", _KMEANS)
        row(f"k-means, {size} million", "Covey", *measured, _fitted(result))
    row("", "`MiniBatchKMeans`", *_apart(_mini_batches, _source(folder, millions)))


def _pca(folder: Path, millions: int) -> None:
    *measured, result = _covey(folder, source := _source(folder, millions), "/reduce", _PCA)
    row(f"PCA, {millions} million", "Covey", *measured, _variances(result["explained_variance"]))
    row("", "`IncrementalPCA`", *_apart(_incremental_pca, source))
    row("", "NumPy, the variances alone", *_apart(_exact_pca, source))


def _on_dask(folder: Path, millions: int) -> None:
    source = _source(folder, size := millions // 10)
    with dask_cluster.running(folder) as cluster:
        for n_workers in 1, 2:
            cluster.add_worker()
            # The first job has the new worker load its kernels.
            for place in source, _source(folder, 2 * millions // 5):
                seconds, _, result = _covey(
                    folder, place, "/cluster", _KMEANS, dask_scheduler=cluster.address
                )
            row(
                f"k-means, {2 * millions // 5} million, {n_workers} on Dask",
                "Covey",
                seconds,
                "",
                _fitted(result),
            )
        seconds, _, result = _covey(
            folder, source, "/cluster", _KMEANS, dask_scheduler=cluster.address
        )
        row(f"k-means, {size} million, 2 on Dask", "Covey", seconds, "", _fitted(result))
        seconds, _, centers = _apart(_dask_ml, source, cluster.address)
    # Its own `inertia_` sums distances that are not squared.
    inertia = sum(
        cdist(block, centers, "sqeuclidean").min(axis=1).sum() for block in _blocks(source)
    )
    row("", "dask-ml", seconds, "", f"inertia {inertia:.6g}")


if __name__ == "__main__":
    main()
