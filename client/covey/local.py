"""A private service, started from the installed `covey` package."""

import importlib.metadata
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import weakref
from contextlib import suppress
from pathlib import Path

import httpx

_NOT_INSTALLED = (
    "A local service needs the package `covey` in this Python, beside `covey-client`. Install it "
    "with pip from a clone of Covey's repository or from its git URL, or call a running service "
    "with Client(url)."
)
_COMPILING = "Covey is starting. The first time, it compiles its kernels for about a minute."
_USUAL_START_S = 10
# These may be set for a shared service, whose data and keys a private one must not use.
_SHARED = ("COVEY_DATABASE_URL", "COVEY_STORAGE_URL", "COVEY_KEYS_FILE", "COVEY_ROOT_PATH")
# These limits guard a service against its callers. Here memory is the limit.
_DEFAULTS = {
    "COVEY_MAX_BODY_MB": "100000",
    "COVEY_MAX_UNPACKED_MB": "100000",
    "COVEY_MAX_CELLS": "10000000000",
    "COVEY_JOB_TIMEOUT_S": "604800",
    "COVEY_LOG_LEVEL": "warning",
}


class LocalService:
    """It is ready once it is made, and is stopped when it is dropped or this process ends."""

    def __init__(self, data_dir: str | os.PathLike[str] | None) -> None:
        if not importlib.metadata.entry_points(
            group="console_scripts", value="app.cli:main", name="covey"
        ):
            raise ModuleNotFoundError(_NOT_INSTALLED)
        self.key, folder = secrets.token_hex(24), Path(tempfile.mkdtemp(prefix="covey-"))
        self._log = folder / "log"
        environment = _environment(self.key, folder, Path(data_dir or folder / "data"))
        with socket.create_server(("127.0.0.1", 0)) as listener, self._log.open("w") as log:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            arguments = map(str, (os.getpid(), listener.fileno(), folder))
            self._process = subprocess.Popen(
                # -P keeps the working folder, and so the user's own app.py, off the path.
                [sys.executable, "-P", "-m", "app.cli.private", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                pass_fds=[listener.fileno()],
                # Ctrl-C is to cancel a job, and not to end the service.
                start_new_session=True,
            )
        self.stop = weakref.finalize(self, _stop, self._process, folder, os.getpid())
        try:
            self._wait_until_ready()
        except BaseException:
            self.stop()
            raise

    def _wait_until_ready(self) -> None:
        slow_at: float | None = time.monotonic() + _USUAL_START_S
        with httpx.Client(base_url=self.url, timeout=1, trust_env=False) as http:
            while self._process.poll() is None:
                with suppress(httpx.TransportError):
                    http.get("/health")
                    return
                if slow_at and time.monotonic() > slow_at:
                    slow_at = None
                    print(_COMPILING, file=sys.stderr)
                time.sleep(0.05)
        raise RuntimeError(f"Covey's service could not start:\n{self._log.read_text()[-2_000:]}")


def _environment(key: str, folder: Path, data_dir: Path) -> dict[str, str]:
    own = {name: value for name, value in os.environ.items() if name.upper() not in _SHARED}
    paths = filter(None, own.get("PYTHONPATH", "").split(os.pathsep))
    return (
        _DEFAULTS
        | own
        | {
            "COVEY_API_KEYS": key,
            "COVEY_DATA_DIR": str(data_dir),
            "TMPDIR": str(folder),
            # An editor may put the user's project there.
            "PYTHONPATH": os.pathsep.join(
                each for each in paths if not _has_another_app(Path(each))
            ),
        }
    )


def _has_another_app(folder: Path) -> bool:
    has_one = (folder / "app.py").exists() or (folder / "app").is_dir()
    return has_one and not (folder / "app" / "cli" / "private.py").exists()


def _stop(process: "subprocess.Popen[bytes]", folder: Path, owner: int) -> None:
    """All that the service has stored survives a kill. A forked child has a copy of this."""
    if owner == os.getpid():
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        shutil.rmtree(folder, ignore_errors=True)
