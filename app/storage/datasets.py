"""Uploaded datasets in the store.

A dataset is its table (see `table_file`), the file as it was sent, and a JSON description. It
exists while the description does, which is therefore written last and removed first. One that
expires also has an empty file whose name says when, so that finding those takes a single listing.
"""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import msgspec

from app.core.errors import Message, quote
from app.errors import NotFoundError, UnknownCursorError
from app.storage import archive, audit
from app.storage.store import Store

VERSION = 1
BUILT_INS = ("iris", "digits")
"""The datasets that need no upload."""
TABLE_JSON = "table"
"""The name of the JSON in a table's archive."""

_TABLES = "datasets/tables"
_ORIGINALS = "datasets/originals"
_DESCRIPTIONS = "datasets/descriptions"
_EXPIRIES = "datasets/expiries"
_ID = re.compile("[0-9a-f]{32}")
_EXPIRY = re.compile(rf"[0-9]+\.[0-9]{{6}}-{_ID.pattern}")


@dataclass(frozen=True)
class DatasetFiles:
    """Storage keys."""

    table: str
    original: str
    """The uploaded file, unzipped, or a source's list of files. A dataset of format 1 has none."""


class _Stored(msgspec.Struct):
    version: int
    expires: float | None
    description: msgspec.Raw
    """Left undecoded, since most readers ask only whether the dataset exists."""


def new_id() -> str:
    """Return an id that sorts after those made earlier, and cannot be guessed."""
    return f"{time.time_ns() // 1_000:013x}{secrets.randbits(76):019x}"


def files(dataset_id: str) -> DatasetFiles:
    return DatasetFiles(f"{_TABLES}/{dataset_id}", f"{_ORIGINALS}/{dataset_id}")


def publish(store: Store, dataset_id: str, description: bytes, expires_at: datetime | None) -> None:
    expires = expires_at.timestamp() if expires_at else None
    stored = _Stored(VERSION, expires, msgspec.Raw(description))
    store.put(f"{_DESCRIPTIONS}/{dataset_id}", msgspec.json.encode(stored))
    if expires is not None:
        store.put(_expiry_key(dataset_id, expires), b"")


def require(store: Store, dataset_id: str) -> DatasetFiles:
    """Return a dataset's files. Raises `NotFoundError` unless the dataset exists."""
    _find(store, dataset_id)
    return files(dataset_id)


def describe(store: Store, dataset_id: str) -> bytes:
    """Return the JSON that answered the upload. That of a wide table is too long to decode here."""
    description = _find(store, dataset_id).description
    fields = msgspec.json.decode(description, type=dict[str, msgspec.Raw])
    return bytes(description) if "uri" in fields else _upgraded(fields)


def _upgraded(fields: dict[str, msgspec.Raw]) -> bytes:
    """Before 0.3.0 an upload's description had no `uri`, and called JSON `csv`."""
    detected = msgspec.json.decode(fields["detected"])
    if detected.pop("is_json", False):
        detected["format"] = "json"
    return msgspec.json.encode({**fields, "detected": detected, "uri": None})


def newest_first(store: Store, after: str | None) -> Iterator[bytes]:
    """Yield the descriptions of the datasets, or of those older than the one with this id."""
    if after is not None and not _ID.fullmatch(after):
        raise UnknownCursorError
    for dataset_id in sorted(store.names(_DESCRIPTIONS, _ID), reverse=True):
        if after is None or dataset_id < after:
            with suppress(NotFoundError, msgspec.DecodeError):
                yield bytes(_find(store, dataset_id).description)


def delete(store: Store, dataset_id: str) -> None:
    expires = _find(store, dataset_id).expires
    _remove(store, dataset_id)
    audit.record("delete", dataset=dataset_id)
    if expires is not None:
        store.delete(_expiry_key(dataset_id, expires))


def remove_expired(store: Store) -> None:
    for name in store.names(_EXPIRIES, _EXPIRY):
        expires, dataset_id = name.split("-")
        if float(expires) <= time.time():
            _remove(store, dataset_id)
            store.delete(f"{_EXPIRIES}/{name}")


def remove_orphans(store: Store, before: datetime) -> None:
    """Remove what an interrupted upload or deletion left behind, which always includes a table."""
    for folder in (_TABLES, _ORIGINALS, _DESCRIPTIONS):
        store.remove_partial_writes(folder, _ID, before)
    store.remove_partial_writes(_EXPIRIES, _EXPIRY, before)
    for dataset_id, written in store.written(_TABLES, _ID).items():
        if written < before:
            try:
                _find(store, dataset_id)
            except NotFoundError:
                if _is_a_table(store, files(dataset_id).table):
                    _remove(store, dataset_id)


def _is_a_table(store: Store, key: str) -> bool:
    """Tell one of Covey's from another program's file that has such a name."""
    with suppress(FileNotFoundError):
        return (archive.json_in(store.chunks(key), TABLE_JSON) or b"").startswith(b'{"version":')
    return False


def _find(store: Store, dataset_id: str) -> _Stored:
    if _ID.fullmatch(dataset_id):
        with suppress(FileNotFoundError):
            stored = msgspec.json.decode(store.read(f"{_DESCRIPTIONS}/{dataset_id}"), type=_Stored)
            if stored.expires is None or time.time() < stored.expires:
                return stored
    cause = f"There is no dataset {quote(dataset_id)}. It may have expired."
    advice = "`GET /datasets` lists those that exist. The built-in ones are iris and digits."
    raise NotFoundError(Message(cause, advice), at=["dataset"])


def _remove(store: Store, dataset_id: str) -> None:
    store.delete(f"{_DESCRIPTIONS}/{dataset_id}")
    store.delete(files(dataset_id).original)
    store.delete(files(dataset_id).table)


def _expiry_key(dataset_id: str, expires: float) -> str:
    return f"{_EXPIRIES}/{expires:.6f}-{dataset_id}"
