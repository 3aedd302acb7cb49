"""The rows on which evidence is weighed: not too many, not too wide, and without ties."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from app.core.arrays import Floats, Ints
from app.core.groups import count_distinct
from app.core.points import Points
from app.core.reduction.axes import principal_axes
from app.core.reduction.centered import Centered

MOST_COLUMNS = 50
_MOST_ROWS = 10_000
# Finding coordinates for distances takes cubic time.
_MOST_ROWS_OF_DISTANCES = 1_500
# So few distinct rows, or values in a column, are kinds of thing and not rounded measures.
_FEW_KINDS_OF_ROW = 15
_FEW_KINDS_OF_VALUE = 3
_BLUR_OF_KINDS = 0.05
# The most that the evidence keeps for each row: its neighbors, and those of its edges.
_BYTES_PER_ROW = 14_000


@dataclass(frozen=True)
class Sample:
    rows: Ints
    """Their numbers among all the points."""
    points: Points
    """Euclidean whatever the metric of all the points, and in coordinates of their own."""

    @classmethod
    def of(cls, points: Points, seed: int) -> "Sample":
        rng = np.random.default_rng(seed)
        rows = draw(len(points), sample_size(points), rng)
        values = points.subset(rows).values
        values = coordinates(values) if points.is_matrix else _narrow(_unrounded(values, rng))
        return cls(rows, Points.of(values, "euclidean"))

    @staticmethod
    def memory(points: Points) -> int:
        """Estimate the bytes that the sample and the evidence from it need."""
        width = sample_size(points) if points.is_matrix else points.n_columns
        return sample_size(points) * (_BYTES_PER_ROW + 5 * 8 * width)


def sample_size(points: Points) -> int:
    return min(len(points), _MOST_ROWS_OF_DISTANCES if points.is_matrix else _MOST_ROWS)


def draw(n_rows: int, most: int, rng: np.random.Generator) -> Ints:
    return np.arange(n_rows) if n_rows <= most else np.sort(rng.choice(n_rows, most, replace=False))


def coordinates(distances: Floats) -> Floats:
    """Return rows at about these distances, by classical scaling."""
    products = -np.square(distances) / 2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    spreads, axes = eigh(products)
    kept = np.flatnonzero(spreads >= 1e-9 * spreads[-1])[-MOST_COLUMNS:]
    rows: Floats = axes[:, kept] * np.sqrt(np.maximum(spreads[kept], 0))
    return rows


def _narrow(values: Floats) -> Floats:
    """Leave out the constant columns, and of very many keep the principal axes."""
    varies = np.ptp(values, axis=0) > 0
    if varies.any():
        values = values[:, varies]
    if values.shape[1] <= MOST_COLUMNS:
        return values
    centered = Centered.of(np.ascontiguousarray(values))
    return centered.project(principal_axes(centered, min(MOST_COLUMNS, len(values))).directions).T


def _unrounded(values: Floats, rng: np.random.Generator) -> Floats:
    """Spread each value over the step that it was rounded to, or every step would be a gap."""
    if count_distinct(values, _FEW_KINDS_OF_ROW + 1) <= _FEW_KINDS_OF_ROW:
        return values
    steps = np.array([_step(column) for column in values.T])
    spread: Floats = values + steps * rng.uniform(-0.5, 0.5, values.shape)
    return spread


def _step(column: Floats) -> float:
    gaps = np.diff(np.unique(column))
    if not len(gaps):
        return 0
    step = float(np.quantile(gaps, 0.5, method="lower"))
    return step * _BLUR_OF_KINDS if len(gaps) < _FEW_KINDS_OF_VALUE else step
