"""The distance along the Earth's surface, in km, between places given in degrees.

A place becomes a point on the unit sphere, where there is no date line and no pole.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from app.core.errors import DataError, Message, ParameterError, quote
from app.core.metrics.base import Metric
from app.core.metrics.cosine import Cosine
from app.core.types import Floats

# Longitudes may run from -180 to 180, or from 0 to 360.
_RANGES = (("latitude", -90, 90), ("longitude", -180, 360))
_NAMES = ({"lat", "latitude"}, {"lon", "lng", "long", "longitude"})
_HINT = "Name the latitude and then the longitude in `features`."


class Haversine(Metric):
    has_mean = is_spherical = needs_root = True
    unit = 6_371.0088
    """The Earth's mean radius."""
    tile = "tiles:great_circles"
    inapplicable = ("scale", "pca", "transforms", "column_weights")
    scale = "none"
    fills_gaps, is_geographic = False, True
    why_no_filling = "a place cannot be guessed"

    def choose_features(self, names: Sequence[str]) -> Sequence[str]:
        found = [[name for name in names if _words(name) & words] for words in _NAMES]
        return [name for [name] in found] if list(map(len, found)) == [1, 1] else names

    def require_features(self, are_amounts: Mapping[str, bool]) -> None:
        for name, is_amount in are_amounts.items():
            if not is_amount:
                message = Message(f"Column {quote(name)} holds no degrees.", _HINT, column=name)
                raise ParameterError(message, "features")
        latitude, longitude = _NAMES
        first, *others = map(_words, are_amounts)
        if len(others) == 1 and first & longitude and others[0] & latitude and not first & latitude:
            remedy = {"features": list(are_amounts)[::-1]}
            message = Message("By their names, the longitude comes first.", _HINT, remedy=remedy)
            raise ParameterError(message, "features")

    def finish(self, totals: Floats) -> Floats:
        return 2 * np.arcsin(np.minimum(np.sqrt(totals) / 2, 1))

    def validate(self, rows: Floats, columns: Iterable[str]) -> Floats:
        if rows.shape[1] != len(_RANGES):
            count = f"{'is' if rows.shape[1] == 1 else 'are'} {rows.shape[1]:,}"
            raise DataError(Message(f"Haversine takes two features, but there {count}.", _HINT))
        for values, column, (meaning, low, high) in zip(rows.T, columns, _RANGES, strict=True):
            if (outside := (values < low) | (values > high)).any():
                row = int(np.argmax(outside))
                cause = f"holds {values[row]:g}, but a {meaning} is from {low} to {high}"
                advice, n_rows = "Give degrees, and the latitude first.", int(outside.sum())
                raise DataError(Message(cause, advice, column=column, row=row, n_rows=n_rows))
        return rows

    def normalize(self, rows: Floats) -> Floats:
        latitude, longitude = np.radians(rows).T
        across = np.cos(latitude)
        axes = across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)
        return Cosine().normalize(np.column_stack(axes))

    def unfinish(self, distance: float) -> float:
        return (2 * math.sin(distance / 2) if distance < math.pi else distance) ** 2

    def denormalize(self, values: Floats) -> Floats:
        x, y, z = values.T
        radians: Floats = np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        return np.degrees(radians)

    def unwrapped(self, rows: Floats) -> Floats:
        """Have the longitudes jump only where there are no places."""
        longitudes = np.sort(rows[:, 1] % 360)
        west = np.roll(longitudes, -1)[np.diff(longitudes, append=longitudes[0] + 360).argmax()]
        turned = rows[:, 1] % 360 + 360 * (rows[:, 1] % 360 < west)
        if np.ptp(turned) >= np.ptp(rows[:, 1]) - 1e-9:
            return rows
        return np.column_stack([rows[:, 0], turned])

    def flattened(self, values: Floats) -> Floats:
        """Map places that are in one hemisphere with equal areas (Lambert, 1772)."""
        middle = values.mean(axis=0)
        heights = values @ middle / (np.linalg.norm(middle) or 1)
        if heights.min() <= 0:
            return values
        east_and_north = np.linalg.svd(middle[None]).Vh[1:]
        on_map: Floats = values @ east_and_north.T * np.sqrt(2 / (1 + heights))[:, None]
        return on_map

    def wrapped(self, means: Floats, like: Floats) -> Floats:
        west = 0 if like[:, 1].max() > 180 else -180
        wrapped = means.copy()
        is_beyond = (means[..., 1] < west) | (means[..., 1] > west + 360)
        wrapped[..., 1] = np.where(is_beyond, (means[..., 1] - west) % 360 + west, means[..., 1])
        return wrapped


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)}
