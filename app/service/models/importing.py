"""PUT /models/{name}/archive: a file from elsewhere as a new version."""

import hashlib
import re
from datetime import UTC, datetime
from typing import Any

import numpy as np
from msgspec.structs import replace

from app.core.cluster.members import Members
from app.core.cluster.predictor import NOISE, Predictor
from app.core.drift import shifts
from app.core.errors import quote
from app.core.neighbors.approximate import Cells
from app.core.points import Points
from app.core.reduction.transformers import NeighborMap, Projection
from app.core.types import Floats, State
from app.errors import InvalidRequestError
from app.service.models import catalog
from app.service.models.loading import SavedModel
from app.service.schemas.base import ColumnReport
from app.service.schemas.models import ModelDescription, RenameRequest
from app.service.schemas.rules import Rules
from app.storage import model_file
from app.storage.model_header import Header
from app.storage.models import NAME_PATTERN, History, ModelStore, Version


def add(models: ModelStore, name: str, content: bytes, key: str | None) -> ModelDescription:
    """Save a file as the next version. With the same `key` and file again, nothing is added."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidRequestError(
            f"{quote(name)} cannot name a model. Use up to 100 letters (A to Z), digits, dots, "
            "dashes and underscores, starting with a letter or a digit."
        )
    stored, arrays = model_file.unpack(content)
    try:
        header, names = Header.from_stored(stored), stored["cluster_names"]
        _validate(header, names, arrays)
    # What a file that Covey did not write may raise cannot be listed.
    except Exception:
        raise model_file.NotAModelError from None
    # A key that is only a number could be that of a cluster here.
    keys = {
        number: f"{header.created_at} {own}" if own == str(number) else own
        for number, own in header.keys.items()
    }
    saved_by = key and hashlib.sha256(key.encode() + content).hexdigest()
    header = replace(header, cluster_keys=list(keys.values()), saved_by=saved_by)

    def add_version(history: History) -> int | None:
        if earlier := catalog.saved_by(models, history, saved_by):
            return earlier
        next_id = max(header.next_cluster_id, models.next_cluster_id(history))
        added = replace(header, next_cluster_id=next_id, created_at=datetime.now(UTC).isoformat())
        # The file may be older than the names here, and it keeps its own.
        if lacking := names.keys() - catalog.names_of(models, history, added).keys():
            models.rename(history, {keys[int(number)]: names[number] for number in lacking})
        version = history.next_version
        return version.number if models.create(version, added, arrays, "import") else None

    while (number := models.change(name, add_version, needs_lock=bool(names))) is None:
        pass
    return catalog.describe(models, name, number)


def _validate(header: Header, names: dict[str, Any], arrays: State) -> None:
    """Raise unless this is a model that works. Kernels check no bounds, so shapes come first."""
    version = Version("", 1)
    numbers = (
        catalog.description(version, History("", [1], [], (), False, {}), header, names).cluster_ids
        or []
    )
    RenameRequest(cluster_names=names)
    for column in header.preparation:
        ColumnReport(**column)
    model = SavedModel.of(version, header, arrays)
    fit, preprocessor = model.fit, model.preprocessor
    row = preprocessor.transform_features(preprocessor.fill_values()[None])
    row = preprocessor.for_metric(np.where(row.any(), row, 1.0), None)
    _require(
        model.cluster_ids.tolist() == numbers,
        header.next_cluster_id > max(numbers, default=NOISE),
        len(header.cluster_keys) == len(numbers),
        set(names) <= set(map(str, numbers)),
        len(header.sizes or numbers) == len(numbers),
        isinstance(fit, Predictor) == (header.kind == "cluster"),
    )
    if (members := Members.from_state(arrays)) is not None:
        parts = members.hashes, members.clusters, members.weights
        _require(
            [part.dtype for part in parts] == [np.int64, np.int64, np.float64],
            all(part.shape == (len(members),) for part in parts),
            ((members.clusters >= NOISE) & (members.clusters < len(numbers))).all(),
            (np.isfinite(members.weights) & (members.weights > 0)).all(),
        )
    if model.baseline is not None:
        shifts.of_columns(model.baseline, model.baseline.histograms)
    if isinstance(fit, Projection):
        fit.transform(row)
        return
    if isinstance(fit, NeighborMap):
        _require_searchable(fit.points, fit.cells, row)
        _require(len(fit.coordinates) == len(fit.points))
        fit.transform(row)
        return
    _validate_predictor(fit, row)
    _require(fit.n_clusters == len(numbers))
    if header.rules:
        _require(all(len(leaf.held_out) == len(numbers) + 1 for leaf in header.rules.leaves))
        catalog.as_sql(Rules.of(header.rules, numbers))


def _require_searchable(points: Points, cells: Cells | None, row: Floats) -> None:
    _require(
        len(points) > 0,
        points.values.shape[1:] == points.transform(row).shape[1:],
        np.isfinite(points.values).all(),
    )
    if cells:
        _require(
            cells.centers.shape[1:] == points.values.shape[1:],
            cells.labels.shape == (len(points),),
            np.array_equal(np.unique(cells.labels), np.arange(len(cells.centers))),
        )


def _validate_predictor(fit: Predictor, row: Floats) -> None:
    points, n_clusters = fit.prototypes, int(fit.clusters.max()) + 1
    _require_searchable(points, fit.cells, row)
    labels = np.concatenate([fit.clusters, fit.exception_clusters])
    _require(
        len(fit.clusters) == len(points),
        fit.exceptions.shape == (len(fit.exception_clusters), points.n_columns),
        NOISE <= labels.min() <= labels.max() < n_clusters,
    )
    for edit in fit.edits:
        if edit.parts:
            _validate_predictor(edit.parts, row)
        numbers = np.unique(edit.numbers)
        _require(
            edit.numbers.dtype == np.int64,
            edit.n_before == n_clusters,
            np.array_equal(numbers, np.arange(NOISE if edit.parts else 0, numbers[-1] + 1)),
        )
        n_clusters = int(numbers[-1]) + 1
    fit.predict(row)


def _require(*conditions: object) -> None:
    if not all(conditions):
        raise model_file.NotAModelError
