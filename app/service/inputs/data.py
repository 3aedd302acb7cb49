"""A request's table as features and points."""

import functools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.errors import Notice
from app.core.neighbors.ties import has_ties
from app.core.points import Points, replicas
from app.core.preprocessing.decisions import Decisions
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.features import Features
from app.core.preprocessing.fitting import prepare
from app.core.reduction.pca import Pca, require_components
from app.core.types import Flags, Ints
from app.formats.table import Name, Table
from app.service.context import Context
from app.service.inputs.budget import Budget, require_room
from app.service.inputs.options import options_of
from app.service.schemas.base import DataRequest


@dataclass(frozen=True)
class Prepared:
    """What a profile is made from. Rows for a saved model have this much too."""

    table: Table
    features: Features
    points: Points
    described: Encoder
    """Of the columns that are only in profiles."""
    texts: Sequence[str]
    stop_words: Collection[str]

    def row_name(self, row: int) -> Name:
        number = int(self.features.table_rows(row))
        return number if self.table.index is None else self.table.index[number]


@dataclass(frozen=True)
class Data(Prepared):
    decisions: Decisions
    notices: Sequence[Notice]
    """Of the features' values."""

    @classmethod
    def of(cls, request: DataRequest, table: Table, context: Context) -> "Data":
        """In a dry run the unreduced points stand in. The run checks again, on the reduced ones."""
        check = functools.partial(require_room, table, context.limits)
        decisions, features, notices = prepare(
            table,
            options_of(request, table),
            check,
            context.progress,
            fits_encoders=not context.dry_run,
        )
        points, in_words = features.points(), (decisions.texts, decisions.options.stop_words)
        data = cls(table, features, points, decisions.described, *in_words, decisions, notices)
        if (pca := decisions.pca) is None:
            return data
        require_components(points, pca, "pca")
        budget = Budget(context.limits, table, features.raw.nbytes, points, points)
        budget.require(Pca(pca).memory, "`pca`", "Send less data.")
        if context.dry_run:
            return data
        features = features.with_pca(Pca(pca), points)
        reduced = replace(features.points(), unreduced=points if has_ties(points) else None)
        return replace(data, features=features, points=reduced)

    def budget(self, context: Context) -> Budget:
        narrowest = points = self.points
        if context.dry_run and (pca := self.decisions.pca):
            narrowest = points.with_values(points.values[:, : math.ceil(pca)])
        return Budget(context.limits, self.table, self.features.raw.nbytes, points, narrowest)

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
