"""`save_as`: storing a fit as the next version of a model."""

from contextlib import suppress
from datetime import UTC, datetime

import msgspec
import numpy as np

from app.core.cluster.base import Clustering
from app.core.cluster.matching import match_clusters
from app.core.cluster.predictor import Predictor
from app.core.errors import DataError
from app.core.reduction.base import Embedding
from app.core.types import Ints
from app.errors import BusyError
from app.formats.table import Table
from app.service.context import Context
from app.service.data import Data
from app.service.models import loading
from app.service.models.loading import SavedModel, to_stored
from app.service.plan import Common
from app.service.schemas.models import ModelReference
from app.storage import job_files
from app.storage.models import History


def check(data: Data) -> None:
    data.require_columns("match new rows by", ", or remove `save_as`", "save_as")


def save(
    name: str, fit: Clustering | Embedding, data: Data, common: Common, context: Context
) -> tuple[ModelReference, Ints]:
    """Store the model with facts from its result. Return its version and its cluster numbers."""
    models, job, preprocessor = context.models, context.job, data.features.preprocessor
    predicting = fit.predictor() if isinstance(fit, Clustering) else fit.transformer()
    layout, arrays = to_stored(preprocessor, predicting)
    parameters = common["parameters"]
    if isinstance(parameters["sample_weight"], list):
        parameters = parameters | {"sample_weight": None}
    header = {
        "kind": "cluster" if isinstance(fit, Clustering) else "reduce",
        "method": common["parameters"]["method"],
        "n_samples": common["n_samples"],
        "features": common["features"],
        "parameters": msgspec.to_builtins(parameters, enc_hook=np.generic.item),
        "columns": preprocessor.columns,
        "units": data.table.units,
        "saved_by": job.submission if job else None,
        "layout": layout,
    }

    def add_version(history: History) -> tuple[int, Ints] | None:
        # A job may run twice, and must not add a version each time.
        may_have_saved = job is not None and job_files.may_have_saved(context.store, job)
        for number in reversed(history.live if may_have_saved else []):
            earlier = models.header(history.find(number))
            if earlier["saved_by"] == header["saved_by"]:
                return number, np.array(earlier["cluster_ids"] or [], np.int64)

        next_id, ids = models.next_cluster_id(history), np.empty(0, np.int64)
        if isinstance(fit, Clustering):
            previous = loading.load(models, history.find(None)) if history.live else None
            ids = _cluster_ids(previous, data, fit.labels, next_id)
        header["cluster_ids"] = ids.tolist() if isinstance(fit, Clustering) else None
        header["next_cluster_id"] = max(next_id, int(ids.max(initial=-1)) + 1)
        header["created_at"] = datetime.now(UTC).isoformat()
        if job is not None:
            job_files.claim(context.store, job)
        version = history.next_version
        is_stored = models.create(version, header, arrays | {"cluster_ids": ids})
        return (version.number, ids) if is_stored else None

    while True:
        # A job has no caller to try again for it.
        with suppress(*([BusyError] if job else [])):
            if saved := models.change(name, add_version):
                return ModelReference(name=name, version=saved[0]), saved[1]


def _cluster_ids(previous: SavedModel | None, data: Data, labels: Ints, next_id: int) -> Ints:
    """Return each cluster's number: that of its match, or the next that was never used."""
    ids = np.full(labels.max() + 1, -1)
    if previous and isinstance(previous.fit, Predictor) and len(previous.cluster_ids) and len(ids):
        absent = previous.absent_from(data.table)
        # It is refused if its columns have come to mean something else.
        with suppress(DataError):
            if len(absent) < len(previous.preprocessor.columns):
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
