"""Degrees east, counted on from the emptiest meridian, so that no date line parts neighbors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.metrics import HAVERSINE
from app.core.preprocessing.column_types.base import Detected, no_values
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Progress, silent


@dataclass(frozen=True)
class Longitude(Number):
    west: float = -180

    is_amount = False
    sides, moves = ("western", "eastern"), ("further west", "further east")

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        if "lon" not in name.lower() and "lng" not in name.lower():
            return None
        if (place := place_in(table)) is None or place[1] != name:
            return None
        return Detected(cls.of(table, name), "A longitude.")

    @classmethod
    def of(cls, table: Columns, name: str) -> Self:
        degrees = Number.of(table, name).encode(table, silent)
        if not len(degrees := np.unique(degrees[~np.isnan(degrees)])):
            raise no_values(name)
        gaps = np.diff(degrees, prepend=degrees[-1] - 360)
        west = degrees[gaps.argmax()] - gaps.max() / 2
        return cls(
            name, True, float(west - 360 * (west >= 0 and gaps.argmax() > 0 and degrees[0] < 0))
        )

    def encode(self, table: Columns, progress: Progress) -> Floats:
        degrees = super().encode(table, progress)
        turned: Floats = degrees - 360 * ((degrees - self.west) // 360)
        return turned

    def shown(self, mean: float, other: float) -> tuple[str, str]:
        return super().shown((mean + 180) % 360 - 180, (other + 180) % 360 - 180)


def place_in(table: Columns) -> tuple[str, str] | None:
    """Return the latitude and the longitude, if one column of each has such a name and range."""
    if (names := HAVERSINE.choose_features(table.number_names)) is table.number_names:
        return None
    north, east = (np.abs(table.numbers[:, table.number_positions[name]]) for name in names)
    return None if (north > 90).any() or (east > 360).any() else (names[0], names[1])
