"""Uploaded datasets in the store.

A dataset is its table (see `table_file`) and a JSON description. It exists while the description
does, which is therefore written after the table and removed before it. One that expires also has
an empty file whose name says when, so that finding the expired ones takes a single listing.
"""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from app.errors import NotFoundError, UnknownCursorError, quote
from app.storage.store import Store

VERSION = 1

Description = dict[str, Any]

_TABLES = "datasets/tables"
_DESCRIPTIONS = "datasets/descriptions"
_EXPIRIES = "datasets/expiries"
_ID = re.compile("[0-9a-f]{32}")


class _Stored(msgspec.Struct):
    version: int
    expires: float | None
    description: msgspec.Raw
    """Left undecoded, since most readers ask only whether the dataset exists."""


def new_id() -> str:
    """Return an id that sorts after those made earlier, and cannot be guessed."""
    return f"{time.time_ns() // 1_000:013x}{secrets.randbits(76):019x}"


def new_table_key(dataset_id: str) -> str:
    """Return where to write the table of a dataset that is yet to be published."""
    return f"{_TABLES}/{dataset_id}"


def publish(store: Store, dataset_id: str, description: bytes, expires_at: datetime | None) -> None:
    expires = expires_at.timestamp() if expires_at else None
    stored = _Stored(VERSION, expires, msgspec.Raw(description))
    store.put(f"{_DESCRIPTIONS}/{dataset_id}", msgspec.json.encode(stored))
    if expires is not None:
        store.put(_expiry_key(dataset_id, expires), b"")


def table_key(store: Store, dataset_id: str) -> str:
    """Return the key of a dataset's table. Raises `NotFoundError` unless the dataset exists."""
    _find(store, dataset_id)
    return new_table_key(dataset_id)


def describe(store: Store, dataset_id: str) -> Description:
    description: Description = msgspec.json.decode(_find(store, dataset_id).description)
    return description


def newest_first(store: Store, after: str | None) -> Iterator[Description]:
    """Yield the datasets, or those older than the one with the id `after`."""
    if after is not None and not _ID.fullmatch(after):
        raise UnknownCursorError
    for dataset_id in sorted((_name(file.key) for file in store.list(_DESCRIPTIONS)), reverse=True):
        if after is None or dataset_id < after:
            with suppress(NotFoundError):
                yield describe(store, dataset_id)


def delete(store: Store, dataset_id: str) -> None:
    expires = _find(store, dataset_id).expires
    _remove(store, dataset_id)
    if expires is not None:
        store.delete(_expiry_key(dataset_id, expires))


def remove_expired(store: Store) -> None:
    for key, _, _ in list(store.list(_EXPIRIES)):
        expires, dataset_id = _name(key).split("-")
        if float(expires) <= time.time():
            _remove(store, dataset_id)
            store.delete(key)


def remove_orphans(store: Store, before: datetime) -> None:
    """Remove the tables that an interrupted upload or deletion left behind."""
    for key, written, _ in list(store.list(_TABLES)):
        if written < before:
            try:
                _find(store, _name(key))
            except NotFoundError:
                _remove(store, _name(key))


def _find(store: Store, dataset_id: str) -> _Stored:
    if _ID.fullmatch(dataset_id):
        with suppress(FileNotFoundError):
            stored = msgspec.json.decode(store.read(f"{_DESCRIPTIONS}/{dataset_id}"), type=_Stored)
            if stored.expires is None or time.time() < stored.expires:
                return stored
    raise NotFoundError(
        f"There is no dataset {quote(dataset_id)}. It may have expired; GET /datasets lists those "
        "that exist. The built-in ones are iris and digits.",
        at=["dataset"],
    )


def _remove(store: Store, dataset_id: str) -> None:
    store.delete(f"{_DESCRIPTIONS}/{dataset_id}")
    store.delete(new_table_key(dataset_id))


def _expiry_key(dataset_id: str, expires: float) -> str:
    return f"{_EXPIRIES}/{expires:.6f}-{dataset_id}"


def _name(key: str) -> str:
    return key.rpartition("/")[2]
