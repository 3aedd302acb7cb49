"""Saved models: a folder for each name, and a file for each version.

A version is an npz archive with its header, as JSON, in the array `header`. A deleted version
leaves a small note, so that neither its number nor its clusters' numbers are given out again.
"""

import io
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.errors import NotFoundError, UnavailableError, quote
from app.storage.store import Store

FORMAT = 1
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"

_FOLDER = "models"
_LIVE, _DELETED = "npz", "deleted"

Header = dict[str, Any]


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    stamp: str = ""
    """Differs between two files that had the same name and number."""

    def key(self, ending: str = _LIVE) -> str:
        return f"{_FOLDER}/{self.name}/{self.number}.{ending}"


@dataclass(frozen=True)
class History:
    """The versions under one name, oldest first."""

    live: list[Version]
    deleted: list[Version]

    @property
    def next_number(self) -> int:
        return max((version.number for version in self.live + self.deleted), default=0) + 1


class ModelShelf:
    def __init__(self, store: Store) -> None:
        self._store = store

    def names(self) -> list[str]:
        keys = (file.key for file in self._store.list(_FOLDER) if file.key.endswith(_LIVE))
        return sorted({key.split("/")[1] for key in keys})

    def history(self, name: str) -> History:
        found: dict[str, list[Version]] = {_LIVE: [], _DELETED: []}
        if re.fullmatch(NAME_PATTERN, name):
            for key, _, tag in self._store.list(f"{_FOLDER}/{name}"):
                number, ending = key.rpartition("/")[2].split(".")
                found[ending].append(Version(name, int(number), tag))
        return History(*(sorted(found[end], key=lambda v: v.number) for end in (_LIVE, _DELETED)))

    def find(self, name: str, number: int | None) -> Version:
        """Return a version, by default the newest."""
        live = self.history(name).live
        if not live:
            raise no_such_model(name)
        for version in reversed(live):
            if number in (None, version.number):
                return version
        raise NotFoundError(
            f"Model {quote(name)} has no version {number}. Its newest is {live[-1].number}."
        )

    def header(self, version: Version) -> Header:
        with self._open(version) as archive:
            header: Header = json.loads(archive["header"].tobytes())
        if header["format"] > FORMAT:
            raise UnavailableError(
                f"Model {quote(version.name)} was saved by a newer Covey. Upgrade this one."
            )
        return header

    def arrays(self, version: Version) -> dict[str, NDArray[Any]]:
        with self._open(version) as archive:
            return dict(archive)

    def next_cluster_id(self, history: History) -> int:
        notes = [json.loads(self._store.read(v.key(_DELETED))) for v in history.deleted[-1:]]
        headers = [self.header(version) for version in history.live[-1:]]
        return max((int(each["next_cluster_id"]) for each in notes + headers), default=0)

    def create(self, version: Version, header: Header, arrays: Mapping[str, Any]) -> bool:
        """Store a version, unless another writer has just taken its number."""
        text = json.dumps({"format": FORMAT, **header}).encode()
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, header=np.frombuffer(text, np.uint8), **arrays)
        self._store.require_room(archive.tell())
        return self._store.create(version.key(), archive.getvalue())

    def delete_version(self, version: Version) -> None:
        note = {"format": FORMAT, "next_cluster_id": self.header(version)["next_cluster_id"]}
        self._store.put(version.key(_DELETED), json.dumps(note).encode())
        self._store.delete(version.key())
        if not self.history(version.name).live:
            self.delete_all(version.name)

    def delete_all(self, name: str) -> None:
        history = self.history(name)
        # The newest goes last, so that nobody is served an older one in the meantime.
        for key in [*(v.key(_DELETED) for v in history.deleted), *(v.key() for v in history.live)]:
            self._store.delete(key)

    def _open(self, version: Version) -> Any:
        try:
            return np.load(self._store.reader(version.key()), allow_pickle=False)
        except FileNotFoundError:
            raise no_such_model(version.name) from None


def no_such_model(name: str) -> NotFoundError:
    return NotFoundError(
        f"There is no model {quote(name)}. Save one with `save_as`; GET /models lists them."
    )
