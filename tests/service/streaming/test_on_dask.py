"""A real scheduler and workers give what one process does, whatever happens to them."""

import shutil
import signal

import pytest

from tests.support import dask_cluster
from tests.support.harness import ROOT, eventually, problem
from tests.support.sources import (
    customers,
    exported,
    finished,
    registered,
    streaming_service,
    written,
)

pytestmark = pytest.mark.slow

FRAME = customers(600_000)
PREPARED = {
    "method": "kmeans",
    "n_clusters": 4,
    "prepare": "auto",
    "include": ["profiles"],
    "sample_size": 500,
}
# With no tolerance, the halves of a cloud creep on for hundreds of passes.
CREEPING = {"features": ["m1", "m2", "m3"], "n_clusters": 9, "tol": 0, "scores": False}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("dask")
    written(FRAME, root / "sources" / "customers", 6)
    return root


@pytest.fixture(scope="module")
def scheduler(root):
    with dask_cluster.running(root) as cluster:
        yield cluster


@pytest.fixture
def cluster(scheduler):
    """With two live workers, whatever the test before did."""
    if scheduler.scheduler.poll() is not None:
        scheduler.stop()
        scheduler.start_scheduler()
    while sum(worker.poll() is None for worker in scheduler.workers) < 2:
        scheduler.add_worker()
    return scheduler


@pytest.fixture(scope="module")
def on_dask(root, scheduler):
    with streaming_service(root, dask_scheduler=scheduler.address) as service:
        yield service


@pytest.fixture(scope="module")
def source(on_dask, root):
    return {"dataset": registered(on_dask, root / "sources" / "customers")}


@pytest.fixture(scope="module")
def alone(streaming):
    """Return what one process makes of the same rows."""
    dataset = registered(
        streaming, written(FRAME, streaming.data_dir.with_name("sources") / "alone", 6)
    )

    def alone(path, **fields):
        job_id, result = finished(streaming, path, dataset=dataset, **fields)
        return result, exported(streaming, job_id)

    return alone


def wait_for_stage(service, job_id, words):
    def has_come():
        job = service.job(job_id)
        assert job["finished_at"] is None, job
        return words in job["progress"]["stage"]

    eventually(has_come, 90)


def error_of(service, job_id):
    eventually(lambda: service.job(job_id, wait=5)["finished_at"], 120)
    return problem(service.http.get(f"/jobs/{job_id}/result"), 503, "unavailable")["detail"]


def stop_workers(cluster):
    for worker in cluster.workers:
        worker.kill()
        worker.wait()


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/cluster", PREPARED),
        (
            "/cluster",
            {
                "method": "gaussian_mixture",
                "n_clusters": 4,
                "features": ["m1", "m2"],
                "scores": False,
            },
        ),
        ("/reduce", {"prepare": "auto"}),
    ],
)
def test_workers_give_every_digit_that_one_process_does(
    cluster, on_dask, source, alone, path, fields
):
    def n_tasks():
        with cluster.client() as client:
            return client.run(lambda dask_worker: dask_worker.state.executed_count)

    before, (job_id, result) = n_tasks(), finished(on_dask, path, **source, **fields)
    assert (result, exported(on_dask, job_id)) == alone(path, **fields)
    assert all(count > before[worker] for worker, count in n_tasks().items())


def test_a_refusal_on_a_worker_reaches_the_caller(cluster, on_dask, source):
    refusal = on_dask.refusal("/cluster", **source, features=["spend"], n_clusters=2)
    assert 'column "spend" has no value' in refusal["detail"]


def test_a_worker_killed_in_a_pass_changes_nothing(cluster, on_dask, source, alone):
    fields = CREEPING | {"max_iter": 30}
    job_id = on_dask.submit("/cluster", **source, **fields)
    wait_for_stage(on_dask, job_id, "k-means, pass")
    (victim := next(worker for worker in cluster.workers if worker.poll() is None)).kill()
    victim.wait()
    assert on_dask.job(job_id)["status"] == "running"
    result = on_dask.http.get(f"/jobs/{job_id}/result?wait=60").json()
    assert (result, exported(on_dask, job_id)) == alone("/cluster", **fields)


def test_a_cancel_stops_the_running_tasks_and_leaves_no_parts(cluster, on_dask, source, name):
    # Each row is compared with 20,000 others, in more columns than a tree can prune.
    rows = FRAME.filter(like="m").drop(columns=["m0", "customer_id", "segment"])[::30]
    fit = {"method": "dbscan", "eps": 3, "scores": False, "save_as": name, "metric": "manhattan"}
    on_dask.cluster(data=rows.to_numpy(), columns=list(rows), **fit)
    job_id = on_dask.submit(f"/models/{name}/predict", **source)

    def parts():
        return [key for key in on_dask.stored_files() if job_id in key.parent.name]

    eventually(parts, 90)
    assert on_dask.http.post(f"/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    with cluster.client() as client:
        eventually(
            lambda: not any(client.run(lambda dask_worker: len(dask_worker.state.tasks)).values()),
            10,
        )
    eventually(lambda: not parts(), 10)


def test_a_file_that_changes_during_a_job_fails_it(cluster, on_dask, root):
    folder = written(FRAME, root / "sources" / "changing", 3)
    job_id = on_dask.submit("/cluster", dataset=registered(on_dask, folder), **CREEPING)
    wait_for_stage(on_dask, job_id, "k-means, pass")
    shutil.copy(folder / "00000.parquet", folder / "00002.parquet")
    problem(on_dask.http.get(f"/jobs/{job_id}/result?wait=60"), 409, "source_changed")


def test_a_worker_of_another_version_and_then_none_are_named(cluster, on_dask, source, tmp_path):
    stop_workers(cluster)
    shutil.copytree(ROOT / "app", tmp_path / "app", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "app" / "__init__.py").write_text('__version__ = "0.0.1"')
    cluster.add_worker(PYTHONPATH=str(tmp_path))
    assert "another build of Covey, 0.0.1" in error_of(on_dask, on_dask.submit("/reduce", **source))
    stop_workers(cluster)
    assert "no workers" in error_of(on_dask, on_dask.submit("/reduce", **source))


def test_a_worker_of_another_python_gets_no_task(cluster, on_dask, source, tmp_path):
    stop_workers(cluster)
    (tmp_path / "sitecustomize.py").write_text(
        "import distributed.versions as versions\n"
        "real = versions.get_system_info()\n"
        "versions.get_system_info = lambda: real | {'python': '3.99.1.final.0'}\n"
    )
    cluster.add_worker(PYTHONPATH=str(tmp_path))
    before = cluster.ask(lambda scheduler: scheduler.n_tasks)
    assert "has Python 3.99, and" in error_of(on_dask, on_dask.submit("/reduce", **source))
    assert cluster.ask(lambda scheduler: scheduler.n_tasks) == before
    stop_workers(cluster)


@pytest.mark.parametrize(
    ("variable", "words"),
    [
        ("COVEY_TEXT_MODEL", "It needs tokenizer.json"),
        ("COVEY_THREADS", "COVEY_THREADS: Input should be"),
        ("PYTHONPATH", "no Covey"),
    ],
)
def test_what_is_wrong_on_a_worker_is_named(cluster, on_dask, source, tmp_path, variable, words):
    stop_workers(cluster)
    (tmp_path / "app.py").touch()
    cluster.add_worker(**{variable: str(tmp_path)})
    assert words in error_of(on_dask, on_dask.submit("/reduce", **source))
    stop_workers(cluster)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "silent"])
def test_a_scheduler_that_is_lost_fails_the_job_and_the_next(cluster, on_dask, source, fault):
    job_id = on_dask.submit("/cluster", **source, **CREEPING)
    wait_for_stage(on_dask, job_id, "k-means, pass")
    cluster.scheduler.send_signal(fault)
    assert "COVEY_DASK_SCHEDULER was lost" in error_of(on_dask, job_id)
    cluster.stop()
    assert "does not answer" in error_of(on_dask, on_dask.submit("/reduce", **source))
