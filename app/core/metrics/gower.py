"""Gower's (1971) distance for mixed columns: the mean, over those that both rows have, of a
number's difference as a share of its range, and of 1 for a category that differs.
"""

import numpy as np

from app.core.metrics.base import FeatureLayout, Metric
from app.core.types import Flags, Floats


class Gower(Metric):
    unit = 1.0
    tile = "tiles:gower"
    is_definite = False
    inapplicable = ("scale", "pca")
    scale = "minmax"
    ignores_gaps = True

    def pack(self, rows: Floats, gaps: Flags | None, layout: FeatureLayout) -> Floats:
        """Return each number in its range, or category as a code, and then the root of its weight.

        A gap has a weight of 0.
        """
        factors = np.ones(rows.shape[1]) if layout.weights is None else layout.weights
        widths = np.bincount(layout.columns)
        starts = np.cumsum(widths) - widths
        is_kept = ~layout.indicators
        is_kept[starts] = True
        unweighted = rows / factors
        for start, width in zip(starts, widths, strict=True):
            if layout.indicators[start]:
                # An unseen category has no indicator, and so the code 0.
                codes = np.arange(1, width + 1)
                unweighted[:, start] = unweighted[:, start : start + width].round() @ codes
        weights = factors / np.where(layout.indicators, 1, widths[layout.columns])
        is_present = np.ones(rows.shape, bool) if gaps is None else ~gaps
        parts = unweighted * is_present, np.sqrt(weights) * is_present
        return np.stack([part[:, is_kept] for part in parts], axis=2).reshape(len(rows), -1)
