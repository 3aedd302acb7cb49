"""Each team's part of the storage. That of `default` is its top, where earlier releases wrote."""

import re
from dataclasses import dataclass

from app.settings import DEFAULT_WORKSPACE, WORKSPACE_PATTERN, Settings
from app.storage.models import ModelStore
from app.storage.store import Store

FOLDER = "workspaces"
_NAME = re.compile(WORKSPACE_PATTERN)


@dataclass(frozen=True)
class Workspace:
    name: str
    store: Store
    models: ModelStore


class Workspaces:
    def __init__(self, settings: Settings, *, in_child: bool = False) -> None:
        self._settings, self._in_child = settings, in_child
        self._opened: dict[str, Workspace] = {}

    def __getitem__(self, name: str) -> Workspace:
        if name not in self._opened:
            folder = "" if name == DEFAULT_WORKSPACE else f"{FOLDER}/{name}"
            store = Store.of(self._settings, folder, in_child=self._in_child)
            self._opened[name] = Workspace(name, store, ModelStore(store, self._settings, name))
        return self._opened[name]

    def stored(self) -> list[Workspace]:
        """Return all that may hold something, whether or not a key still names them."""
        names = self[DEFAULT_WORKSPACE].store.folders(FOLDER, _NAME)
        return [self[name] for name in {DEFAULT_WORKSPACE, *names}]
