"""What the fork server imports first. No other process may."""

import atexit
import shutil
from multiprocessing import forkserver
from pathlib import Path

from app import logs


@atexit.register
def _remove_socket() -> None:
    """The fork server ends just after the server, which cannot do this if it was killed."""
    address = forkserver._forkserver._forkserver_address  # type: ignore[attr-defined]
    if address and (folder := Path(address).parent).name.startswith("pymp-"):
        shutil.rmtree(folder, ignore_errors=True)


# Every child inherits this.
logs.configure("warning")
