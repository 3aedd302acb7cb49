"""Saved models: a folder for each name, and a file for each version.

A version is an archive that is written once and never changed. Deleting the newest leaves a small
note, so that neither its number nor its clusters' numbers are given out again.

The clusters' names are one more file. It goes by each cluster's key, which is random and passes
only to the cluster's match in a refit. So a name cannot reach another cluster of the same number.

The aliases are a file too, which is replaced in one step.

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
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from app.core.errors import name_some, quote
from app.errors import HasAliasError, NotFoundError, UnavailableError
from app.settings import DEFAULT_WORKSPACE, Settings
from app.storage import archive, audit, locks
from app.storage.model_header import FORMAT, Header, Json
from app.storage.store import Store

T = TypeVar("T")

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
ALIAS_PATTERN = r"^[A-Za-z][A-Za-z0-9._-]{0,99}$"
HEADER_JSON = "header"
"""The name of the JSON in a version's archive."""

_FOLDER = "models"
_NAME = re.compile(NAME_PATTERN)
_LIVE, _DELETED = "npz", "deleted"
_NAMES, _ALIASES = "cluster_names.json", "aliases.json"
_FILE = re.compile(
    rf"[1-9][0-9]{{0,17}}\.(?:{_LIVE}|{_DELETED})|{re.escape(_NAMES)}|{re.escape(_ALIASES)}"
)
_MOST_ATTEMPTS = 100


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
    has_names: bool
    aliases: Mapping[str, int]

    @property
    def last(self) -> Version:
        """The newest that there has been, which has number 0 if there has been none."""
        return Version(self.name, max(self.live + self.deleted, default=0))

    @property
    def next_version(self) -> Version:
        free = (n for n in itertools.count(self.last.number + 1) if n not in self.foreign)
        return Version(self.name, next(free))

    def find(self, number: int | str | None) -> Version:
        """Return a version by its number or an alias, and by default the newest."""
        if not self.live:
            raise NotFoundError(
                f"There is no model {quote(self.name)}. Save one with `save_as`; "
                "`GET /models` lists them."
            )
        if isinstance(number, str):
            if number not in self.aliases:
                known = (
                    f"It has {name_some(list(self.aliases))}." if self.aliases else "It has none."
                )
                raise NotFoundError(
                    f"Model {quote(self.name)} has no alias {quote(number)}. {known}"
                )
            if (number := self.aliases[number]) not in self.live:
                # It was saved and named after the folder was listed.
                raise FileNotFoundError
        if number is not None and number not in self.live:
            raise NotFoundError(
                f"Model {quote(self.name)} has no version {number}. Its newest is {self.live[-1]}."
            )
        return Version(self.name, number or self.live[-1])


class _ForeignFileError(Exception):
    def __init__(self, version: Version) -> None:
        self.number = version.number


class ModelStore:
    def __init__(self, store: Store, settings: Settings, workspace: str) -> None:
        self._store = store
        self._settings = settings
        self.workspace = workspace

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

    def change(self, name: str, writer: Callable[[History], T], *, needs_lock: bool = False) -> T:
        """Do as `read` does, while no other writer has the name."""
        place = "" if self.workspace == DEFAULT_WORKSPACE else f" in {self.workspace}"
        with locks.hold(
            f"model {name}{place}", self._settings, self._settings.max_wait_s
        ) as is_held:
            if needs_lock and not is_held:
                # Without the lock, another caller's change could be overwritten.
                raise UnavailableError("Covey cannot use its database. Try again later.")
            return self.read(name, writer)

    def tag(self, version: Version) -> str:
        """Tell apart two versions of one number, as there are after a name is used afresh."""
        return self._store.tag(version.key())

    def header(self, version: Version) -> Header:
        return _readable(version, self._own_header(version))

    def load(
        self, version: Version, copy: str | None = None
    ) -> tuple[Header, dict[str, NDArray[Any]]]:
        """Read a version, or the `copy` of it under that key."""
        content = self._store.read(copy or version.key())
        header = _readable(version, _recognise(version, [content]))
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return header, {name: arrays[name] for name in arrays if name != HEADER_JSON}

    def cluster_names(self, history: History, header: Header) -> dict[int, str]:
        """Return the names of one version's clusters, by their numbers."""
        names = self._names(history)
        keys = header.keys if names else {}
        return {number: names[key] for number, key in sorted(keys.items()) if key in names}

    def rename(self, history: History, changes: Mapping[str, str | None]) -> None:
        """Give clusters names by their keys, or take them away. Call it within `change`."""
        names = {key: name for key, name in (self._names(history) | {**changes}).items() if name}
        content = json.dumps({"format": FORMAT, "names": names}).encode()
        self._store.require_room(len(content))
        self._store.put(f"{_FOLDER}/{history.name}/{_NAMES}", content)
        audit.record("name", model=history.name)

    def set_alias(self, name: str, alias: str, version: int | str | None) -> None:
        """Point an alias at a version, or with None remove it."""

        def write(history: History) -> None:
            aliases = dict(history.aliases)
            found = history.find(alias if version is None else version)
            if version is None:
                del aliases[alias]
            else:
                self._own_header(found)
                aliases[alias] = found.number
            content = json.dumps({"format": FORMAT, "aliases": aliases}, sort_keys=True).encode()
            self._store.put(f"{_FOLDER}/{name}/{_ALIASES}", content)
            audit.record("alias", model=name, alias=alias, version=aliases.get(alias))

        self.change(name, write, needs_lock=True)

    def next_cluster_id(self, history: History) -> int:
        """Return the first cluster number never used. It only rises from version to version."""
        last = history.last
        if last.number in history.live:
            return self.header(last).next_cluster_id
        if last.number in history.deleted:
            return int(json.loads(self._store.read(last.key(_DELETED)))["next_cluster_id"])
        return 0

    def create(
        self,
        version: Version,
        header: Header,
        arrays: Mapping[str, Any],
        action: Literal["save", "edit", "import"],
    ) -> bool:
        """Store a version, unless another writer has taken its number."""
        content = archive.pack(HEADER_JSON, json.dumps(header.stored()).encode(), arrays)
        self._store.require_room(len(content))
        if is_stored := self._store.create(version.key(), content):
            audit.record(action, model=version.name, version=version.number)
        return is_stored

    def delete(self, name: str, number: int | str | None) -> None:
        """Remove one version, or all of them."""
        self.change(name, lambda history: self._delete(history, number))

    def remove_partial_writes(self, before: datetime) -> None:
        for name in self.names():
            self._store.remove_partial_writes(f"{_FOLDER}/{name}", _FILE, before)

    def _delete(self, history: History, wanted: int | str | None) -> None:
        name, asked = history.name, history.find(wanted)
        number = asked.number if wanted else None
        if aliases := [alias for alias, each in history.aliases.items() if each == number]:
            raise HasAliasError(
                f"Version {number} of model {quote(name)} has the alias {name_some(aliases)}. "
                "Move or delete that first, or delete the whole model."
            )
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
        if is_last:
            self._store.delete(f"{_FOLDER}/{name}/{_ALIASES}")
        if is_last and history.has_names:
            self._store.delete(f"{_FOLDER}/{name}/{_NAMES}")
        # The newest goes last, so that nobody is served an older one in the meantime.
        for version in doomed:
            self._store.delete(version.key())
        audit.record("delete", model=name, version=number)
        self._store.remove_if_empty(f"{_FOLDER}/{name}")

    def _own_header(self, version: Version) -> Json:
        return _recognise(version, self._store.chunks(version.key()))

    def _names(self, history: History) -> dict[str, str]:
        if not history.has_names:
            return {}
        return dict(json.loads(self._store.read(f"{_FOLDER}/{history.name}/{_NAMES}"))["names"])

    def _history(self, name: str, foreign: set[int]) -> History:
        files = self._store.names(f"{_FOLDER}/{name}", _FILE) if _NAME.fullmatch(name) else []
        found: dict[str, list[int]] = {_LIVE: [], _DELETED: []}
        for file in set(files) - {_NAMES, _ALIASES}:
            number, ending = file.split(".")
            found[ending].append(int(number))
        live = sorted(set(found[_LIVE]) - foreign)
        aliases = {}
        if _ALIASES in files:
            aliases = json.loads(self._store.read(f"{_FOLDER}/{name}/{_ALIASES}"))["aliases"]
        return History(name, live, sorted(found[_DELETED]), foreign, _NAMES in files, aliases)


def _recognise(version: Version, chunks: Iterable[bytes]) -> Json:
    with suppress(ValueError):
        header = json.loads(archive.json_in(chunks, HEADER_JSON) or b"")
        has_format = isinstance(header, dict) and isinstance(header.get("format"), int)
        if has_format and (header["format"] > FORMAT or "next_cluster_id" in header):
            return dict(header)
    raise _ForeignFileError(version)


def _readable(version: Version, header: Json) -> Header:
    if header["format"] > FORMAT:
        raise UnavailableError(
            f"Model {quote(version.name)} was saved by a newer Covey. Upgrade this one."
        )
    return Header.from_stored(header)
