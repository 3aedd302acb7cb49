"""The rows from which a density is estimated: not too many, not too wide, and without ties."""

from dataclasses import dataclass

import numpy as np

from app.core.points import Points, draw
from app.core.preprocessing.jitter import jitter
from app.core.reduction.axes import classical_mds, principal_components
from app.core.types import Floats, Ints

MOST_COLUMNS = 50
_MOST_ROWS = 10_000
# Finding coordinates for distances takes cubic time.
_MOST_ROWS_OF_DISTANCES = 1_500
# The most that the estimate keeps for each row: its neighbors, and those of its edges.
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
        values = (
            classical_mds(values, MOST_COLUMNS)
            if points.metric.is_matrix
            else _narrow(jitter(values, rng))
        )
        return cls(rows, Points.of(values))

    @staticmethod
    def memory(points: Points) -> int:
        """Estimate the bytes that the sample and its density estimate need."""
        width = sample_size(points) if points.metric.is_matrix else points.n_columns
        return sample_size(points) * (_BYTES_PER_ROW + 5 * 8 * width)


def sample_size(points: Points) -> int:
    return min(len(points), _MOST_ROWS_OF_DISTANCES if points.metric.is_matrix else _MOST_ROWS)


def _narrow(values: Floats) -> Floats:
    """Leave out the constant columns, and of very many keep the principal axes."""
    varies = np.ptp(values, axis=0) > 0
    if varies.any():
        values = values[:, varies]
    if values.shape[1] <= MOST_COLUMNS:
        return values
    return principal_components(values, min(MOST_COLUMNS, len(values)))
