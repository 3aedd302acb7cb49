"""`save_as`: storing a fit as the next version of a model."""

import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
import numpy as np

from app.core.cluster.base import Clustering
from app.core.cluster.matching import NO_MATCH
from app.core.cluster.members import Members
from app.core.cluster.predictor import NOISE
from app.core.drift.histograms import Baseline
from app.core.errors import Notice, name_some
from app.core.preprocessing.features import Features
from app.core.reduction.base import Embedding
from app.core.types import Ints, State
from app.errors import BusyError
from app.formats.table import Name, Table
from app.service.context import Context
from app.service.models import catalog, succession
from app.service.models.loading import SavedModel, layout_and_arrays, sources_of, to_stored
from app.service.models.reading import Reading
from app.service.schemas.saving import ModelReference
from app.storage import job_files
from app.storage.model_header import Header, Json
from app.storage.models import History, ModelStore

MOST_PROFILES = 1_000


class Saved(NamedTuple):
    model: ModelReference
    cluster_ids: Ints
    cluster_names: dict[str, str]
    notices: list[Notice]


def save(
    name: str,
    fit: Clustering | Embedding,
    table: Table,
    features: Features,
    facts: Json,
    context: Context,
    *,
    more: State | None = None,
    given: Mapping[int, Name] | None = None,
) -> Saved:
    """`facts` are the header's fields that come from the result, in the order of the labels.

    A cluster may be `given` a number to go by, or a name.
    """
    context.enter_stage("saving")
    names = {at: label for at, label in (given or {}).items() if isinstance(label, str)}
    numbers = {at: label for at, label in (given or {}).items() if isinstance(label, int)}
    models, job, preprocessor = context.models, context.job, features.preprocessor
    predicting = fit.predictor() if isinstance(fit, Clustering) else fit.transformer()
    layout, arrays = to_stored(preprocessor, predicting, Baseline.of(table, preprocessor.encoder))
    more_layout, more_arrays = layout_and_arrays(more or {})
    layout, arrays = layout | more_layout, arrays | more_arrays
    hashes = succession.hashed_ids(table, features) if isinstance(fit, Clustering) else None
    if isinstance(fit, Clustering) and hashes is not None:
        arrays |= Members.of(hashes, fit.labels).state()
    log = table.log
    grouping = log.grouping.only_for(preprocessor.columns, log.derived) if log else None
    header = Header(
        grouping=grouping.state() if grouping else None,
        is_weighted=features.weights is not None,
        columns=preprocessor.columns,
        reading=Reading.of(log.table if log else table, sources_of(preprocessor, grouping)),
        saved_by=job.submission if job else None,
        layout=layout,
        **facts,
    )

    def add_version(history: History) -> Saved | None:
        # A job may run twice, and must not add a version each time.
        may_have_saved = job is not None and job_files.may_have_saved(context.store, job)
        if may_have_saved and (number := catalog.saved_by(models, history, header.saved_by)):
            return _saved_as(models, history, number, models.header(history.find(number)))

        next_id, ids = models.next_cluster_id(history), np.full(len(header.sizes or ()), NO_MATCH)
        numbered = header
        if isinstance(fit, Clustering):
            previous, members = _live(models, history)
            if previous and len(previous.cluster_ids) and fit.labels.max() != NOISE:
                inherited = succession.inherited_ids(
                    previous, members, table, features, hashes, fit.labels
                )
                ids[: len(inherited)] = inherited
            keys, had = (
                previous.header.keys if previous else {},
                previous.cluster_names if previous else {},
            )
            # A cluster that is told to be another must not rename its match in older versions.
            own_keys = [
                keys[n]
                if n in keys
                and numbers.get(at, n) == n
                and names.get(at) in (None, had.get(str(n)))
                else uuid.uuid4().hex
                for at, n in enumerate(ids.tolist())
            ]
            ids[np.isin(ids, list(numbers.values()))] = NO_MATCH
            ids[list(numbers)] = list(numbers.values())
            unmatched = np.flatnonzero(ids == NO_MATCH)
            ids[unmatched] = max(next_id, ids.max(initial=NOISE) + 1) + np.arange(len(unmatched))
            numbered = with_numbers(header, ids.tolist(), own_keys)
        numbered = msgspec.structs.replace(
            numbered,
            next_cluster_id=max(next_id, int(ids.max(initial=-1)) + 1),
            created_at=datetime.now(UTC).isoformat(),
        )
        if job is not None:
            job_files.claim(context.store, job)
        if names:
            models.rename(history, {numbered.cluster_keys[at]: each for at, each in names.items()})
            history = replace(history, has_names=True)
        version = history.next_version
        # Whatever may have to be read again is read before the version is stored.
        saved = _saved_as(models, history, version.number, numbered)
        is_stored = models.create(version, numbered, arrays | {"cluster_ids": ids}, "save")
        return saved if is_stored else None

    while True:
        # A job has no caller to try again for it.
        with suppress(*([BusyError] if job else [])):
            if saved := models.change(name, add_version, needs_lock=bool(names)):
                return saved


def _saved_as(models: ModelStore, history: History, number: int, header: Header) -> Saved:
    names, lost = catalog.names_of(models, history, header), []
    for before in [each for each in history.live if each < number][-1:]:
        had = catalog.names_of(models, history, models.header(history.find(before)))
        lost = [
            given
            for cluster, given in had.items()
            if cluster not in names and given not in names.values()
        ]
    cause = (
        f"No cluster of this fit is the one named {name_some(lost)}: it was merged or split, or "
        "its rows or columns have changed. Look at the profiles, and name the new clusters."
    )
    return Saved(
        ModelReference(name=history.name, version=number),
        np.array(header.cluster_ids or [], np.int64),
        names,
        [Notice("names_not_kept", cause)] if lost else [],
    )


def with_numbers(header: Header, ids: list[int], keys: list[str]) -> Header:
    profiles = header.profiles and [
        each | {"cluster": number} for each, number in zip(header.profiles, ids, strict=True)
    ]
    return msgspec.structs.replace(header, cluster_ids=ids, cluster_keys=keys, profiles=profiles)


def _live(models: ModelStore, history: History) -> tuple[SavedModel | None, Members | None]:
    if not history.live:
        return None, None
    header, arrays = models.load(version := history.find(None))
    names = catalog.names_of(models, history, header)
    model = replace(SavedModel.of(version, header, arrays), cluster_names=names)
    return model, Members.from_state(arrays)
