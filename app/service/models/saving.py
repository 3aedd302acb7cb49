"""`save_as`: storing a fit as the next version of a model."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import msgspec
import numpy as np

from app.core.arrays import Ints
from app.core.points import Points
from app.errors import BusyError, InvalidRequestError
from app.formats.table import Table
from app.service.context import Context
from app.service.models.cache import load
from app.service.models.model import Model, to_stored
from app.storage import job_files
from app.storage.models import Header, History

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


def save(
    name: str, build: Build, table: Table, fields: dict[str, Any], context: Context
) -> tuple[int, Ints]:
    """Store the model with facts from its result. Return its version and its cluster numbers."""
    models, job = context.models, context.job
    saved_by = job.submission if job else None

    def add_version(history: History) -> tuple[int, Ints] | None:
        # A job may run twice, and must not add a version each time.
        may_have_saved = job is not None and job_files.may_have_saved(context.store, job)
        for number in reversed(history.live if may_have_saved else []):
            header = models.header(history.find(number))
            if header["saved_by"] == saved_by:
                return number, np.array(header["cluster_ids"] or [], np.int64)

        next_id = models.next_cluster_id(history)
        model = build(load(models, history.find(None))[1] if history.live else None, next_id)
        layout, arrays = to_stored(model)
        header = _header(model, fields, next_id) | {
            "units": table.units,
            "saved_by": saved_by,
            "layout": layout,
        }
        if job is not None:
            job_files.claim(context.store, job)
        version = history.next_version
        is_stored = models.create(version, header, arrays)
        return (version.number, model.cluster_ids) if is_stored else None

    while True:
        try:
            if saved := models.change(name, add_version):
                return saved
        except BusyError:
            # A job has no caller to try again for it.
            if job is None:
                raise


def _header(model: Model, fields: dict[str, Any], next_id: int) -> Header:
    return {
        **msgspec.to_builtins({fact: fields[fact] for fact in _FACTS}, enc_hook=np.generic.item),
        "created_at": datetime.now(UTC).isoformat(),
        "columns": [source.name for source in model.recipe.encoding.sources],
        "cluster_ids": model.cluster_ids.tolist() if fields["kind"] == "cluster" else None,
        "next_cluster_id": max(next_id, int(model.cluster_ids.max(initial=-1)) + 1),
    }
