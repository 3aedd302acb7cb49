"""`save_as`: storing a fit as the next version of a model."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
import numpy as np

from app.core.cluster.base import Clustering
from app.core.cluster.matching import match_clusters
from app.core.cluster.predictor import Predictor
from app.core.drift.histograms import Baseline
from app.core.errors import DataError, name_some
from app.core.reduction.base import Embedding
from app.core.types import Floats, Ints
from app.errors import BusyError
from app.formats.table import Table
from app.service.context import Context
from app.service.data import Data
from app.service.models import catalog, loading
from app.service.models.loading import SavedModel, to_stored
from app.service.plan import Common
from app.service.schemas.base import ResultWarning
from app.service.schemas.evaluate import Profile
from app.service.schemas.models import ModelReference
from app.storage import job_files
from app.storage.models import Header, History, cluster_keys

MOST_PROFILES = 1_000
_MOST_REPORTED = 1_000


@dataclass(frozen=True)
class Clusters:
    """What a model tells of its clusters, in the order of the fit's labels."""

    sizes: Ints
    centroids: Floats | None
    profiles: Sequence[Profile] | None


class Saved(NamedTuple):
    model: ModelReference
    cluster_ids: Ints
    cluster_names: dict[str, str]
    warnings: list[ResultWarning]


def check(data: Data) -> None:
    data.require_columns("match new rows by", ", or remove `save_as`", "save_as")


def save(
    name: str,
    fit: Clustering | Embedding,
    data: Data,
    common: Common,
    context: Context,
    clusters: Clusters | None = None,
) -> Saved:
    """Store the model with facts from its result."""
    models, job, preprocessor = context.models, context.job, data.features.preprocessor
    predicting = fit.predictor() if isinstance(fit, Clustering) else fit.transformer()
    baseline = Baseline.of(data.table, preprocessor.encoder)
    layout, arrays = to_stored(preprocessor, predicting, baseline)
    parameters = common["parameters"]
    if isinstance(parameters["sample_weight"], list):
        parameters = parameters | {"sample_weight": None}
    header = {
        "kind": "cluster" if clusters else "reduce",
        "method": common["parameters"]["method"],
        "n_samples": common["n_samples"],
        "n_dropped": data.n_rows - common["n_samples"],
        "is_weighted": data.features.weights is not None,
        "features": common["features"],
        "parameters": msgspec.to_builtins(parameters, enc_hook=np.generic.item),
        "columns": preprocessor.columns,
        "units": data.table.units,
        "saved_by": job.submission if job else None,
        "preparation": [vars(column) for column in data.preparation.report(_MOST_REPORTED)],
        "layout": layout,
    }

    def add_version(history: History) -> Saved | None:
        # A job may run twice, and must not add a version each time.
        may_have_saved = job is not None and job_files.may_have_saved(context.store, job)
        for number in reversed(history.live if may_have_saved else []):
            earlier = models.header(history.find(number))
            if earlier["saved_by"] == header["saved_by"]:
                return saved_as(history, number, earlier)

        next_id, ids = models.next_cluster_id(history), np.empty(0, np.int64)
        previous = None
        if isinstance(fit, Clustering) and clusters:
            previous = loading.load(models, history.find(None)) if history.live else None
            names = catalog.names_of(models, history, previous.header) if previous else {}
            previous = replace(previous, cluster_names=names) if previous else None
            ids = _cluster_ids(previous, data, fit.labels, len(clusters.sizes), next_id)
        header.update(_of_clusters(clusters, ids.tolist(), previous))
        header["next_cluster_id"] = max(next_id, int(ids.max(initial=-1)) + 1)
        header["created_at"] = datetime.now(UTC).isoformat()
        if job is not None:
            job_files.claim(context.store, job)
        version = history.next_version
        # Whatever may have to be read again is read before the version is stored.
        saved = saved_as(history, version.number, header)
        return saved if models.create(version, header, arrays | {"cluster_ids": ids}) else None

    def saved_as(history: History, number: int, stored: Header) -> Saved:
        ids = np.array(stored["cluster_ids"] or [], np.int64)
        names = catalog.names_of(models, history, stored)
        before = [each for each in history.live if each < number][-1:]
        had = (
            catalog.names_of(models, history, models.header(history.find(*before)))
            if before
            else {}
        )
        lost = [given for cluster, given in had.items() if cluster not in names]
        return Saved(ModelReference(name=name, version=number), ids, names, _about_lost(lost))

    while True:
        # A job has no caller to try again for it.
        with suppress(*([BusyError] if job else [])):
            if saved := models.change(name, add_version):
                return saved


def _about_lost(names: list[str]) -> list[ResultWarning]:
    message = (
        f"No cluster of this fit is the one named {name_some(names)}. The rows have changed, or "
        "the columns have. Look at the profiles, and name the new clusters."
    )
    return [ResultWarning(code="names_not_kept", message=message)] if names else []


def _of_clusters(clusters: Clusters | None, ids: list[int], previous: SavedModel | None) -> Header:
    if clusters is None:
        return dict.fromkeys(["cluster_ids", "sizes"])
    keys = cluster_keys(previous.header) if previous else {}
    return {
        "cluster_ids": ids,
        "cluster_keys": [keys.get(number) or uuid.uuid4().hex for number in ids],
        "sizes": clusters.sizes.tolist(),
        "centroids": None if clusters.centroids is None else clusters.centroids.tolist(),
        "profiles": clusters.profiles
        and [
            profile.model_dump(exclude_unset=True) | {"cluster": number}
            for profile, number in zip(clusters.profiles, ids, strict=True)
        ],
    }


def _cluster_ids(
    previous: SavedModel | None, data: Data, labels: Ints, k: int, next_id: int
) -> Ints:
    """Return each cluster's number: that of its match, or the next that was never used."""
    ids = np.full(k, -1)
    if previous and isinstance(previous.fit, Predictor) and len(previous.cluster_ids) and len(ids):
        absent = previous.absent_from(data.table)
        n_columns = len(previous.preprocessor.columns)
        # Too few columns would match by chance, and a name would then mislead.
        most_absent = n_columns // 3 if previous.cluster_names else n_columns - 1
        # It is refused if its columns have come to mean something else.
        with suppress(DataError):
            if len(absent) <= most_absent:
                table, kept = _with_empty_columns(data.table, absent), data.features.of_kept_rows
                rows, gaps, _ = previous.preprocessor.transform(table)
                gaps = None if gaps is None else kept(gaps)
                new, old = match_clusters(previous.fit, kept(rows), gaps, labels)
                ids[new] = previous.cluster_ids[old]
    unmatched = np.flatnonzero(ids < 0)
    ids[unmatched] = next_id + np.arange(len(unmatched))
    return ids


def _with_empty_columns(table: Table, names: list[str]) -> Table:
    empty = Table(np.full((table.n_rows, len(names)), np.nan), names, names, table.layout)
    return table.with_columns_of(empty) if names else table
