"""What the sizes, the profiles and the scores of a clustering need of all its rows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from app.core.cluster.predictor import NOISE
from app.core.metrics import HAVERSINE
from app.core.points import ROUNDING
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.features import Features
from app.core.scores.agreement import Contingency, agreement
from app.core.scores.dispersion import dispersion_of
from app.core.scores.profiles import Contrasts
from app.core.statistics import squared_errors
from app.core.streaming.sums import Additive, Merges, Moments
from app.core.types import Floats, Ints
from app.formats.table import Name, Table
from app.service import labelling
from app.service.data import Data
from app.service.labelling import Labelling
from app.service.schemas.base import Result, ResultWarning
from app.service.schemas.evaluate import Scores
from app.service.scoring import Scorecard
from app.service.totals import Totals

_NEVER = np.iinfo(np.int64).max
_COUNTED = ("null_labels_skipped", "noise_left_out")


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
        described, groups = data.preparation.described, np.where(labels < 0, k, labels)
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
        return cls(
            np.bincount(groups, minlength=n_groups),
            first_rows,
            measured
            if observed is values
            else Moments.of(observed, anchors.observed, weights, groups),
            measured,
            summed(distances),
            summed(lengths),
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
        )

    def totals(self, data: Data, n_rows: int, centers: Floats | None = None) -> Totals:
        """`centers` are those of a method that was fitted on all the rows."""
        preprocessor, pooled = data.features.preprocessor, self.observed.pooled()
        encoder = preprocessor.encoder
        weights, [overall] = self.measured.weights[:, 0], pooled.means
        means = np.where(self.observed.weights > 0, self.observed.means, overall)[:-1]
        [deviations] = np.sqrt(pooled.variances)
        effects = (means - overall) / np.where(deviations > 0, deviations, np.inf)
        shown = np.append(~encoder.of_text, np.ones(len(overall) - len(encoder.names), bool))
        # Longitudes wrap around, so the sample speaks for places.
        is_flat = data.points.metric is not HAVERSINE
        centroids = means[:, : len(encoder.names)] if is_flat else None
        if is_flat and centers is not None and preprocessor.is_linear:
            lengths = self.lengths[:-1, None] / np.maximum(weights[:-1, None], ROUNDING)
            is_spherical = data.points.metric.is_spherical
            values = centers * lengths if is_spherical else data.points.inverse_transform(centers)
            centroids = preprocessor.inverse_transform(values)
        return Totals(
            n_rows,
            int(self.sizes.sum()),
            self.sizes[:-1],
            weights[:-1] / weights.sum(),
            centroids,
            Contrasts(means[:, shown], overall[shown], effects[:, shown]) if is_flat else None,
        )

    def scores(self) -> dict[str, float | None]:
        filled = np.flatnonzero(self.measured.weights[:-1, 0] > 0)
        own, weights = self.measured.take(filled), self.measured.weights[filled, 0]
        factor = _to_counts(weights.sum(), int(self.sizes[filled].sum()))
        sizes = np.maximum(np.rint(weights * factor).astype(np.int64), 1)
        within = factor * float((own.variances * own.weights).sum())
        centroids = own.means - own.pooled().means
        found = dispersion_of(centroids, sizes, within, self.distances[filled] / weights)
        return {
            "calinski_harabasz": found.calinski_harabasz,
            "davies_bouldin": found.davies_bouldin,
        }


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

    def table(self) -> Contingency:
        weights = np.array(list(self.weights.values()), np.float64)
        counts = np.rint(weights * _to_counts(weights.sum(), self.n_rows)).astype(np.int64)
        cells = np.array(list(self.weights), np.int64).reshape(-1, 2)[counts > 0]
        return Contingency(cells[:, 0], cells[:, 1], counts[counts > 0])


def codes_in(table: Table, column: str, field: str, known: Labelling) -> Ints:
    """Return a block's labels as the sample's codes. The sample has a row with every label."""
    own = labelling.read(column, table, field)
    codes: dict[Name, int] = {name: code for code, name in enumerate(known.names)}
    return np.array([*(codes[name] for name in own.names), NOISE])[own.codes]


def rescored(
    result: Result, tally: ClusterSums | None, pairs: ContingencyCounts | None, card: Scorecard
) -> Any:
    """Return the result with the scores of all the rows. Only the silhouette stays the sample's."""
    if (given := getattr(result, "scores", None)) is None:
        return result
    scores = given.model_dump(exclude_unset=True)
    if pairs:
        card.note_nulls(pairs.n_null)
        scores |= vars(agreement(pairs.table())) if pairs.weights else {}
    if tally and scores.get("calinski_harabasz") is not None:
        scores |= {
            name: value for name, value in tally.scores().items() if scores[name] is not None
        }
    warnings = [each for each in result.warnings if each.code not in _COUNTED]
    warnings += [ResultWarning(**vars(notice)) for notice in card.notices]
    return result.model_copy(update={"scores": Scores(**scores), "warnings": warnings})


def _to_counts(weight: float, n_rows: int) -> float:
    """Return what makes weights count rows, if they are too small to."""
    return max(n_rows / weight, 1) if 0 < weight < n_rows else 1


def _observed(features: Features, described: Encoder) -> Floats:
    if not described.sources:
        return features.observed
    more = features.of_kept_rows(described.transform(features.table)[0])
    return np.hstack([features.observed, more])


def _measured(features: Features) -> Floats:
    is_places = features.preprocessor.metric is HAVERSINE
    return HAVERSINE.normalize(features.values) if is_places else features.values
