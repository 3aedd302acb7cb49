"""Each cluster in the caller's names and units, and in a line of words."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from app.core.arrays import Ints
from app.core.points import Points
from app.core.scores.profiles import contrasts, typical_rows
from app.errors import InvalidRequestError, counted
from app.formats.table import Name
from app.service.features import Features

_FEATURES_LISTED = 5
_FEATURES_IN_WORDS = 3
_EXAMPLES = 5
# In standard deviations: a smaller difference is not worth a word.
_NOTABLE_EFFECT = 0.3


def check(points: Points) -> None:
    if points.is_matrix:
        raise InvalidRequestError(
            "A precomputed matrix has no columns to profile. Send the rows.", at=["include"]
        )


def describe(
    chosen: Features, points: Points, labels: Ints, clusters: Sequence[Name]
) -> list[dict[str, Any]]:
    """Profile `clusters`, which `labels` count from 0. Shares and means are of all the rows."""
    rows = np.flatnonzero(labels >= 0)
    if not len(rows):
        return []
    found, values, n_rows = contrasts(chosen.raw, labels), points.values, len(labels)
    if len(rows) < n_rows:
        values, labels = values[rows], labels[rows]
    sizes = np.bincount(labels).tolist()
    profiles = []
    for number, typical in enumerate(typical_rows(values, labels, _EXAMPLES)):
        telling = np.argsort(-np.abs(found.effects[number]), kind="stable")[:_FEATURES_LISTED]
        features = [
            {
                "feature": chosen.names[feature],
                "mean": float(found.means[number, feature]),
                "overall_mean": float(found.overall_means[feature]),
                "effect": float(found.effects[number, feature]),
            }
            for feature in telling.tolist()
        ]
        traits = _traits(features, chosen.encoding.indicators[telling].tolist())
        size = sizes[number]
        profiles.append(
            {
                "cluster": clusters[number],
                "size": size,
                "summary": f"{counted(size, 'row')} ({_percent(size / n_rows)}): {traits}.",
                "features": features,
                "examples": [chosen.row_name(row) for row in rows[typical].tolist()],
            }
        )
    return profiles


def _traits(features: Sequence[dict[str, Any]], are_indicators: Sequence[bool]) -> str:
    traits = [
        _trait(is_indicator=is_indicator, **feature)
        for feature, is_indicator in zip(features, are_indicators, strict=True)
        if abs(feature["effect"]) >= _NOTABLE_EFFECT
    ]
    return ", ".join(traits[:_FEATURES_IN_WORDS]) or "close to the average in every column"


def _trait(
    feature: str, mean: float, overall_mean: float, effect: float, is_indicator: bool
) -> str:
    name = " ".join(feature.split())
    if is_indicator:
        return f"{name} in {_percent(mean)} (overall {_percent(overall_mean)})"
    # Two digits of the difference, so that years or timestamps do not read as equal.
    decimals = 1 - math.floor(math.log10(abs(mean - overall_mean) or 1))
    own, overall = (
        f"{value:z,.{max(decimals, 0)}f}" if -12 < decimals < 7 else f"{value:.4g}"
        for value in (mean, overall_mean)
    )
    return f"{'high' if effect > 0 else 'low'} {name} ({own}, overall {overall})"


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"
