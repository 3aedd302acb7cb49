"""A sample's preprocessor, with the means, deviations and ranges of all the rows.

Medians and other quantiles do not add up, and stay the sample's.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from app.core.preprocessing import scaler
from app.core.preprocessing.features import Features
from app.core.preprocessing.preprocessor import Preprocessor, transformed
from app.core.statistics import column_bounds
from app.core.streaming.sums import Additive, Merges, Moments, Pass
from app.core.types import Flags, Floats


@dataclass(frozen=True)
class _Summary(Additive):
    merges: ClassVar[Merges] = {"low": np.minimum, "high": np.maximum}

    observed: Moments
    """Of the features as they came."""
    unscaled: Moments
    """Of the same, filled, transformed and clipped."""
    low: Floats
    high: Floats
    n_gaps: int


def refitted(
    sample: Features, scale: str, over: Callable[[Preprocessor], Pass[Features]]
) -> tuple[Preprocessor, Flags | None]:
    """Return it without any projection, and which features are constant if a pass was needed."""
    fitted = replace(sample.preprocessor, projection=None)
    encoder, fills = fitted.encoder, fitted.fill_values()
    fitted = replace(fitted, fill_values=partial(np.copy, fills))
    is_scaled = scale in ("standard", "minmax", "balanced")
    has_constant = scaler.is_rounding(*column_bounds(sample.raw)).any()
    if not (is_scaled or has_constant) and fitted.missing in ("error", "drop"):
        return fitted, None

    unscaled = transformed(sample.raw, fitted.transforms)
    limits = np.full((2, len(fills)), [[-np.inf], [np.inf]])
    if scale == "balanced" and (is_number := fitted.scaler.compressed) is not None:
        for feature in np.flatnonzero(is_number):
            limits[:, feature] = scaler.winsorizing_bounds(unscaled[:, feature])
    step = partial(_summary, fills, unscaled.mean(axis=0), limits)
    found = over(fitted)(step, "measuring the columns")
    has_median = ~encoder.indicators & (fitted.missing in ("median", "impute"))
    means = np.where(has_median, fills, found.observed.means[0])
    fitted = replace(fitted, fill_values=partial(np.copy, means))
    if found.n_gaps and is_scaled and not has_median.all():
        found = over(fitted)(step, "measuring the filled columns")

    constant = scaler.is_rounding(found.low, found.high)
    if is_scaled:
        # A scaler needs of the rows only what these two have in common with them.
        [mean], [deviation] = found.unscaled.means, np.sqrt(found.unscaled.variances)
        ends = (
            [found.low, found.high] if scale == "minmax" else [mean - deviation, mean + deviation]
        )
        exact = scaler.fit(scale, np.array(ends), constant, encoder, None)
        fitted = replace(fitted, scaler=replace(exact, factors=fitted.scaler.factors))
    return fitted, constant


def _summary(fills: Floats, means: Floats, limits: Floats, rows: Features) -> _Summary:
    observed = rows.raw if rows.gaps is None else np.where(rows.gaps, np.nan, rows.raw)
    unscaled = transformed(rows.raw, rows.preprocessor.transforms)
    counted = unscaled if rows.weights is None else unscaled[rows.weights > 0]
    clipped = unscaled.clip(*limits) if np.isfinite(limits).any() else unscaled
    return _Summary(
        Moments.of(observed, fills[None], rows.weights),
        Moments.of(clipped, means[None], rows.weights),
        *column_bounds(counted),
        n_gaps=0 if rows.gaps is None else int(rows.gaps.sum()),
    )
