"""The rows from which a density is estimated: not too many, not too wide, and without ties."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct

from app.core.neighbors.density_estimate import FEWEST_ROWS
from app.core.neighbors.outliers import outliers
from app.core.neighbors.ties import Ties, without_repeats
from app.core.points import Points, draw
from app.core.reduction.axes import classical_mds, principal_components
from app.core.types import Flags, Floats, Ints

MOST_COLUMNS = 50
_MOST_ROWS = 10_000
# In wider rows, more would show no valleys either.
_MOST_WIDE_ROWS = 4_000
# Finding coordinates for distances takes cubic time.
MOST_ROWS_OF_DISTANCES = 1_500
# The most that the estimate keeps for each row: its neighbors, and those of its edges.
_BYTES_PER_ROW = 14_000


@dataclass(frozen=True)
class Sample:
    drawn: Ints
    """The numbers of the rows that were drawn from all the points."""
    kept: Flags
    """Those of them that are evidence: no outliers, no repeats, and if possible no filled gaps."""
    plain: Points
    """The kept rows as they are, but Euclidean whatever the metric of all the points."""
    points: Points
    """The same with their ties spread, in coordinates of their own."""
    is_discrete: bool = False
    """Whether some of the columns are still categories, ratings or the like."""
    has_related_categories: bool = False

    @classmethod
    def of(cls, points: Points, seed: int) -> "Sample":
        rng = np.random.default_rng(seed)
        drawn = draw(len(points), sample_size(points), rng)
        part = points.subset(drawn)
        kept = ~outliers(part)
        if points.metric.is_matrix:
            axes = classical_mds(part.subset(kept).values, MOST_COLUMNS)
            # Null data that copies each column would copy the groups along a principal axis too.
            # This rotation keeps the distances, and mixes the axes.
            plain = Points.of(dct(axes, norm="ortho"))
            return cls(drawn, kept, plain, plain)
        if points.metric.is_geographic:
            part = Points.of(points.metric.flattened(part.values))
        part = part.as_euclidean()
        if len(part) < FEWEST_ROWS:
            return cls(drawn, kept, part.subset(kept), Points.of(_narrow(part.values[kept])))
        if np.count_nonzero(firsts := kept & without_repeats(part)) >= FEWEST_ROWS:
            kept = firsts
        # If most rows have a gap, what fills the gaps is spread as any other tie is.
        if np.count_nonzero(whole := kept & _without_filled_numbers(part)) >= kept.sum() / 2:
            kept = whole
        plain = part.subset(kept)
        ties = Ties(plain)
        spread = Points.of(_narrow(ties.spread(rng)))
        is_discrete = bool((ties.is_discrete & ties.is_evidence).any())
        return cls(drawn, kept, plain, spread, is_discrete, ties.has_related_categories)

    @property
    def rows(self) -> Ints:
        return self.drawn[self.kept]

    @staticmethod
    def memory(points: Points) -> int:
        """Estimate the bytes that the sample and its density estimate need."""
        width = sample_size(points) if points.metric.is_matrix else points.n_columns
        return sample_size(points) * (_BYTES_PER_ROW + 5 * 8 * width)


def sample_size(points: Points) -> int:
    most = _MOST_ROWS if points.as_euclidean().n_columns <= MOST_COLUMNS else _MOST_WIDE_ROWS
    return min(len(points), MOST_ROWS_OF_DISTANCES if points.metric.is_matrix else most)


def _without_filled_numbers(points: Points) -> Flags:
    if points.gaps is None:
        return np.ones(len(points), bool)
    numbers = slice(None) if points.categories is None else points.categories < 0
    return np.logical_not(points.gaps[:, numbers].any(axis=1))


def _narrow(values: Floats) -> Floats:
    """Of very many columns, keep the principal axes."""
    if values.shape[1] <= MOST_COLUMNS:
        return values
    return principal_components(values - values.mean(axis=0), min(MOST_COLUMNS, len(values)))
