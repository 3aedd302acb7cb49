"""What the live version of a model makes of the rows of a refit under its name."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from app.core.cluster.base import Previous
from app.core.cluster.predictor import NOISE, Predictor
from app.core.errors import CoreError
from app.core.preprocessing.features import Features
from app.core.types import Ints
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service.context import Context
from app.service.models import loading
from app.service.models.loading import SavedModel
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.clustering import Changes, Move
from app.storage.models import History

_MOST_MOVES = 1_000
# Of very many columns, `prepare` may leave out a few others in each fit.
_SAME_COLUMNS = 0.95
# They say nothing of what the clusters are to be.
_OF_THE_CALL = {
    "id_column",
    "scores",
    "sample_size",
    "describe",
    "neighbors",
    "exclude",
    "max_rules",
}


@dataclass(frozen=True)
class Live:
    model: SavedModel
    found: Previous
    """For each row of the refit."""

    @classmethod
    def of(cls, name: str, table: Table, features: Features, context: Context) -> "Live | None":
        """There is none for a new name, or for a model that cannot take these rows."""
        model = context.models.read(name, lambda history: _newest(history, context))
        if model is None or not isinstance(model.fit, Predictor) or model.absent_from(table):
            return None
        with suppress(CoreError, InvalidRequestError):
            table = model.read(table if features.kept is None else table.take(features.kept))
            # A row counts by whatever values it has, however few.
            rows = Features.of(table, replace(model.preprocessor, missing="mean"), are_new=True)
            if len(rows.values):
                undated = None if rows.undated is None else rows.for_metric(rows.undated)
                found = model.fit.predict(rows.for_metric(), rows.gaps_in_values, undated)
                labels, outliers = np.full(table.n_rows, NOISE), np.ones(table.n_rows, bool)
                kept = rows.table_rows(slice(None))
                labels[kept], outliers[kept] = found.clusters, found.outliers
                return cls(model, Previous(len(model.cluster_ids), labels, outliers))
        return None

    def is_continued_by(self, request: BaseClusterRequest, features: Features) -> bool:
        """A request for other columns, weights or parameters is one for other clusters."""
        header = self.model.header
        old, new = set(header.columns), set(features.preprocessor.columns)
        if request.refit == "fresh" or len(old & new) < _SAME_COLUMNS * len(old | new):
            return False
        named = (request.model_fields_set | {"method"}) & header.parameters.keys() - _OF_THE_CALL
        given = {name: vars(request)[name] for name in named}
        return all(
            _agrees(to_jsonable_python(given[name]), header.parameters[name]) for name in named
        )

    def changes(self, labels: Ints, n_rows: int) -> Changes:
        """Take the rows' new cluster numbers. They may be a sample of `n_rows`."""
        before = np.append(self.model.cluster_ids, NOISE)[self.found.labels]
        has_moved = before != labels
        pairs, counts = np.unique(np.c_[before, labels][has_moved], axis=0, return_counts=True)
        moves = [
            Move.model_validate(
                {
                    "from": int(pairs[n, 0]),
                    "to": int(pairs[n, 1]),
                    "rows": round(counts[n] * n_rows / len(labels)),
                }
            )
            for n in np.argsort(-counts, kind="stable")[:_MOST_MOVES]
        ]
        return Changes(moved_share=float(has_moved.mean()), moves=moves)


def _newest(history: History, context: Context) -> SavedModel | None:
    """A job that runs again must not go on from what it saved the first time."""
    for number in reversed(history.live):
        model = loading.load(context.models, history.find(number))
        if not context.job or model.header.saved_by != context.job.submission:
            return model
    return None


def _agrees(given: Any, used: Any) -> bool:
    """`prepare` adds to what is given for the columns, and a list of weights is not kept."""
    if isinstance(given, Mapping) and isinstance(used, Mapping):
        return all(used.get(name) == value for name, value in given.items())
    return given in (None, used) or (isinstance(given, list) and used is None)
