"""Clusters of series as curves, and their shapes in words."""

from collections.abc import Sequence

import numpy as np

from app.core.distances import distances_to
from app.core.types import Floats, Ints
from app.service.inputs.data import Prepared

# Fewer standardised columns are as likely the answers to a survey.
_FEWEST_STEPS = 30
_BAND = (0.1, 0.9)
_ROWS_COMPARED = 100
# In the curve's own deviations.
_TREND, _SHARP = 1, 3


def are_series(data: Prepared) -> bool:
    scaler = data.features.preprocessor.scaler
    by_shape = scaler.by_row is not None and scaler.by_row.all() and scaler.total is None
    is_pivoted = data.table.log is not None and data.table.log.grouping.pivot is not None
    is_long = len(data.features.names) >= _FEWEST_STEPS or is_pivoted
    return data.points.metric.is_series or bool(by_shape and is_long)


def curves(data: Prepared, labels: Ints) -> Floats:
    """Return for each cluster the low edge of its band, its typical curve, and the high edge."""
    features, scaler = data.features, data.features.preprocessor.scaler
    shapes = features.raw if scaler.by_row is None else scaler.shapes(features.raw)
    found = []
    for cluster in range(labels.max() + 1):
        rows = np.flatnonzero(labels == cluster)
        low, high = np.quantile(shapes[rows], _BAND, axis=0)
        typical = shapes[rows].mean(axis=0)
        if data.points.metric.is_series:
            # A mean would flatten peaks that come at different times, so the medoid stands in.
            some = data.points.subset(rows := rows[:: len(rows) // _ROWS_COMPARED + 1])
            typical = shapes[
                rows[np.argmin([distances_to(some, n).sum() for n in range(len(rows))])]
            ]
        found.append([low, typical, high])
    return np.array(found)


def in_words(curve: Floats, overall: Floats, steps: Sequence[str]) -> list[str]:
    if not curve.std():
        return ["flat"]
    shape, third = (curve - curve.mean()) / curve.std(), max(len(curve) // 3, 1)
    trend = shape[-third:].mean() - shape[:third].mean()
    words = ["rising" if trend > 0 else "falling"] if abs(trend) > _TREND else []
    peak, dip, apart = (int(each.argmax()) for each in (shape, -shape, np.abs(curve - overall)))
    words.append(f"{'a sharp peak' if shape[peak] > _SHARP else 'highest'} at {steps[peak]}")
    words.append(f"{'a sharp dip' if shape[dip] < -_SHARP else 'lowest'} at {steps[dip]}")
    if (lead := curve[apart] - overall[apart]) and apart not in (peak, dip):
        words.append(f"furthest {'above' if lead > 0 else 'below'} the rest at {steps[apart]}")
    return words
