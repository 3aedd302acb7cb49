"""Where a file is written, and who says whether there is room for it."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO


@dataclass(frozen=True)
class Destination:
    path: Path
    require_room: Callable[[int], object]
    """Raises unless so many more bytes may be written."""

    def open(self) -> BinaryIO:
        return io.BufferedWriter(_GuardedFile(self))

    def write(self, content: bytes) -> None:
        with self.open() as file:
            file.write(content)


def temporary_folder(path: Path) -> Path:
    """Return where a file's parts lie while it is written. A killed writer leaves them there."""
    return path.with_name(f"{path.name}.parts")


class _GuardedFile(io.FileIO):
    def __init__(self, destination: Destination) -> None:
        super().__init__(destination.path, "w")
        self._require_room = destination.require_room

    def write(self, content: Any, /) -> int:
        self._require_room(len(content))
        return super().write(content)
