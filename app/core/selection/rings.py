"""Groups that lie around one another, as rings and shells do.

One bridge of rows hides the valley between two of them. The distances from the center do not mind
a bridge, because they pool the whole length of the valley.
"""

import numpy as np

from app.core.neighbors.density_estimate import FEWEST_ROWS
from app.core.neighbors.graph import kneighbors_graph
from app.core.points import Points
from app.core.statistics import renumber
from app.core.types import Floats, Ints

# In the root of a count, whose standard deviation is a half. Chance seldom makes one so deep.
_LEAST_DEPTH = 3
# Cohen's kappa between a row's ring and that of the row in the nearest direction is 0 for true
# rings, and near 1 for the ends and the sides of one ellipse.
_MOST_KAPPA = 0.2
# Of the directions' variance, the share off their first axis. Nothing lies around a line.
_LEAST_SPREAD = 0.25


def nested_groups(values: Floats) -> Ints:
    rows = values - values.mean(axis=0)
    radii = np.linalg.norm(rows, axis=1)
    # Radii that differ only by rounding are then equal.
    steps = (radii / (radii.max() + 1e-300)).round(6)
    counts, edges = np.histogram(steps, round(4 * len(rows) ** (1 / 3)))
    heights = np.sqrt(np.convolve(counts, np.ones(3), "same"))
    middles = (edges[:-1] + edges[1:]) / 2
    rings = renumber(np.searchsorted(middles[_valleys(heights)], steps))[0]
    has_rings = rings.any() and np.bincount(rings).min() >= FEWEST_ROWS
    return rings * bool(has_rings and _go_round(rings, rows / (radii[:, None] + 1e-300)))


def _go_round(rings: Ints, directions: Floats) -> bool:
    """Say if the rings lie in the same directions from the center, and not along one line."""
    variances = np.linalg.eigvalsh(directions.T @ directions)
    nearest = kneighbors_graph(Points.of(directions), 1).indices[:, 0]
    by_chance = np.square(np.bincount(rings) / len(rings)).sum()
    kappa = (np.mean(rings == rings[nearest]) - by_chance) / (1 - by_chance)
    return bool(kappa < _MOST_KAPPA and variances[:-1].sum() > _LEAST_SPREAD * variances.sum())


def _valleys(heights: Floats) -> list[int]:
    """Cut at the deepest place, and then look on each side of it."""
    rims = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    at = int((rims - heights).argmax())
    if rims[at] - heights[at] < _LEAST_DEPTH:
        return []
    return [*_valleys(heights[:at]), at, *(at + each for each in _valleys(heights[at:]))]
