"""Rows that have been preprocessed, beside the table and the preprocessor that they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from app.core.errors import renumbering
from app.core.points import Points
from app.core.preprocessing.column_types.sparse import Sparse
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.preprocessor import Preprocessor, transformed
from app.core.preprocessing.rows import Rows
from app.core.reduction.pca import Pca
from app.core.statistics import observed_means
from app.core.types import Flags, Floats, Ints, silent

_ROUNDING_OF_AN_ENCODER = 1e-8


@dataclass(frozen=True)
class Features(Rows):
    preprocessor: Preprocessor
    table: Columns

    @classmethod
    def of(
        cls,
        table: Columns,
        preprocessor: Preprocessor,
        weights: Floats | None = None,
        *,
        are_new: bool = False,
    ) -> "Features":
        rows = preprocessor.transform(table, weights, are_new=are_new)
        return cls(**vars(rows), preprocessor=preprocessor, table=table)

    @property
    def names(self) -> Sequence[str]:
        return self.preprocessor.encoder.names

    @property
    def gaps_in_values(self) -> Flags | None:
        """A projection hides them."""
        return None if self.preprocessor.projection else self.gaps

    @property
    def observed(self) -> Floats:
        """`raw`, with NaN for the gaps if the fit did without what fills them."""
        if self.gaps is None or not self.preprocessor.ignores_gaps:
            return self.raw
        return np.where(self.gaps, np.nan, self.raw)

    @property
    def relative(self) -> Flags:
        """The features that count only in relation to the rest of their row."""
        fitted, encoder = self.preprocessor.scaler, self.preprocessor.encoder
        if fitted.by_row is not None:
            return fitted.by_row
        # Once columns are centered, a direction already says which are high and which are low.
        are_proportions = self.preprocessor.metric.ignores_length and not fitted.shift.any()
        return encoder.where(lambda each: each.is_amount and are_proportions and fitted.is_linear)

    @property
    def relative_columns(self) -> Ints:
        """Their positions among the features that a profile shows."""
        return np.flatnonzero(self.relative[~self.preprocessor.encoder.of_text])

    def as_compared(self) -> Floats:
        """Return the `relative` features with each row standardised, or brought to a length of 1.

        The last column is the size that was taken out, by whose mean the others are to be scaled.
        """
        fitted = self.preprocessor.scaler
        rows = transformed(self.raw, self.preprocessor.transforms)
        if fitted.by_row is not None:
            return np.column_stack([fitted.shapes(rows), np.ones(len(rows))])
        values, unprojected = fitted.transform(rows), replace(self.preprocessor, projection=None)
        directions = unprojected.inverse_transform(unprojected.metric.normalize(values))
        return np.column_stack([directions[:, self.relative], np.linalg.norm(values, axis=1)])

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

    def for_metric(self, values: Floats | None = None) -> Floats:
        """Return the rows in the form that the metric takes, or refuse them."""
        with renumbering(self.table_rows):
            return self.preprocessor.for_metric(
                self.values if values is None else values, self.gaps
            )

    def points_like(self, frame: Points) -> Points:
        """Return the rows in the coordinates of other points."""
        return replace(frame.with_values(frame.transform(self.for_metric())), weights=self.weights)

    def points(self) -> Points:
        metric = self.preprocessor.metric
        rows = self.for_metric()
        with renumbering(self.table_rows):
            points = Points.of(rows, metric)
        points = replace(points, raw=self.raw, counts=self._counts(), blank=self._blank())
        if metric.ignores_gaps:
            plain = self._described(Points.of(self.values))
            return replace(points, weights=self.weights, coordinates=plain)
        return self._described(points)

    def _counts(self) -> Any:
        if self.preprocessor.scaler.total is not None:
            return self.raw if self.relative.all() else None
        match self.preprocessor.encoder.sources:
            case [Sparse(total=float()) as matrix] if self.kept is None:
                return sparse.csr_array(self.table.vectors[matrix.name])
        return None

    def _blank(self) -> Flags | None:
        encoder = self.preprocessor.encoder
        if not encoder.of_text.all():
            return None
        empty = np.hstack([each.text.encode([""], silent) for each in encoder.texts])
        blank: Flags = np.square(self.raw - empty).sum(axis=1) < _ROUNDING_OF_AN_ENCODER
        return blank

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
