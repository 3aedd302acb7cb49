"""Each cluster in the caller's names and units, and in a line of words."""

import math
from collections.abc import Sequence

import numpy as np

from app.core.errors import counted
from app.core.scores.profiles import contrasts, typical_rows
from app.core.types import Ints
from app.formats.table import Name
from app.service.data import Data
from app.service.schemas.evaluate import Profile, ProfileFeature

_FEATURES_LISTED = 5
_FEATURES_IN_WORDS = 3
_EXAMPLES = 5
# In standard deviations: a smaller difference is not worth a word.
_NOTABLE_EFFECT = 0.3


def check(data: Data) -> None:
    data.require_columns("profile", "", "include")


def describe(data: Data, labels: Ints, clusters: Sequence[Name]) -> list[Profile]:
    """Profile `clusters`, which `labels` count from 0. Shares and means are of all the rows."""
    rows, encoder = np.flatnonzero(labels >= 0), data.features.preprocessor.encoder
    if not len(rows):
        return []
    found, values, n_rows = contrasts(data.features.raw, labels), data.points.values, len(labels)
    if len(rows) < n_rows:
        values, labels = values[rows], labels[rows]
    sizes = np.bincount(labels).tolist()
    profiles = []
    for number, typical in enumerate(typical_rows(values, labels, _EXAMPLES)):
        telling = np.argsort(-np.abs(found.effects[number]), kind="stable")[:_FEATURES_LISTED]
        features = [
            ProfileFeature(
                feature=encoder.names[feature],
                mean=found.means[number, feature],
                overall_mean=found.overall_means[feature],
                effect=found.effects[number, feature],
            )
            for feature in telling.tolist()
        ]
        traits = [
            _trait(feature, is_indicator)
            for feature, is_indicator in zip(features, encoder.indicators[telling], strict=True)
            if abs(feature.effect) >= _NOTABLE_EFFECT
        ]
        words = ", ".join(traits[:_FEATURES_IN_WORDS]) or "close to the average in every column"
        size = sizes[number]
        profiles.append(
            Profile(
                cluster=clusters[number],
                size=size,
                summary=f"{counted(size, 'row')} ({_percent(size / n_rows)}): {words}.",
                features=features,
                examples=[data.row_name(row) for row in rows[typical].tolist()],
            )
        )
    return profiles


def _trait(feature: ProfileFeature, is_indicator: bool) -> str:
    name, mean, overall_mean = " ".join(feature.feature.split()), feature.mean, feature.overall_mean
    if is_indicator:
        return f"{name} in {_percent(mean)} (overall {_percent(overall_mean)})"
    # Two digits of the difference, so that years or timestamps do not read as equal.
    decimals = 1 - math.floor(math.log10(abs(mean - overall_mean) or 1))
    own, overall = (
        f"{value:z,.{max(decimals, 0)}f}" if -12 < decimals < 7 else f"{value:.4g}"
        for value in (mean, overall_mean)
    )
    return f"{'high' if feature.effect > 0 else 'low'} {name} ({own}, overall {overall})"


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"
