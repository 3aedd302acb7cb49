"""The rows' density at several scales, from their nearest neighbors, and its modes.

Modes are merged in order of density unless the valley between them is significant. This is merging
by persistence (Chazal, Guibas, Oudot and Skraba, 2013), with a likelihood ratio for the depth.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from app.core.cluster.linkage import shortest_edges
from app.core.kernels.modes import merge_modes
from app.core.neighbors.graph import NeighborGraph, kneighbors, kneighbors_graph
from app.core.parallel import spans
from app.core.points import Points
from app.core.statistics import count_distinct, renumber
from app.core.types import Floats, Ints, silent

FEWEST_ROWS = 24
SCALES = (2, 4, 8, 16, 32, 64)
_ROWS_PER_NEIGHBOR = 6
_EDGES_PER_ROW = 5
_FEWEST_ROWS_IN_A_MODE = 8
_LEAST_SHARE_IN_A_MODE = 1 / 200
# In noise, the best valley's evidence stays under this times the log of the places to look.
_CHANCE = 0.55
# Chance valleys come in an unbroken run of sizes. Real ones stand this many times above the next.
_STEP = 1.8
# The median squared difference between two levels at scale 4, in random rows.
_ROUGHNESS_OF_CHANCE = 0.22
# One thin spot breaks a curve, while an area needs a whole line of them. So chance makes valleys
# about this many times stronger on a curve, where the rows around spread in fewer dimensions.
_DISCOUNT_ON_A_CURVE = 3
_CURVE_TO_AREA = (1.3, 1.7)
_EDGES_AT_ONCE = 1_000
_SHORTEST = 1e-12


@dataclass(frozen=True)
class DensityAtScale:
    """The estimate at one scale. A level is the log of the volume that holds `scale` rows."""

    scale: int
    dimension: float
    """How many dimensions the rows fill, seen at this scale."""
    row_levels: Floats
    edges: Ints
    """Pairs of near rows, which between them connect all. The lowest comes first."""
    edge_levels: Floats
    row_discounts: Floats
    """What evidence here is divided by: 1 in an area, and more on a curve."""
    edge_discounts: Floats
    chance: float
    """The evidence that a valley can have by chance."""

    def modes(self) -> Ints:
        """Label the rows, splitting at the valleys that stand out from chance and from the rest."""
        valleys = self._valleys
        stands_out = (valleys >= self.chance) & (valleys >= _STEP * np.append(valleys[1:], 0))
        least = valleys[stands_out].min(initial=np.inf)
        return self._merge(threshold=float(least) / math.sqrt(_STEP))[0]

    @functools.cached_property
    def _valleys(self) -> Floats:
        evidence = self._merge(threshold=np.inf)[1]
        return np.sort(evidence[evidence > 0])[::-1]

    def _merge(self, threshold: float) -> tuple[Ints, Floats]:
        n = len(self.row_levels)
        fewest = max(self.scale, _FEWEST_ROWS_IN_A_MODE, int(n * _LEAST_SHARE_IN_A_MODE))
        tops, evidence = np.arange(n), np.zeros(len(self.edges))
        totals = np.column_stack([np.ones(n), self.row_levels, self.row_discounts, np.zeros(n)])
        edges = self.edges, self.edge_levels, self.edge_discounts
        merge_modes(*edges, self.scale, fewest, threshold, tops, totals, evidence)
        return renumber(tops)[0], evidence


@dataclass(frozen=True)
class DensityEstimate:
    graph: NeighborGraph
    by_scale: list[DensityAtScale]
    """From the finest scale to the coarsest."""

    @classmethod
    def of(cls, points: Points, scales: list[int] | None = None) -> "DensityEstimate | None":
        """Take Euclidean points. Too few have no estimate."""
        n = len(points)
        if count_distinct(points.values, FEWEST_ROWS) < FEWEST_ROWS:
            return None
        usual = [scale for scale in SCALES if scale <= coarsest_scale(n)]
        scales = scales or usual
        graph = kneighbors_graph(points, max(*scales, *usual, 12))
        radii = np.log(np.maximum(graph.distances, _SHORTEST))
        edges = _edges(points, graph)
        # A gap between two rows shows halfway, however crowded each end is.
        middles = (points.values[edges[:, 0]] + points.values[edges[:, 1]]) / 2
        around = kneighbors(points, middles, max(*scales, *usual) + 1)
        row_discounts = _discounts(points.values, graph.indices[:, : max(usual[-1], 12)])
        edge_discounts = np.ones(len(edges))
        if row_discounts.max() > 1:
            edge_discounts = _discounts(points.values, around.indices[:, : usual[-1]])
        roughness = _roughness(radii, graph, points.n_columns)

        def at_scale(scale: int) -> DensityAtScale:
            dimension = _dimension(radii, scale, points.n_columns)
            row_levels = dimension * radii[:, scale - 1]
            halfway = dimension * np.log(np.maximum(around.distances[:, scale], _SHORTEST))
            levels = np.maximum(row_levels[edges].max(axis=1), halfway)
            order = np.argsort(levels, kind="stable")
            chance = _CHANCE * math.log(n / scale) * roughness
            return DensityAtScale(
                scale,
                dimension,
                row_levels,
                edges[order],
                levels[order],
                row_discounts,
                edge_discounts[order],
                chance,
            )

        return cls(graph, [at_scale(scale) for scale in scales])

    @property
    def dimension(self) -> float:
        """How many dimensions the rows fill among a few neighbors."""
        return self.by_scale[:3][-1].dimension


def coarsest_scale(n_rows: int) -> int:
    return n_rows // _ROWS_PER_NEIGHBOR


def _edges(points: Points, graph: NeighborGraph) -> Ints:
    n = len(points)
    near = graph.indices[:, :_EDGES_PER_ROW].ravel()
    to_neighbors = np.column_stack([np.repeat(np.arange(n), _EDGES_PER_ROW), near])
    connecting = shortest_edges(points, silent)[0]
    low, high = np.sort(np.vstack([to_neighbors, connecting]), axis=1).T
    return np.column_stack(np.divmod(np.unique(low * n + high), n))


def _discounts(values: Floats, groups: Ints) -> Floats:
    """Rate each group of rows by how many equal axes would share its variance as evenly."""
    dimensions = np.empty(len(groups))
    for start, stop in spans(len(groups), _EDGES_AT_ONCE):
        rows = values[groups[start:stop]]
        rows -= rows.mean(axis=1, keepdims=True)
        scatter = rows.transpose(0, 2, 1) @ rows
        squares = np.maximum(np.einsum("gij,gij->g", scatter, scatter), 1e-300)
        dimensions[start:stop] = np.einsum("gii->g", scatter) ** 2 / squares
    return np.interp(dimensions, _CURVE_TO_AREA, (_DISCOUNT_ON_A_CURVE, 1))


def _dimension(radii: Floats, scale: int, n_columns: int) -> float:
    """In m dimensions, twice the rows take 2^(1/m) times the radius."""
    outer = max(scale, 4)
    growth = float(np.median(radii[:, outer - 1] - radii[:, outer // 2 - 1]))
    return min(max(math.log(2) / max(growth, 1e-9), 1), n_columns)


def _roughness(radii: Floats, graph: NeighborGraph, n_columns: int) -> float:
    """Rows that are spaced more evenly than at random have shallower valleys by chance."""
    levels = _dimension(radii, 8, n_columns) * radii[:, 3]
    differences = levels[:, None] - levels[graph.indices[:, 8:12]]
    return min(max(float(np.median(differences**2)) / _ROUGHNESS_OF_CHANCE, 0.1), 1)
