"""A real Dask scheduler and workers, as processes on loopback."""

import contextlib
import subprocess
import sys
from pathlib import Path

import distributed

from tests.support.harness import environment, eventually, free_port

_DASK = str(Path(sys.executable).with_name("dask"))
_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Cluster:
    def __init__(self, folder):
        self._folder, self.workers, self.port = folder, [], free_port()
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.scheduler = None

    def start_scheduler(self):
        self.scheduler = self._start("scheduler", "--port", str(self.port))

    def add_worker(self, **variables):
        """It has one thread, and no nanny to bring it back."""
        before = self.ask(lambda scheduler: set(scheduler.workers))
        options = "--nthreads", "1", "--no-nanny", "--memory-limit", "0"
        self.workers.append(self._start("worker", self.address, *options, **variables))
        eventually(lambda: self.ask(lambda scheduler: set(scheduler.workers)) - before, 60, 0.2)
        return self.workers[-1]

    def ask(self, question):
        """Return what a function makes of the scheduler."""
        with self.client() as client:
            return client.run_on_scheduler(lambda dask_scheduler: question(dask_scheduler))

    def client(self):
        return distributed.Client(self.address, timeout=60, set_as_default=False)

    def stop(self):
        for process in filter(None, [*self.workers, self.scheduler]):
            process.kill()
            process.wait()
        self.workers.clear()

    def _start(self, *arguments, **variables):
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        given = environment(self._folder / "worker") | one_thread | variables
        with (self._folder / f"dask-{arguments[0]}.log").open("a") as log:
            command = [_DASK, *arguments, *_LOOPBACK]
            return subprocess.Popen(command, cwd=self._folder, env=given, stdout=log, stderr=log)


@contextlib.contextmanager
def running(folder):
    cluster = Cluster(folder)
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        cluster.stop()
