"""The communities of one graph at many resolutions, and the choice among them."""

import functools
import math
from collections.abc import Iterable

import numpy as np
from scipy.sparse.csgraph import connected_components

from app.core.cluster.modularity import Modularity
from app.core.neighbors.network import Network
from app.core.parallel import parallel_map, shared_among
from app.core.points import Points, draw
from app.core.reduction.umap_layout import lay_out
from app.core.scores.silhouette import has_silhouette, silhouette_samples
from app.core.statistics import renumber
from app.core.types import Floats, Ints, Progress, part_of, silent

# The resolutions that are tried are powers of this. These steps run from 0.12 to 14.
_RATIO, _FIRST_STEPS = 1.7, range(-4, 6)
_FURTHEST_STEP = 60
_BISECTIONS = 6
_AXES_OF_THE_MAP = 5
# On average. In smaller groups, a high silhouette shows only that each row has a nearest.
_FEWEST_ROWS_IN_EACH = 5
_A_FEW = 3
# Kaufman and Rousseeuw (1990) call the structure reasonable from this silhouette on.
_PLAIN_STRUCTURE = 0.5
_ROWS_TO_SCORE = 5_000
_COST_OF_AN_EDGE = 200


class Communities:
    """Labels are those of the points, which are distinct. Each resolution is fitted once."""

    def __init__(self, points: Points, network: Network, volumes: Floats, seed: int) -> None:
        self._points, self.network, self._seed = points, network, seed
        self._modularity = Modularity(network.edges, volumes)
        self._found: dict[float, Ints] = {}
        self._merits: dict[float, float] | None = None

    def at(self, resolution: float, progress: Progress = silent) -> Ints:
        if resolution not in self._found:
            by_node = self._modularity.maximise(resolution, self._seed, progress=progress)
            self._found[resolution] = renumber(by_node[self.network.nodes])[0].astype(np.int32)
        return self._found[resolution].astype(np.int64)

    def count_at(self, resolution: float) -> int:
        return int(self.at(resolution).max()) + 1

    def modularity(self, labels: Ints) -> float:
        return self._modularity.of(self.network.by_node(labels))

    @functools.cached_property
    def components(self) -> Ints:
        """The graph's connected parts, which no resolution joins."""
        by_node = connected_components(self.network.to_sparse(), connection="strong")[1]
        return renumber(by_node[self.network.nodes].astype(np.int64))[0]

    def sized(self, count: int, progress: Progress = silent) -> Ints:
        """Return this many communities, which must be more than the components."""
        fewer, more, step = -math.inf, math.inf, 0.0
        for trial in range(_FURTHEST_STEP):
            self.at(_RATIO**step, part_of(progress, 1 - 0.8**trial, 1 - 0.8 ** (trial + 1)))
            if (found := self.count_at(_RATIO**step)) == count:
                return self.at(_RATIO**step)
            fewer, more = (step, more) if found < count else (fewer, step)
            if more - fewer <= 2**-_BISECTIONS:
                break
            step = float(np.clip((fewer + more) / 2, step - 1, step + 1))
        finer = self.at(_RATIO**more) if more < math.inf else np.arange(len(self._points))
        merged = self._modularity.merged(self.network.by_node(finer), count)
        return renumber(merged[self.network.nodes])[0]

    def best_resolution(self, progress: Progress = silent) -> float:
        merits = self.merits(progress) if self._points.metric.is_distance else {}
        return max(merits, key=merits.__getitem__, default=1.0)

    def merits(self, progress: Progress = silent) -> dict[float, float]:
        """Rate each resolution that parts the rows, from coarse to fine."""
        if self._merits is None:
            self._merits = self._rate(progress)
        return self._merits

    def _rate(self, progress: Progress) -> dict[float, float]:
        points, seed, steps = self._points, self._seed, _FIRST_STEPS
        if len(points) < 3:
            return {}
        # Fine detail within a cluster would favour cutting it up.
        mapping = part_of(progress, 0, 0.4)
        on_map = lay_out(self.network, points, _AXES_OF_THE_MAP, 0, seed, mapping, decay=1)
        rows = draw(len(points), _ROWS_TO_SCORE, np.random.default_rng(seed))
        scored = points.subset(rows)
        views = scored.as_euclidean() if points.metric.has_mean else scored, Points.of(on_map[rows])
        scores: dict[float, Floats] = {}
        progress, new = part_of(progress, 0.4, 1), list(steps)
        while True:
            scores |= self._score(
                (_RATIO**step for step in new), rows, views, part_of(progress, 0, 0.8)
            )
            if not scores:
                return {}
            merits = dict(sorted(zip(scores, _merits(np.array([*scores.values()])), strict=True)))
            best = self.count_at(max(merits, key=merits.__getitem__))
            coarsest, finest = (self.count_at(_RATIO**step) for step in (steps[0], steps[-1]))
            # Many rows, or many clusters, can put the best beyond the resolutions tried.
            n_parts = int(self.components.max()) + 1
            may_be_coarser = best == coarsest or coarsest > n_parts + _A_FEW
            if may_be_coarser and coarsest > max(n_parts, 2) and steps[0] > -_FURTHEST_STEP:
                steps, new = range(steps[0] - 2, steps.stop), [steps[0] - 2, steps[0] - 1]
            elif best == finest and _RATIO ** steps[-1] in scores and steps[-1] < _FURTHEST_STEP:
                steps, new = range(steps[0], steps.stop + 2), [steps.stop, steps.stop + 1]
            else:
                return merits
            progress = part_of(progress, 0.8, 1)

    def _score(
        self, resolutions: Iterable[float], rows: Ints, views: Iterable[Points], progress: Progress
    ) -> dict[float, Floats]:
        tried = list(resolutions)
        cost = len(tried) * int(self.network.edges.starts[-1]) * _COST_OF_AN_EDGE
        reports = shared_among(len(tried), progress)
        found = parallel_map(
            lambda n: renumber(self.at(tried[n], reports[n])[rows])[0], range(len(tried)), cost
        )
        most = max(len(self._points) // _FEWEST_ROWS_IN_EACH, 2)
        kept = {
            each: labels
            for each, labels in zip(tried, found, strict=True)
            if has_silhouette(labels) and self.count_at(each) <= most
        }
        if not kept:
            return {}
        means = [
            silhouette_samples(view, list(kept.values()), silent).mean(axis=1) for view in views
        ]
        return dict(zip(kept, np.transpose(means), strict=True))


def _merits(silhouettes: Floats) -> list[float]:
    """Take a line for each resolution: its silhouette among the rows, and that on a map.

    The first favours round clusters, and the second any that are apart. Unless the first leaves no
    doubt, each is standardised and they are added.
    """
    # Between two partitions the sums can tie, and then the rows decide, not the rounding.
    weights = [1, 0 if silhouettes[:, 0].max() > _PLAIN_STRUCTURE else 0.999]
    offsets = silhouettes - silhouettes.mean(axis=0)
    return list((offsets / np.maximum(silhouettes.std(axis=0), 1e-12) * weights).sum(axis=1))
