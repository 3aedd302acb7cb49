"""The files that a command writes: each whole or not at all, and never over its input."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from app.errors import InvalidRequestError

STANDARD_STREAM = Path("-")


def read_input(name: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise InvalidRequestError(
            f"Cannot read {name}: {error.strerror}. Check its path."
        ) from None


class Destinations:
    def __init__(self) -> None:
        self._drafts: dict[Path, Path] = {}

    @staticmethod
    def check(paths: Iterable[Path], source: str | None = None) -> None:
        """Refuse before any work what could not be written after it."""
        taken = set()
        for path in (path for path in paths if path != STANDARD_STREAM):
            fault, real = None, path.resolve()
            if source and _is_input(path, source):
                fault = "It is the input"
            elif real in taken:
                fault = "Another output has the same name"
            elif real.is_dir():
                fault = "It is a folder"
            elif not real.parent.is_dir():
                fault = "Its folder does not exist"
            elif not os.access(real if real.exists() else real.parent, os.W_OK):
                fault = "It is not writable"
            if fault:
                raise InvalidRequestError(f"Will not write {path}. {fault}, so name another file.")
            taken.add(real)

    def draft(self, path: Path) -> Path:
        """Return where to write. It is beside the file, so that the last step is one rename."""
        beside = None if _is_stream(path) else path.resolve().parent
        self._drafts[path] = Path(tempfile.mkdtemp(prefix=".covey-", dir=beside)) / "draft"
        return self._drafts[path]

    def publish(self) -> None:
        for path, draft in self._drafts.items():
            if not _is_stream(path):
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path.resolve())
                continue
            target = sys.stdout.fileno() if path == STANDARD_STREAM else path
            with draft.open("rb") as content, open(target, "wb", closefd=path is target) as stream:
                shutil.copyfileobj(content, stream)

    def discard(self) -> None:
        for draft in list(self._drafts.values()):
            # The work may still be writing there.
            for _ in range(2):
                shutil.rmtree(draft.parent, ignore_errors=True)


def _is_stream(path: Path) -> bool:
    return path == STANDARD_STREAM or (path.exists() and not path.is_file())


def _is_input(path: Path, source: str) -> bool:
    """A link, or another spelling of the path, is the same file."""
    try:
        given = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return path.is_file() and os.path.samestat(path.stat(), given)
    except OSError:
        return False
