"""A request's table as features and points, within the limit on memory."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.cluster.base import Clustering
from app.core.errors import counted
from app.core.metrics import GOWER, HAVERSINE
from app.core.neighbors.ties import has_ties
from app.core.points import Points, replicas
from app.core.preprocessing import missing
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.features import Features, dominant_column
from app.core.reduction.pca import Pca, require_components
from app.core.types import Flags, Floats, Ints
from app.errors import InvalidRequestError
from app.formats.table import Name, Table
from app.limits import Limits
from app.service.context import Context
from app.service.preparation import Preparation
from app.service.schemas.base import DataRequest
from app.service.totals import Totals

# The table, its features and their points.
_COPIES_HELD = 3
_LIGHTER_METHODS = (
    "Send fewer rows, or use a method whose memory grows only with the rows: kmeans, "
    "minibatch_kmeans, spectral with its default graph, hdbscan, or agglomerative with ward, "
    "centroid or single linkage."
)

BYTES_PER_RESULT_NUMBER = 70
"""A number in a result is a Python float in a list, and then some text."""


class Data:
    totals: Totals | None = None

    def __init__(self, request: DataRequest, table: Table, context: Context) -> None:
        self.preparation = preparation = Preparation(request, table)
        encoder, steps = preparation.encoder, preparation.steps
        require_features_fit(table, encoder, context.limits)
        if (described := preparation.described).sources:
            require_features_fit(table, described, context.limits)
            missing.require_moderate(described.transform(table)[0], described)
        if encoder.of_text.any() and not context.dry_run:
            context.progress(0, "encoding text")
            encoder = encoder.fit_texts(table)
        features = Features.of(table, encoder, steps, context.progress)
        notices = [*preparation.notices, *features.notices]
        if not steps.metric.is_matrix and steps.metric not in (GOWER, HAVERSINE):
            notices += dominant_column(features, steps.scale)

        if steps.sample_weight is not None and "silhouette_samples" in getattr(
            request, "include", ()
        ):
            message = "`silhouette_samples` cannot weigh rows. Remove it, or `sample_weight`."
            raise InvalidRequestError(message, at=["include"])

        self.table, self._limits = table, context.limits
        self.features = replace(features, notices=notices)
        self.points = self._narrowest = features.points()
        if request.pca is not None:
            pca = Pca(request.pca)
            require_components(self.points, request.pca, "pca")
            self.require_memory(pca.memory, "`pca`", "Send less data.")
            if context.dry_run:
                # The unreduced points stand in. The run checks again, on the reduced ones.
                fewest = math.ceil(request.pca)
                self._narrowest = self.points.with_values(self.points.values[:, :fewest])
            else:
                self.features = self.features.with_pca(pca, self.points)
                unreduced = self.points if has_ties(self.points) else None
                self.points = self._narrowest = replace(self.features.points(), unreduced=unreduced)

    def use(self, features: Features) -> None:
        """Take the same rows, prepared again."""
        self.features = features
        self.points = self._narrowest = features.points()

    @property
    def n_rows(self) -> int:
        return self.totals.n_rows if self.totals else self.table.n_rows

    def require_memory(self, estimate: Callable[[Points], int], work: str, hint: str = "") -> None:
        """Refuse work that would not fit beside the data. The default hint names other methods."""
        needed, values = estimate(self.points), self._narrowest.values
        if self._narrowest is not self.points:
            needed = min(needed, estimate(self._narrowest))
        held = self.features.raw.nbytes + (_COPIES_HELD - 1) * values.nbytes
        is_hopeless = held + values.nbytes > self._limits.memory or self.points.metric.is_matrix
        hint = hint or ("Send fewer rows." if is_hopeless else _LIGHTER_METHODS)
        work = f"{work} on {len(values):,} rows of {counted(values.shape[1], 'column')}"
        self._limits.require_memory(needed + held, work, hint, self.table.path())

    def require_columns(self, purpose: str, hint: str, field: str) -> None:
        if self.points.metric.is_matrix:
            message = f"A precomputed matrix has no columns to {purpose}. Send the rows{hint}."
            raise InvalidRequestError(message, at=[field])

    def row_name(self, row: int) -> Name:
        number = int(self.features.table_rows(row))
        return number if self.table.index is None else self.table.index[number]

    def for_all_rows(self, per_row: NDArray[Any], only: Flags | None = None) -> Any:
        """Return a value for each row of the table: None if it was dropped, or is not in `only`."""
        rows = self.features.kept
        if only is not None and not only.all():
            rows = self.features.table_rows(np.flatnonzero(only))
        if rows is None:
            return per_row
        spread: list[Any] = [None] * self.table.n_rows
        for row, value in zip(rows.tolist(), per_row.tolist(), strict=True):
            spread[row] = value
        return spread

    @functools.cached_property
    def replicas(self) -> Ints | None:
        """If the rows have weights, each as often as the scores should count it."""
        weights = self.points.weights
        return None if weights is None else replicas(weights, self.points.n_columns)

    def centroids(self, clustering: Clustering) -> Floats | None:
        if self.totals and self.totals.centroids is not None:
            return self.totals.centroids
        return None if self.points.metric.is_matrix else clustering.centroids(self.features)


def require_features_fit(table: Table, encoder: Encoder, limits: Limits) -> None:
    """A column of text can make far more cells than it has."""
    cells = table.n_rows * len(encoder.names)
    matrix = f"A table of {table.n_rows:,} rows of {counted(len(encoder.names), 'feature')}"
    hint = "Use fewer rows or columns. A column of text makes a feature for each of its values."
    limits.require_cells(cells, matrix, hint, table.path())
    limits.require_memory(8 * _COPIES_HELD * cells, matrix, hint, table.path())
