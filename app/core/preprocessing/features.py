"""Fitting a preprocessor, and the rows that it was fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.errors import DataError, Notice, ParameterError, counted, name_some, quote
from app.core.metrics import EUCLIDEAN, GOWER, HAVERSINE
from app.core.metrics.base import Metric
from app.core.points import LARGEST_VALUE, Points, replicas
from app.core.preprocessing import missing, scaler
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.preprocessor import Preprocessor, transformed
from app.core.preprocessing.transforms import TRANSFORMS, Transform
from app.core.reduction.pca import Pca
from app.core.statistics import column_bounds, column_moments, observed_means
from app.core.types import Flags, Floats, Ints, Progress, silent

_SMALLEST_SPREAD = 1e-100
_DOMINANT_SHARE = 0.9
_ROWS_FOR_SHARES = 2_000
_DROPPING = ("drop", "impute")


@dataclass(frozen=True)
class Steps:
    """What to do to the encoded columns, under the API's names."""

    missing: str = "error"
    scale: str = "none"
    transforms: Mapping[str, str] = field(default_factory=dict)
    column_weights: Mapping[str, float] = field(default_factory=dict)
    sample_weight: Floats | None = None
    """For each row of the table."""
    metric: Metric = EUCLIDEAN
    ignores_gaps: bool = False

    @property
    def scale_for_metric(self) -> str:
        return "minmax" if self.metric is GOWER else self.scale


@dataclass(frozen=True)
class Features:
    values: Floats
    """What the method sees: finite, scaled and perhaps projected."""
    raw: Floats
    """The same rows in the caller's units."""
    gaps: Flags | None
    """The cells of `raw` that were filled, if any were."""
    weights: Floats | None
    preprocessor: Preprocessor
    table: Columns
    kept: Ints | None
    """The numbers of these rows in the table, if any were dropped."""
    notices: Sequence[Notice]
    n_unmeasurable: int = 0
    """The rows that were dropped because the metric has no distance for them."""

    @classmethod
    def of(
        cls, table: Columns, encoder: Encoder, steps: Steps, progress: Progress = silent
    ) -> "Features":
        raw, _ = encoder.transform(table, progress)
        weights, kept, gaps = steps.sample_weight, None, None
        notices: list[Notice] = []
        low, high = column_bounds(raw)
        if max(-low.min(), high.max()) > LARGEST_VALUE:
            missing.require_moderate(raw, encoder)
            stays, notices = missing.rows_to_keep(np.isnan(raw), steps.missing, encoder)
            if steps.metric is HAVERSINE:
                missing.require_places(np.isnan(raw) & stays[:, None], encoder)
            if not stays.all():
                kept, raw = np.flatnonzero(stays), raw[stays]
                weights = None if weights is None else weights[stays]
                _require_weight(weights)
            if np.isnan(raw).any():
                gaps = np.isnan(raw)
                raw = np.where(gaps, missing.fill_values(raw, steps.missing, encoder, weights), raw)
                notices += (
                    [] if steps.ignores_gaps else missing.Filled.of(gaps, encoder).notices(encoder)
                )
            low, high = column_bounds(raw)

        constant = scaler.is_rounding(low, high)
        notices += constant_columns(encoder, constant)
        if (constant & (low < high)).any():
            raw = np.where(constant, low, raw)
        transforms = _transforms(raw, encoder, steps.transforms, weights)
        unscaled = transformed(raw, transforms)
        fitted = scaler.fit(steps.scale_for_metric, unscaled, constant, encoder, weights)
        if steps.column_weights:
            factors = [steps.column_weights.get(owner.name, 1.0) for owner in encoder.owners]
            fitted = replace(fitted, factors=np.array(factors, np.float64))
        extents = np.ptp(unscaled, axis=0) if transforms else high - low
        _require_workable_spread(np.where(constant, 0, extents), fitted)
        preprocessor = Preprocessor(
            encoder,
            # Filling gaps with a column's mean or median leaves that value as it was.
            lambda: missing.fill_values(raw, steps.missing, encoder, weights),
            transforms,
            fitted,
            metric=steps.metric,
            ignores_gaps=steps.ignores_gaps,
        )
        values = fitted.transform(unscaled)
        features = cls(values, raw, gaps, weights, preprocessor, table, kept, notices)
        if steps.missing in _DROPPING and not steps.metric.undefined(values).all():
            features = features._measurable()
            _require_weight(features.weights)
        return features

    @classmethod
    def like(
        cls, table: Columns, preprocessor: Preprocessor, strategy: str, weights: Floats | None
    ) -> "Features":
        """Prepare more rows of a fit, with its strategy for gaps. None of them may be left."""
        encoder, kept, gaps = preprocessor.encoder, None, None
        raw, _ = encoder.transform(table)
        low, high = column_bounds(raw)
        if max(-low.min(), high.max()) > LARGEST_VALUE:
            missing.require_moderate(raw, encoder)
            dropped = missing.rows_to_drop(np.isnan(raw), strategy, encoder)
            if preprocessor.metric is HAVERSINE:
                missing.require_places(np.isnan(raw) & ~dropped[:, None], encoder)
            if dropped.any():
                kept, raw = np.flatnonzero(~dropped), raw[~dropped]
                weights = None if weights is None else weights[kept]
            if np.isnan(raw).any():
                gaps = np.isnan(raw)
                raw = np.where(gaps, preprocessor.fill_values(), raw)
        values = replace(preprocessor, projection=None).transform_features(raw)
        features = cls(values, raw, gaps, weights, preprocessor, table, kept, ())
        features = features._measurable() if strategy in _DROPPING else features
        if preprocessor.projection is None:
            return features
        # A projection would hide a row that cannot be measured.
        return replace(features, values=preprocessor.projection.transform(features.for_metric()))

    @property
    def _why_undefined(self) -> str:
        when = "" if self.values is self.raw else " once prepared"
        return self.preprocessor.metric.why_undefined.format(when)

    def _measurable(self) -> "Features":
        """Drop the rows that the metric has no distance for, as if they were gaps."""
        metric = self.preprocessor.metric
        stays = ~metric.undefined(self.values)
        if not (n_dropped := int(np.count_nonzero(~stays))):
            return self
        return replace(
            self,
            values=self.values[stays],
            raw=self.raw[stays],
            gaps=None if self.gaps is None else self.gaps[stays],
            weights=None if self.weights is None else self.weights[stays],
            kept=self.table_rows(np.flatnonzero(stays)),
            notices=[*self.notices, self.unmeasurable(n_dropped)],
            n_unmeasurable=n_dropped,
        )

    def unmeasurable(self, n_rows: int) -> Notice:
        count = counted(n_rows, "row")
        message = f"Dropped, and null in the result: {count}. Each {self._why_undefined}."
        return Notice("rows_dropped", message)

    @property
    def names(self) -> Sequence[str]:
        return self.preprocessor.encoder.names

    def table_rows(self, rows: Any) -> Any:
        """Return the numbers that these rows have in the table."""
        return rows if self.kept is None else self.kept[rows]

    def of_kept_rows(self, per_row: NDArray[Any]) -> NDArray[Any]:
        return per_row if self.kept is None else per_row[self.kept]

    @property
    def observed(self) -> Floats:
        """`raw`, with NaN for the gaps if the fit did without what fills them."""
        if self.gaps is None or not self.preprocessor.ignores_gaps:
            return self.raw
        return np.where(self.gaps, np.nan, self.raw)

    def means(self, labels: Ints) -> Floats:
        """Return each cluster's mean in the caller's units. Rows labelled -1 are in none."""
        rows = slice(None) if labels.min() >= 0 else labels >= 0
        weights = None if self.weights is None else self.weights[rows]
        means = observed_means(self.observed[rows], labels[rows], weights)
        return (
            np.where(np.isnan(means), self.preprocessor.fill_values(), means)
            if np.isnan(means).any()
            else means
        )

    def for_metric(self) -> Floats:
        """Return the rows that the metric takes, or refuse those that it cannot measure."""
        if (undefined := self.preprocessor.metric.undefined(self.values)).any():
            row, count = int(self.table_rows(np.argmax(undefined))), int(undefined.sum())
            raise DataError(
                f"Row {row} {self._why_undefined} ({counted(count, 'row')} in all). Remove such "
                'rows, as "missing": "drop" does, or use another metric.',
                row,
            )
        try:
            return self.preprocessor.for_metric(self.values, self.gaps)
        except DataError as error:
            raise error.renumbered(self.table_rows) from None

    def points_like(self, frame: Points) -> Points:
        """Return the rows in the coordinates of other points."""
        return replace(frame.with_values(frame.transform(self.for_metric())), weights=self.weights)

    def points(self) -> Points:
        metric = self.preprocessor.metric
        points = Points.of(self.for_metric(), metric)
        if metric is GOWER:
            plain = self._described(Points.of(self.values))
            return replace(points, weights=self.weights, coordinates=plain)
        return self._described(points)

    def _described(self, points: Points) -> Points:
        encoder = self.preprocessor.encoder
        if self.preprocessor.projection or points.n_columns != len(encoder.indicators):
            return replace(points, weights=self.weights)
        has_any = encoder.indicators.any() and not points.metric.is_spherical
        categories = np.where(encoder.indicators, encoder.column_numbers, -1) if has_any else None
        return replace(points, weights=self.weights, categories=categories, gaps=self.gaps)

    def with_pca(self, pca: Pca, points: Points) -> "Features":
        """Return the principal components that `points` have: the features' own, or their like."""
        # PCA centers the rows, which would turn a short row away from its direction.
        of_directions = points.metric.is_spherical
        plain = Points.of(points.values) if of_directions else points.as_euclidean()
        fit = pca.fit(replace(plain, weights=points.weights))
        projection = replace(fit.projection, of_directions=of_directions)
        preprocessor = replace(self.preprocessor, projection=projection)
        # Not the fit's own coordinates, which round otherwise than those of new rows will.
        return replace(self, values=projection.transform(self.values), preprocessor=preprocessor)


def dominant_column(features: Features, scale: str) -> list[Notice]:
    """Warn if one column has nearly all the variance, and so decides the distances."""
    sample = features.values[:: len(features.values) // _ROWS_FOR_SHARES + 1]
    _, squares = column_moments(sample - sample[0])
    largest, factors = int(squares.argmax()), features.preprocessor.scaler.factors
    if np.count_nonzero(squares) < 2 or squares[largest] < _DOMINANT_SHARE * squares.sum():
        return []
    is_text = features.preprocessor.encoder.of_text[largest]
    if is_text or (factors is not None and factors[largest] > 1):
        # It was meant to.
        return []
    hint = {
        "none": 'If the columns have different units, add "scale": "standard".',
        "robust": 'Its middle half says little of its spread, so use "scale": "standard".',
    }.get(scale, "Leave it out, or lower its weight in `column_weights`.")
    message = (
        f"Column {quote(features.names[largest])} has {squares[largest] / squares.sum():.0%} of "
        f"the variance, so it decides nearly every distance. {hint}"
    )
    return [Notice("dominant_column", message)]


def _transforms(
    raw: Floats, encoder: Encoder, wanted: Mapping[str, str], weights: Floats | None
) -> dict[int, Transform]:
    rows = slice(None) if weights is None or not wanted else replicas(weights, 1)
    return {
        feature: TRANSFORMS[wanted[owner.name]].of(raw[rows, feature])
        for feature, owner in enumerate(encoder.owners if wanted else ())
        if wanted.get(owner.name, "none") != "none"
    }


def _require_weight(weights: Floats | None) -> None:
    if weights is not None and not weights.any():
        message = "Every row that was not dropped has a weight of 0. Give some of them a weight."
        raise ParameterError(message, "sample_weight")


def _require_workable_spread(extents: Floats, fitted: scaler.Scaler) -> None:
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        widest = (extents / fitted.spread).max()
    if not (widest == 0 or _SMALLEST_SPREAD <= widest <= 2 * LARGEST_VALUE):
        raise DataError(
            f"The widest column spans {widest:g}, outside the limits of {_SMALLEST_SPREAD:g} and "
            f'{LARGEST_VALUE:g}. Use another unit, or "scale": "minmax".'
        )


def constant_columns(encoder: Encoder, constant: Flags) -> list[Notice]:
    flat = [encoder.names[n] for n in np.flatnonzero(constant & ~encoder.of_text).tolist()]
    message = (
        f"The same in every row, so they tell no rows apart: {name_some(flat)}. "
        "You can name them in `exclude`."
    )
    return [Notice("constant_column", message)] if flat else []
