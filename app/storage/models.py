"""Saved models: a folder for each name, and a file for each version.

A version is an archive that is written once and never changed. Deleting the newest leaves a small
note, so that neither its number nor its clusters' numbers are given out again.

A reader takes no lock: it lists the folder, reads one file in one request, and begins again if
that file has just gone. A writer holds the name's lock from its listing to its last step, which
keeps the numbers in order. Should a slow writer lose the lock, a save still overwrites no file,
and a delete removes only the numbers that it was asked to and has seen.
"""

import io
import itertools
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from app.core.errors import quote
from app.errors import NotFoundError, UnavailableError
from app.settings import Settings
from app.storage import archive, locks
from app.storage.store import Store

T = TypeVar("T")

FORMAT = 3
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"

_FOLDER = "models"
_NAME = re.compile(NAME_PATTERN)
_LIVE, _DELETED = "npz", "deleted"
_FILE = re.compile(rf"[1-9][0-9]{{0,17}}\.(?:{_LIVE}|{_DELETED})")
_HEADER = "header"
_MOST_ATTEMPTS = 100

Header = dict[str, Any]


@dataclass(frozen=True)
class Version:
    name: str
    number: int

    def key(self, ending: str = _LIVE) -> str:
        return f"{_FOLDER}/{self.name}/{self.number}.{ending}"


@dataclass(frozen=True)
class History:
    """The numbers of one name's versions at one moment, oldest first."""

    name: str
    live: list[int]
    deleted: list[int]
    foreign: Collection[int]
    """Numbers whose files have turned out to be another program's."""

    @property
    def last(self) -> Version:
        """The newest that there has been, which has number 0 if there has been none."""
        return Version(self.name, max(self.live + self.deleted, default=0))

    @property
    def next_version(self) -> Version:
        free = (n for n in itertools.count(self.last.number + 1) if n not in self.foreign)
        return Version(self.name, next(free))

    def find(self, number: int | None) -> Version:
        """Return a version, by default the newest."""
        if not self.live:
            raise NotFoundError(
                f"There is no model {quote(self.name)}. Save one with `save_as`; GET /models "
                "lists them."
            )
        if number is not None and number not in self.live:
            raise NotFoundError(
                f"Model {quote(self.name)} has no version {number}. Its newest is {self.live[-1]}."
            )
        return Version(self.name, number or self.live[-1])


class _ForeignFileError(Exception):
    def __init__(self, version: Version) -> None:
        self.number = version.number


class ModelStore:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings

    def names(self) -> list[str]:
        """Return the folders, in order. One may hold no version."""
        return sorted(self._store.folders(_FOLDER, _NAME))

    def read(self, name: str, reader: Callable[[History], T]) -> T:
        """Return what `reader` makes of a history in which none of the files that it reads went."""
        foreign: set[int] = set()
        attempts = 0
        while attempts < _MOST_ATTEMPTS:
            try:
                return reader(self._history(name, foreign))
            except FileNotFoundError:
                attempts += 1
            except _ForeignFileError as error:
                foreign.add(error.number)
        raise UnavailableError(f"Model {quote(name)} keeps changing as it is read. Try again.")

    def change(self, name: str, writer: Callable[[History], T]) -> T:
        """Do as `read` does, while no other writer has the name."""
        with locks.hold(f"model {name}", self._settings, self._settings.max_wait_s):
            return self.read(name, writer)

    def tag(self, version: Version) -> str:
        """Tell apart two versions of one number, as there are after a name is used afresh."""
        return self._store.tag(version.key())

    def header(self, version: Version) -> Header:
        return _readable(version, self._own_header(version))

    def load(self, version: Version) -> tuple[Header, dict[str, NDArray[Any]]]:
        content = self._store.read(version.key())
        header = _readable(version, _recognise(version, [content]))
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return header, dict(arrays)

    def next_cluster_id(self, history: History) -> int:
        """Return the first cluster number never used. It only rises from version to version."""
        last = history.last
        if last.number in history.live:
            return int(self.header(last)["next_cluster_id"])
        if last.number in history.deleted:
            return int(json.loads(self._store.read(last.key(_DELETED)))["next_cluster_id"])
        return 0

    def create(self, version: Version, header: Header, arrays: Mapping[str, Any]) -> bool:
        """Store a version, unless another writer has taken its number."""
        content = archive.pack(_HEADER, json.dumps({"format": FORMAT, **header}).encode(), arrays)
        self._store.require_room(len(content))
        return self._store.create(version.key(), content)

    def delete(self, name: str, number: int | None) -> None:
        """Remove one version, or all of them."""
        self.change(name, lambda history: self._delete(history, number))

    def remove_partial_writes(self, before: datetime) -> None:
        for name in self.names():
            self._store.remove_partial_writes(f"{_FOLDER}/{name}", _FILE, before)

    def _delete(self, history: History, number: int | None) -> None:
        name, asked = history.name, history.find(number)
        doomed = [asked] if number else [Version(name, each) for each in history.live]
        for version in doomed:
            self._own_header(version)
        is_last = number is None or history.live == [number]
        notes = history.deleted
        if not is_last and asked == history.last:
            note = {"format": FORMAT, "next_cluster_id": self.next_cluster_id(history)}
            self._store.put(asked.key(_DELETED), json.dumps(note).encode())
            notes = sorted({*notes, asked.number})
        # Only the newest note is ever read.
        for each in notes if is_last else notes[:-1]:
            self._store.delete(Version(name, each).key(_DELETED))
        # The newest goes last, so that nobody is served an older one in the meantime.
        for version in doomed:
            self._store.delete(version.key())
        self._store.remove_if_empty(f"{_FOLDER}/{name}")

    def _own_header(self, version: Version) -> Header:
        return _recognise(version, self._store.chunks(version.key()))

    def _history(self, name: str, foreign: set[int]) -> History:
        found: dict[str, list[int]] = {_LIVE: [], _DELETED: []}
        for file in self._store.names(f"{_FOLDER}/{name}", _FILE) if _NAME.fullmatch(name) else ():
            number, ending = file.split(".")
            found[ending].append(int(number))
        return History(name, sorted(set(found[_LIVE]) - foreign), sorted(found[_DELETED]), foreign)


def _recognise(version: Version, chunks: Iterable[bytes]) -> Header:
    with suppress(ValueError):
        header = json.loads(archive.json_in(chunks, _HEADER) or b"")
        has_format = isinstance(header, dict) and isinstance(header.get("format"), int)
        if has_format and (header["format"] > FORMAT or "next_cluster_id" in header):
            return dict(header)
    raise _ForeignFileError(version)


def _readable(version: Version, header: Header) -> Header:
    if header["format"] > FORMAT:
        raise UnavailableError(
            f"Model {quote(version.name)} was saved by a newer Covey. Upgrade this one."
        )
    return header
