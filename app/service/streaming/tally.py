"""What the sizes, the profiles and the scores of a clustering need of all its rows."""

from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from app.core.cluster.predictor import NOISE
from app.core.points import ROUNDING
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.features import Features
from app.core.scores.agreement import Contingency
from app.core.scores.dispersion import Dispersion, dispersion_of
from app.core.scores.profiles import Contrasts, with_shapes
from app.core.statistics import squared_errors
from app.core.streaming.sums import Additive, Merges, Moments
from app.core.types import Floats, Ints
from app.formats.table import Name, Table
from app.service.inputs import labelling
from app.service.inputs.data import Data
from app.service.inputs.labelling import Labelling
from app.service.summaries.summary import ClusterSummary, Comparison, RowSummary

_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Anchors:
    """Points near each cluster's mean, and last one for the rows in none."""

    described: Encoder
    observed: Floats
    """In the features as they came, and then the columns that are only described."""
    measured: Floats
    """In what the method sees."""

    @classmethod
    def of(cls, data: Data, labels: Ints, k: int) -> "Anchors":
        described, groups = data.decisions.described, np.where(labels < 0, k, labels)
        near = []
        for rows in _observed(data.features, described), _measured(data.features):
            overall = Moments.of(rows, np.nan_to_num(rows[:1]), None).means
            anchors = np.repeat(overall, k + 1, axis=0)
            near.append(Moments.of(rows, anchors, data.features.weights, groups).means)
        return cls(described, *near)


@dataclass(frozen=True)
class ClusterSums(Additive):
    """Each array has an entry for each cluster, and last one for the rows in none."""

    merges: ClassVar[Merges] = {"first_rows": np.minimum}

    sizes: Ints
    first_rows: Ints
    observed: Moments
    measured: Moments
    distances: Floats
    """The sum of the rows' distances from their anchors."""
    lengths: Floats
    """The sum of the rows' own lengths, where the metric sees only their directions."""
    shapes: Moments | None
    """Of the features that count only in relation to the rest of their row."""

    @classmethod
    def of(cls, anchors: Anchors, features: Features, labels: Ints, start: int) -> "ClusterSums":
        n_groups, weights = len(anchors.observed), features.weights
        groups, values = np.where(labels < 0, n_groups - 1, labels), _measured(features)
        first_rows = np.full(n_groups, _NEVER)
        np.minimum.at(first_rows, groups, start + np.arange(len(groups)))
        distances = np.sqrt(squared_errors(values, groups, anchors.measured))
        is_spherical = features.preprocessor.metric.is_spherical
        lengths = np.linalg.norm(values, axis=1) if is_spherical else np.zeros(len(values))

        def summed(per_row: Floats) -> Floats:
            weighted = per_row if weights is None else per_row * weights
            return np.bincount(groups, weighted, n_groups).astype(np.float64)

        observed = _observed(features, anchors.described)
        measured = Moments.of(values, anchors.measured, weights, groups)
        shapes = None
        if features.relative.any():
            rows = features.as_compared()
            shapes = Moments.of(rows, np.zeros((n_groups, rows.shape[1])), weights, groups)
        return cls(
            np.bincount(groups, minlength=n_groups),
            first_rows,
            measured
            if observed is values
            else Moments.of(observed, anchors.observed, weights, groups),
            measured,
            summed(distances),
            summed(lengths),
            shapes,
        )

    def reordered(self, order: Ints) -> "ClusterSums":
        groups = np.append(order, len(order))
        moments = self.observed.take(groups), self.measured.take(groups)
        return ClusterSums(
            self.sizes[groups],
            self.first_rows[groups],
            *moments,
            self.distances[groups],
            self.lengths[groups],
            self.shapes and self.shapes.take(groups),
        )

    def summary(
        self, rows: RowSummary, labels: Ints, n_noise: int, centers: Floats | None = None
    ) -> ClusterSummary:
        """`centers` are those of a method that was fitted on all the rows."""
        data = rows.data
        preprocessor, found = data.features.preprocessor, _contrasts(self.observed)
        encoder, weights = preprocessor.encoder, self.measured.weights[:, 0]
        means, overall = found.means, found.overall_means
        shown = np.append(~encoder.of_text, np.ones(len(overall) - len(encoder.names), bool))
        found = Contrasts(
            means[:, shown],
            overall[shown],
            found.effects[:, shown],
            found.coverage[:, shown] / np.maximum(weights[:-1, None], 1e-300),
        )
        if self.shapes:
            found = with_shapes(found, _contrasts(self.shapes), data.features.relative_columns)
        # Longitudes wrap around, so the sample speaks for places.
        is_flat = not data.points.metric.is_geographic
        centroids = means[:, : len(encoder.names)] if is_flat else None
        if is_flat and centers is not None and preprocessor.is_linear:
            lengths = self.lengths[:-1, None] / np.maximum(weights[:-1, None], ROUNDING)
            is_spherical = data.points.metric.is_spherical
            values = centers * lengths if is_spherical else data.points.inverse_transform(centers)
            centroids = preprocessor.inverse_transform(values)
        return ClusterSummary(
            rows,
            labels,
            self.sizes[:-1],
            weights[:-1] / weights.sum(),
            n_noise,
            centroids,
            found if is_flat else None,
            self._dispersion,
        )

    def _dispersion(self, compares_pairs: bool) -> Dispersion:
        filled = np.flatnonzero(self.measured.weights[:-1, 0] > 0)
        own, weights = self.measured.take(filled), self.measured.weights[filled, 0]
        factor = _to_counts(weights.sum(), int(self.sizes[filled].sum()))
        sizes = np.maximum(np.rint(weights * factor).astype(np.int64), 1)
        within = factor * float((own.variances * own.weights).sum())
        centroids = own.means - own.pooled().means
        spreads = self.distances[filled] / weights
        return dispersion_of(centroids, sizes, within, spreads if compares_pairs else None)


@dataclass(frozen=True)
class ContingencyCounts(Additive):
    """The weight of the rows with each true class and each label."""

    weights: Counter[tuple[int, int]]
    n_rows: int
    n_null: int

    @classmethod
    def of(cls, truth: Ints, labels: Ints, weights: Floats | None) -> "ContingencyCounts":
        known = (truth >= 0) & (labels >= 0)
        width = int(labels.max(initial=0)) + 1
        cells, inverse = np.unique((truth * width + labels)[known], return_inverse=True)
        sums = np.bincount(inverse, None if weights is None else weights[known]).tolist()
        pairs = (divmod(cell, width) for cell in cells.tolist())
        n_known = int(known.sum())
        return cls(Counter(dict(zip(pairs, sums, strict=True))), n_known, len(known) - n_known)

    def comparison(self, *, has_truth: bool) -> Comparison:
        return Comparison(self._table() if has_truth else None, self.n_null)

    def _table(self) -> Contingency:
        weights = np.array(list(self.weights.values()), np.float64)
        counts = np.rint(weights * _to_counts(weights.sum(), self.n_rows)).astype(np.int64)
        cells = np.array(list(self.weights), np.int64).reshape(-1, 2)[counts > 0]
        return Contingency(cells[:, 0], cells[:, 1], counts[counts > 0])


def codes_in(table: Table, column: str, field: str, known: Labelling) -> Ints:
    """Return a block's labels as the sample's codes. The sample has a row with every label."""
    own = labelling.read(column, table, field)
    codes: dict[Name, int] = {name: code for code, name in enumerate(known.names)}
    return np.array([*(codes[name] for name in own.names), NOISE])[own.codes]


def _contrasts(moments: Moments) -> Contrasts:
    pooled = moments.pooled()
    [overall], [deviations] = pooled.means, np.sqrt(pooled.variances)
    means = np.where(moments.weights > 0, moments.means, overall)[:-1]
    return Contrasts(
        means,
        overall,
        (means - overall) / np.where(deviations > 0, deviations, np.inf),
        moments.weights[:-1],
    )


def _to_counts(weight: float, n_rows: int) -> float:
    """Return what makes weights count rows, if they are too small to."""
    return max(n_rows / weight, 1) if 0 < weight < n_rows else 1


def _observed(features: Features, described: Encoder) -> Floats:
    if not described.sources:
        return features.observed
    more = features.of_kept_rows(described.transform(features.table))
    return np.hstack([features.observed, more])


def _measured(features: Features) -> Floats:
    metric = features.preprocessor.metric
    return metric.normalize(features.values) if metric.is_geographic else features.values
