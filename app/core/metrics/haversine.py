"""The distance along the Earth's surface, in km, between places given in degrees.

A place becomes a point on the unit sphere, where there is no date line and no pole.
"""

import math
from collections.abc import Iterable

import numpy as np

from app.core.errors import DataError, counted, quote
from app.core.metrics.base import Metric
from app.core.metrics.cosine import Cosine
from app.core.types import Floats

# Longitudes may run from -180 to 180, or from 0 to 360.
_RANGES = (("latitude", -90, 90), ("longitude", -180, 360))


class Haversine(Metric):
    has_mean = is_spherical = needs_root = True
    unit = 6_371.0088
    """The Earth's mean radius."""
    tile = "great_circles"

    def finish(self, totals: Floats) -> Floats:
        return 2 * np.arcsin(np.minimum(np.sqrt(totals) / 2, 1))

    def validate(self, rows: Floats, columns: Iterable[str]) -> Floats:
        if rows.shape[1] != len(_RANGES):
            raise DataError(
                f"Haversine takes two features, but there {'is' if rows.shape[1] == 1 else 'are'} "
                f"{rows.shape[1]:,}. Name the latitude and then the longitude in `features`."
            )
        for values, column, (meaning, low, high) in zip(rows.T, columns, _RANGES, strict=True):
            if (outside := (values < low) | (values > high)).any():
                row = int(np.argmax(outside))
                raise DataError(
                    f"Row {row}, column {quote(column)} holds {values[row]:g}, but a {meaning} is "
                    f"from {low} to {high} ({counted(int(outside.sum()), 'row')} in all). Give "
                    "degrees, and the latitude first.",
                    row,
                    column,
                )
        return rows

    def normalize(self, rows: Floats) -> Floats:
        latitude, longitude = np.radians(rows).T
        across = np.cos(latitude)
        axes = across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)
        return Cosine().normalize(np.column_stack(axes))

    def unfinish(self, distance: float) -> float:
        return (2 * math.sin(distance / 2) if distance < math.pi else distance) ** 2


def to_degrees(directions: Floats) -> Floats:
    x, y, z = directions.T
    radians: Floats = np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
    return np.degrees(radians)


def unwrapped(places: Floats) -> Floats:
    """Return places whose longitudes jump only where there are none, so that means make sense."""
    longitudes = np.sort(places[:, 1] % 360)
    west = np.roll(longitudes, -1)[np.diff(longitudes, append=longitudes[0] + 360).argmax()]
    turned = places[:, 1] % 360 + 360 * (places[:, 1] % 360 < west)
    if np.ptp(turned) >= np.ptp(places[:, 1]) - 1e-9:
        return places
    return np.column_stack([places[:, 0], turned])


def flattened(directions: Floats) -> Floats:
    """Return the places on a map of equal areas (Lambert, 1772), if they are in one hemisphere."""
    middle = directions.mean(axis=0)
    heights = directions @ middle / (np.linalg.norm(middle) or 1)
    if heights.min() <= 0:
        return directions
    east_and_north = np.linalg.svd(middle[None]).Vh[1:]
    on_map: Floats = directions @ east_and_north.T * np.sqrt(2 / (1 + heights))[:, None]
    return on_map
