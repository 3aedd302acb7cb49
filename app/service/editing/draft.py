"""A model's next version, before it is stored."""

import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec
import numpy as np

from app.core.cluster.matching import NO_MATCH
from app.core.cluster.members import Members
from app.core.cluster.predictor import Edit, Predictor
from app.core.rules.conditions import RuleTree
from app.core.types import Floats, Ints, State
from app.errors import InvalidRequestError
from app.service.models import catalog
from app.service.models.loading import SavedModel, layout_and_arrays
from app.service.models.saving import with_numbers
from app.storage.model_header import Json
from app.storage.models import History, ModelStore


@dataclass(frozen=True)
class Draft:
    """Its lists have an entry for each of the new clusters. An old model may lack some."""

    edit: Edit
    ids: Ints
    """A new cluster has `NO_MATCH`, and gets its number when it is stored."""
    is_changed: list[bool]
    heirs: dict[int, list[int]]
    """For a changed cluster, the numbers of those whose name it may take."""
    sizes: Ints | None
    centroids: Floats | None
    profiles: list[Json] | None
    rules: RuleTree | None
    means: State
    members: Members | None

    def store(
        self,
        model: SavedModel,
        arrays: State,
        saved_by: str | None,
        models: ModelStore,
        history: History,
    ) -> int | None:
        """Return the version's number, or None if another writer took it."""
        assert isinstance(model.fit, Predictor)
        old, ids, next_id = model.header, self.ids.copy(), models.next_cluster_id(history)
        ids[self.ids == NO_MATCH] = next_id + np.arange(np.count_nonzero(self.ids == NO_MATCH))
        # With a key of its own, naming a changed cluster leaves the older versions' names alone.
        keys = [
            uuid.uuid4().hex if is_changed else old.keys[number]
            for number, is_changed in zip(ids.tolist(), self.is_changed, strict=True)
        ]
        had = models.cluster_names(history, old)
        names = {
            keys[at]: had[n] for at, olds in self.heirs.items() for n in olds[::-1] if n in had
        }
        kept = {
            k: v
            for k, v in (old.layout | arrays).items()
            if not k.startswith(("member_", "profile_"))
        }
        state = kept | model.fit.edited(self.edit).state() | self.means | {"cluster_ids": ids}
        layout, arrays = layout_and_arrays(state | (self.members.state() if self.members else {}))
        header = msgspec.structs.replace(
            old,
            layout=layout,
            sizes=_listed(self.sizes),
            centroids=_listed(self.centroids),
            profiles=self.profiles,
            rules=self.rules,
            is_edited=True,
            saved_by=saved_by,
            next_cluster_id=max(next_id, int(ids.max()) + 1),
            created_at=datetime.now(UTC).isoformat(),
        )
        if names:
            models.rename(history, names)
        version = history.next_version
        is_stored = models.create(version, with_numbers(header, ids.tolist(), keys), arrays, "edit")
        return version.number if is_stored else None


def position_of(model: SavedModel, number: int, *at: str | int) -> int:
    if number not in model.header.keys:
        message = catalog.no_such_cluster(model.version, model.header, number)
        raise InvalidRequestError(message, at=at)
    return list(model.header.keys).index(number)


def _listed(array: Ints | Floats | None) -> Any:
    return None if array is None else array.tolist()
