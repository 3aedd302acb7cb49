"""The features that a model's profiles list, averaged over new rows."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from app.core.preprocessing.encoder import Encoder
from app.core.types import Floats, Ints
from app.formats.parts import Parts
from app.service.models.loading import SavedModel
from app.service.schemas.evaluate import Profile

_Degrees = TypeVar("_Degrees", float, Floats)

Means = dict[tuple[int | None, str], float]
"""By cluster, or None for all the labelled rows, and by feature. One with no value is absent."""


def of(
    model: SavedModel, parts: Parts, rows: Ints, clusters: Ints, profiles: Mapping[int, Profile]
) -> Means:
    """`rows` are the labelled ones, in order, and `clusters` are their labels."""
    preprocessor, scaler = model.preprocessor, model.preprocessor.scaler
    if scaler.by_row is not None or (preprocessor.metric.ignores_length and not scaler.shift.any()):
        # These clusters are of shapes or proportions, which a mean amount does not describe.
        return {}
    # New rows need not have the columns that the fit only described.
    owners = dict(zip(preprocessor.encoder.names, preprocessor.encoder.owners, strict=True))
    fitted: Means = {}
    for number, profile in profiles.items():
        for each in (each for each in profile.features if each.feature in owners):
            fitted |= {(number, each.feature): each.mean, (None, each.feature): each.overall_mean}
    encoder = Encoder(
        list({owners[name].name: owners[name] for _, name in fitted}.values()),
        preprocessor.encoder.na_values,
    )
    positions = {name: position for position, name in enumerate(encoder.names)}
    longitude = preprocessor.encoder.names[1] if preprocessor.metric.is_geographic else None
    fill_values = dict(zip(preprocessor.encoder.names, preprocessor.fill_values(), strict=True))
    sums, counts = dict.fromkeys(fitted, 0.0), dict.fromkeys(fitted, 0)
    for span, part in parts.split(len(encoder.names)) if fitted else ():
        own = slice(*np.searchsorted(rows, [span.start, span.stop]))
        raw = encoder.transform(part)[rows[own] - span.start]
        if not preprocessor.ignores_gaps:
            # The fit's means count its filled gaps, so the same rows must give the same means.
            raw = np.where(np.isnan(raw), [fill_values[name] for name in encoder.names], raw)
        members = {number: np.flatnonzero(clusters[own] == number) for number in profiles}
        for key, center in fitted.items():
            cluster, name = key
            cells = raw[slice(None) if cluster is None else members[cluster], positions[name]]
            # A cluster may lie across the date line.
            cells = center + _wrapped(cells - center) if name == longitude else cells
            sums[key] += float(np.nansum(cells))
            counts[key] += int(np.count_nonzero(~np.isnan(cells)))
    means = {key: sums[key] / count for key, count in counts.items() if count}
    return {key: _wrapped(mean) if key[1] == longitude else mean for key, mean in means.items()}


def _wrapped(degrees: _Degrees) -> _Degrees:
    return (degrees + 180) % 360 - 180
