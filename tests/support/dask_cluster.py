"""A real Dask scheduler and workers, as processes on loopback."""

import contextlib
import subprocess
import sys
from pathlib import Path

import distributed

from tests.support.harness import environment, eventually, free_port

TLS = "DASK_DISTRIBUTED__COMM__TLS__"
_DASK = str(Path(sys.executable).with_name("dask"))
_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Cluster:
    def __init__(self, folder, tls=None):
        """`tls` is what `certificates` returns."""
        self._tls = tls or {}
        self._folder, self.workers, self.port = folder, [], free_port()
        self.address = f"{'tls' if tls else 'tcp'}://127.0.0.1:{self.port}"
        self.scheduler = None

    def start_scheduler(self):
        self.scheduler = self._start(
            "scheduler", "--port", str(self.port), "--protocol", self.address[:3]
        )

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
        security = distributed.Security(
            require_encryption=bool(self._tls),
            tls_ca_file=self._tls.get(f"{TLS}CA_FILE"),
            tls_client_cert=self._tls.get(f"{TLS}CLIENT__CERT"),
            tls_client_key=self._tls.get(f"{TLS}CLIENT__KEY"),
        )
        return distributed.Client(self.address, timeout=60, set_as_default=False, security=security)

    def stop(self):
        for process in filter(None, [*self.workers, self.scheduler]):
            process.kill()
            process.wait()
        self.workers.clear()

    def _start(self, *arguments, **variables):
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        given = environment(self._folder / "worker") | one_thread | self._tls | variables
        with (self._folder / f"dask-{arguments[0]}.log").open("a") as log:
            command = [_DASK, *arguments, *_LOOPBACK]
            return subprocess.Popen(command, cwd=self._folder, env=given, stdout=log, stderr=log)


def certificates(folder):
    """Make a certificate as the manual does, and return the variables that name it."""
    folder.mkdir()
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=dask"
    files = "-keyout", "dask.key", "-out", "dask.pem"
    subprocess.run([*command.split(), *files], cwd=folder, check=True, capture_output=True)
    variables = {f"{TLS}CA_FILE": str(folder / "dask.pem")}
    for role in "CLIENT", "SCHEDULER", "WORKER":
        variables[f"{TLS}{role}__CERT"] = str(folder / "dask.pem")
        variables[f"{TLS}{role}__KEY"] = str(folder / "dask.key")
    return variables


@contextlib.contextmanager
def running(folder, tls=None):
    cluster = Cluster(folder, tls)
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        cluster.stop()
