"""Giving new rows coordinates: by a linear map, or among their neighbors on a fitted map."""

from dataclasses import dataclass, fields

import numpy as np

from app.core.metrics import COSINE
from app.core.neighbors.approximate import Cells
from app.core.neighbors.graph import find_copies, kneighbors
from app.core.parallel import spans
from app.core.points import ROUNDING, Points, require_measurable
from app.core.types import Floats, State

_NEIGHBORS = 10
_ROWS_AT_ONCE = 4_096


@dataclass(frozen=True)
class Projection:
    """Each matrix has a row for each component."""

    mean: Floats
    forward: Floats
    backward: Floats
    of_directions: bool = False
    """Whether rows are first brought to unit length."""

    @classmethod
    def from_state(cls, state: State, prefix: str = "placer_") -> "Projection":
        mean, forward, backward, of_directions = (state[prefix + part.name] for part in fields(cls))
        return cls(mean, forward, backward, bool(of_directions))

    def state(self, prefix: str = "placer_") -> State:
        return {prefix + name: np.asarray(part) for name, part in vars(self).items()}

    def transform(self, rows: Floats) -> Floats:
        centered = (COSINE.normalize(rows) if self.of_directions else rows) - self.mean
        return centered @ self.forward.T

    def inverse_transform(self, coordinates: Floats) -> Floats:
        return coordinates @ self.backward + self.mean


@dataclass(frozen=True)
class NeighborMap:
    points: Points
    coordinates: Floats
    cells: Cells | None = None
    """If given, the search among the points is approximate."""

    @classmethod
    def from_state(cls, state: State) -> "NeighborMap":
        return cls(Points.from_state(state), state["coordinates"], Cells.from_state(state))

    def state(self) -> State:
        cells = self.cells.state() if self.cells else {}
        return self.points.state() | {"coordinates": self.coordinates} | cells

    def transform(self, rows: Floats) -> Floats:
        values = require_measurable(self.points.transform(rows), self.points.metric)
        parts = spans(len(values), _ROWS_AT_ONCE)
        return np.vstack([self._interpolate(values[start:stop]) for start, stop in parts])

    def _interpolate(self, values: Floats) -> Floats:
        """A plain mean of neighbors from two clusters would fall in the gap between.

        So the medoid of the neighbors is found first, and the others count by their nearness to it.
        """
        found = kneighbors(self.points, values, min(_NEIGHBORS, len(self.points)), self.cells)
        distances = np.maximum(found.distances, ROUNDING**2)
        weights = np.square(distances[:, :1] / distances)
        on_map = self.coordinates[found.indices]
        gaps = np.square(on_map[:, :, None] - on_map[:, None]).sum(axis=3)
        medoids = np.einsum("rij,rj->ri", np.sqrt(gaps), weights).argmin(axis=1)
        weights /= np.square(1 + gaps[np.arange(len(on_map)), medoids])
        means = np.einsum("ri,rid->rd", weights, on_map) / weights.sum(axis=1, keepdims=True)
        is_copy, originals = found.distances[:, 0] <= ROUNDING, found.indices[:, 0]
        if not self.points.metric.is_definite:
            is_copy, originals = find_copies(self.points, values)
        return np.where(is_copy[:, None], self.coordinates[originals], means)
