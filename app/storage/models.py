"""Saved models: a folder for each name, and a file for each version.

A version is an archive that is written once and never changed. Deleting the newest leaves a small
note, so that neither its number nor its clusters' numbers are given out again.

A reader takes no lock: it lists the folder, reads one file in one request, and begins again if
that file has just gone. A writer holds the name's lock from its listing to its last step, which
keeps the numbers in order. No version depends on that lock: a save never overwrites a file, and a
delete removes only the versions that it was asked to and has seen.
"""

import io
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from app.errors import NotFoundError, UnavailableError, quote
from app.settings import Settings
from app.storage import archive, locks
from app.storage.store import Store

T = TypeVar("T")

FORMAT = 1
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

    @property
    def next_version(self) -> Version:
        return Version(self.name, max(self.live + self.deleted, default=0) + 1)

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


class ModelStore:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings

    def names(self) -> list[str]:
        """Return the folders, in order. One may hold no version."""
        return sorted(self._store.folders(_FOLDER, _NAME))

    def read(self, name: str, reader: Callable[[History], T]) -> T:
        """Return what `reader` makes of a history in which none of the files that it reads went."""
        for _ in range(_MOST_ATTEMPTS):
            with suppress(FileNotFoundError):
                return reader(self._history(name))
        raise UnavailableError(f"Model {quote(name)} keeps changing as it is read. Try again.")

    def change(self, name: str, writer: Callable[[History], T]) -> T:
        """Do as `read` does, while no other writer has the name."""
        with locks.hold(f"model {name}", self._settings, self._settings.max_wait_s):
            return self.read(name, writer)

    def tag(self, version: Version) -> str:
        """Tell apart two versions of one number, as there are after a name is used afresh."""
        return self._store.tag(version.key())

    def header(self, version: Version) -> Header:
        return _decode(version, archive.json_in(self._store.chunks(version.key()), _HEADER))

    def load(self, version: Version) -> tuple[Header, dict[str, NDArray[Any]]]:
        content = self._store.read(version.key())
        header = _decode(version, archive.json_in([content], _HEADER))
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return header, dict(arrays)

    def next_cluster_id(self, history: History) -> int:
        """Return the first cluster number never used. It only rises from version to version."""
        last = Version(history.name, history.next_version.number - 1)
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
        listed = [asked] if number else [Version(name, each) for each in history.live]
        doomed = [each for each in listed if archive.is_one(self._store, each.key(), _HEADER)]
        if not doomed:
            raise _not_a_model(asked)
        is_last = number is None or history.live == [number]
        notes = history.deleted
        if not is_last and asked.number == history.next_version.number - 1:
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

    def _history(self, name: str) -> History:
        found: dict[str, list[int]] = {_LIVE: [], _DELETED: []}
        for file in self._store.names(f"{_FOLDER}/{name}", _FILE) if _NAME.fullmatch(name) else ():
            number, ending = file.split(".")
            found[ending].append(int(number))
        return History(name, sorted(found[_LIVE]), sorted(found[_DELETED]))


def _decode(version: Version, text: bytes | None) -> Header:
    if text is None:
        raise _not_a_model(version)
    header: Header = json.loads(text)
    if header["format"] > FORMAT:
        raise UnavailableError(
            f"Model {quote(version.name)} was saved by a newer Covey. Upgrade this one."
        )
    return header


def _not_a_model(version: Version) -> NotFoundError:
    return NotFoundError(
        f"The stored file {version.key()} is not a model that Covey wrote, so it is left alone. "
        "Use another name, or have the file moved."
    )
