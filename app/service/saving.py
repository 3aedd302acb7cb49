"""`save_as`: storing a fit as the next version of a model."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import msgspec
import numpy as np

from app.algorithms.arrays import Ints
from app.algorithms.points import Points
from app.errors import InvalidRequestError
from app.models.model import Model, to_stored
from app.service.context import Context
from app.service.model_cache import load
from app.storage.models import ModelShelf, Version

_FACTS = ("kind", "method", "n_samples", "features", "parameters")

Build = Callable[[Model | None, int], Model]
"""Makes the model, given the version before and the first cluster number never used."""


def check(points: Points) -> None:
    if points.is_matrix:
        raise InvalidRequestError(
            "A precomputed matrix has no columns to match new rows by. Send the rows, or remove "
            "`save_as`.",
            at=["save_as"],
        )


def save(name: str, build: Build, fields: dict[str, Any], context: Context) -> tuple[int, Ints]:
    """Store the model with facts from its result. Return its version and its cluster numbers."""
    shelf = ModelShelf(context.store)
    saved_by = context.job.submission if context.job else None
    while True:
        history = shelf.history(name)
        # A job may run twice, and must not add a version each time.
        for version in reversed(history.live if saved_by else []):
            if (header := shelf.header(version))["saved_by"] == saved_by:
                return version.number, np.array(header["cluster_ids"] or [], np.int64)

        next_id = shelf.next_cluster_id(history)
        model = build(load(context.store, history.live[-1])[1] if history.live else None, next_id)
        layout, arrays = to_stored(model)
        header = {
            **msgspec.to_builtins(
                {fact: fields[fact] for fact in _FACTS}, enc_hook=np.generic.item
            ),
            "created_at": datetime.now(UTC).isoformat(),
            "columns": [source.name for source in model.recipe.encoding.sources],
            "cluster_ids": model.cluster_ids.tolist() if fields["kind"] == "cluster" else None,
            "next_cluster_id": max(next_id, int(model.cluster_ids.max(initial=-1)) + 1),
            "saved_by": saved_by,
            "layout": layout,
        }
        if shelf.create(Version(name, history.next_number), header, arrays):
            return history.next_number, model.cluster_ids
