"""PUT /models/{name}/archive: a file from elsewhere as a new version."""

import hashlib
import re
from datetime import UTC, datetime

import numpy as np

from app.core.cluster.predictor import NOISE, Predictor
from app.core.drift import shifts
from app.core.errors import quote
from app.core.reduction.transformers import NeighborMap, Projection
from app.core.types import State
from app.errors import InvalidRequestError
from app.service.models import catalog
from app.service.models.loading import SavedModel
from app.service.schemas.base import ColumnReport
from app.service.schemas.models import ModelDescription, RenameRequest
from app.storage import model_file
from app.storage.models import NAME_PATTERN, Header, History, ModelStore, Version, cluster_keys


def add(models: ModelStore, name: str, content: bytes, key: str | None) -> ModelDescription:
    """Save a file as the next version. With the same `key` and file again, nothing is added."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidRequestError(
            f"{quote(name)} cannot name a model. Use up to 100 letters (A to Z), digits, dots, "
            "dashes and underscores, starting with a letter or a digit."
        )
    header, arrays = model_file.unpack(content)
    try:
        _validate(header, arrays)
    # What a file that Covey did not write may raise cannot be listed.
    except Exception:
        raise model_file.NotAModelError from None
    # A key that is only a number could be that of a cluster here.
    keys = {
        number: f"{header['created_at']} {own}" if own == str(number) else own
        for number, own in cluster_keys(header).items()
    }
    names = header.pop("cluster_names")
    header["cluster_keys"] = list(keys.values())
    header["saved_by"] = key and hashlib.sha256(key.encode() + content).hexdigest()

    def add_version(history: History) -> int | None:
        for number in reversed(history.live if key else []):
            if models.header(history.find(number))["saved_by"] == header["saved_by"]:
                return number
        header["next_cluster_id"] = max(header["next_cluster_id"], models.next_cluster_id(history))
        header["created_at"] = datetime.now(UTC).isoformat()
        # The file may be older than the names here, and it keeps its own.
        if lacking := names.keys() - catalog.names_of(models, history, header).keys():
            models.rename(history, {keys[int(number)]: names[number] for number in lacking})
        version = history.next_version
        return version.number if models.create(version, header, arrays) else None

    while (number := models.change(name, add_version, renames=bool(names))) is None:
        pass
    return catalog.describe(models, name, number)


def _validate(header: Header, arrays: State) -> None:
    """Raise unless this is a model that works. Kernels check no bounds, so shapes come first."""
    version, names = Version("", 1), header["cluster_names"]
    numbers = catalog.description(version, [1], header, names).cluster_ids or []
    RenameRequest(cluster_names=names)
    for column in header.get("preparation", ()):
        ColumnReport(**column)
    model = SavedModel.of(version, header, arrays)
    fit, preprocessor = model.fit, model.preprocessor
    row = preprocessor.transform_features(preprocessor.fill_values()[None])
    row = preprocessor.for_metric(np.where(row.any(), row, 1.0), None)
    _require(
        model.cluster_ids.tolist() == numbers,
        header["next_cluster_id"] > max(numbers, default=NOISE),
        all(isinstance(key, str) for key in cluster_keys(header).values()),
        set(names) <= set(map(str, numbers)),
        len(header.get("sizes") or numbers) == len(numbers),
        isinstance(fit, Predictor) == (header["kind"] == "cluster"),
    )
    if model.baseline is not None:
        shifts.of_columns(model.baseline, model.baseline.histograms)
    if isinstance(fit, Projection):
        fit.transform(row)
        return
    points = fit.points if isinstance(fit, NeighborMap) else fit.prototypes
    _require(
        len(points) > 0,
        points.values.shape[1:] == points.transform(row).shape[1:],
        np.isfinite(points.values).all(),
    )
    if cells := fit.cells:
        _require(
            cells.centers.shape[1:] == points.values.shape[1:],
            cells.labels.shape == (len(points),),
            np.array_equal(np.unique(cells.labels), np.arange(len(cells.centers))),
        )
    if isinstance(fit, NeighborMap):
        _require(len(fit.coordinates) == len(points))
        fit.transform(row)
        return
    labels = np.concatenate([fit.clusters, fit.exception_clusters])
    _require(
        len(fit.clusters) == len(points),
        fit.exceptions.shape == (len(fit.exception_clusters), points.n_columns),
        NOISE <= labels.min() <= labels.max() < len(numbers),
    )
    fit.predict(row)


def _require(*conditions: object) -> None:
    if not all(conditions):
        raise model_file.NotAModelError
