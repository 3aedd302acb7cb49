"""The best guess at the clusters of wide rows, which are seldom round or far apart.

Embeddings, pixels and text lie on thin, curved sheets, which the graph of neighbors follows.
"""

from dataclasses import replace

import numpy as np

from app.core.cluster.base import Clustering
from app.core.cluster.leiden import Leiden
from app.core.points import Points
from app.core.types import Progress, part_of, silent

_FEWEST_COLUMNS = 48
_FEWEST_ROWS = 40
_MOST_LEVELS = 4
# Of two levels, one has at least this many times the clusters of the other.
_STEP_BETWEEN_LEVELS = 1.5


def is_wide(points: Points) -> bool:
    n_indicators = 0 if points.categories is None else np.count_nonzero(points.categories >= 0)
    is_wide = points.n_columns - n_indicators >= max(_FEWEST_COLUMNS, n_indicators)
    return bool(is_wide) and len(points.distinct) >= _FEWEST_ROWS


class GraphGuess:
    """Leiden's communities of all the rows, from one graph."""

    def __init__(self, method: Leiden, points: Points, progress: Progress) -> None:
        self._points = points
        self.method, self._communities = method.search(points, progress)

    def best(self, ks: range, progress: Progress) -> Clustering:
        counts = self._counts(part_of(progress, 0, 0.9)) if len(ks) > 1 else []
        nearest = min(max(counts[0] if counts else 2, ks[0]), ks[-1])
        return self.sized(next((k for k in counts if k in ks), nearest), part_of(progress, 0.9, 1))

    def levels(self, ks: range, chosen: int) -> list[int]:
        """Return the numbers of clusters of the next best, rising."""
        found = [chosen]
        for k in self._counts(silent):
            if k in ks and all(max(k / each, each / k) >= _STEP_BETWEEN_LEVELS for each in found):
                found.append(k)
        return sorted(found[1 : _MOST_LEVELS + 1])

    def sized(self, k: int, progress: Progress = silent) -> Clustering:
        method = replace(self.method, n_clusters=k)
        return method.partition(self._points, self._communities, progress)

    def _counts(self, progress: Progress) -> list[int]:
        """Return the number of clusters at each resolution, the best first."""
        merits = self._communities.merits(progress)
        best_first = sorted(merits, key=merits.__getitem__, reverse=True)
        return [self._communities.count_at(resolution) for resolution in best_first]
