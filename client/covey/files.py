"""Writing a file so that a failure leaves the old one as it was."""

import errno
import os
import stat
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from covey.session import Flow

FilePath = str | os.PathLike[str]


def replace(path: FilePath, write: Callable[[BinaryIO], Flow[object]]) -> Flow[None]:
    """Have a flow write a temporary file beside `path`, and rename that into place."""
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device has no content to keep, and must stay what it is.
        with Path(path).open("wb") as file:
            yield from write(file)
        return
    target = Path(path).resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    temporary = target.with_name(f".covey-{uuid.uuid4().hex}.part")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield from write(file)
            file.flush()
            yield lambda: os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
