"""A few Covey processes on a small disk, and the things that can be done to them."""

import contextlib
import errno
import signal
import subprocess
import time

import psutil
import pytest

from tests.support.harness import COVEY, Service

_ROLES = {
    "server": (COVEY, "serve"),
    "api": (COVEY, "serve", "--no-worker"),
    "worker": (COVEY, "worker"),
}
_SETTINGS = {
    "threads": 1,
    "sync_slots": 1,
    "drain_s": 1,
    "takeover_s": 4,
    "orphan_age_s": 10,
    "min_free_disk_mb": 5,
}
_DISK_MB = 300
_OUTAGE_S = 3


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={_DISK_MB}m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


class Fleet:
    """With `servers`, each process is a host with a folder of its own. Without, they share one."""

    def __init__(self, disk, servers, random):
        self._disk, self._servers, self._random = disk, servers, random
        self._shared = servers.new_settings() if servers else {}
        self.services = {}
        self.seen = set()
        """Every process that there has been, as far as it was ever noticed."""

    def __enter__(self):
        for role in _ROLES:
            # A full disk must not stop the logs, which are written beside the data folder.
            if self._servers or not self.services:
                (self._disk / role).mkdir()
                self._folder(role).symlink_to(self._disk / role)
            self._start(role)
        for service in self.services.values():
            service.wait_until_ready()
        return self

    def __exit__(self, *_):
        for service in self.services.values():
            with contextlib.suppress(psutil.NoSuchProcess):
                self.seen.update(service.descendants())
            service.stop()

    def faults(self):
        faults = {
            f"kill the {role}": lambda r=role: self._end(r, signal.SIGKILL) for role in _ROLES
        }
        faults["stop the worker"] = lambda: self._end("worker", signal.SIGTERM)
        faults["kill children"] = self._kill_children
        faults["fill the disk"] = self._fill_the_disk
        if self._servers:
            faults["restart PostgreSQL"] = lambda: _restart(self._servers.database)
            faults["restart S3"] = lambda: _restart(self._servers.s3)
        return faults

    def _folder(self, role):
        return self._disk.with_name(role if self._servers else "server")

    def _start(self, role):
        settings = _SETTINGS | self._shared
        self.services[role] = Service(self._folder(role), _ROLES[role], wait=False, **settings)

    def _end(self, role, ending):
        old = self.services[role]
        self.seen.update(old.descendants())
        old.process.send_signal(ending)
        old.process.wait(60)
        old.http.close()
        self._start(role)
        self.services[role].wait_until_ready()

    def _kill_children(self):
        for _ in range(6):
            service = self._random.choice(list(self.services.values()))
            with contextlib.suppress(psutil.NoSuchProcess):
                for child in service.children():
                    child.kill()
            time.sleep(_OUTAGE_S / 6)

    def _fill_the_disk(self):
        """Take every byte, and every byte that comes free, as another program might."""
        ballast, until = self._disk / "ballast", time.monotonic() + _OUTAGE_S
        with ballast.open("wb", buffering=0) as file:
            while time.monotonic() < until:
                try:
                    file.write(bytes(1 << 20))
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise
                    time.sleep(0.01)
        ballast.unlink()


def _restart(server):
    server.stop()
    time.sleep(_OUTAGE_S)
    server.start()
