"""Rows in the form that Gower's distance compares."""

import numpy as np

from app.core.preprocessing.encoder import Encoder
from app.core.types import Flags, Floats


def pack(values: Floats, gaps: Flags | None, encoder: Encoder, factors: Floats | None) -> Floats:
    """Return each number in its range, or category as a code, and then the root of its weight.

    `values` are scaled by their ranges and then by `factors`. A gap has a weight of 0.
    """
    factors = np.ones(values.shape[1]) if factors is None else factors
    starts = np.flatnonzero(np.diff(encoder.column_numbers, prepend=-1))
    is_kept = ~encoder.indicators
    is_kept[starts] = True
    unweighted = values / factors
    for source, start in zip(encoder.sources, starts, strict=True):
        if source.categories is not None:
            # An unseen category has no indicator, and so the code 0.
            width = len(source.categories)
            unweighted[:, start] = unweighted[:, start : start + width].round() @ np.arange(
                1, width + 1
            )
    weights = factors / [owner.length or 1 for owner in encoder.owners]
    is_present = np.ones(values.shape, bool) if gaps is None else ~gaps
    parts = unweighted * is_present, np.sqrt(weights) * is_present
    return np.stack([part[:, is_kept] for part in parts], axis=2).reshape(len(values), -1)
