"""Rows in a k-d tree, and the exact searches that it speeds up."""

from dataclasses import dataclass

import numpy as np

from app.core.distances import cost_per_pair, pairs_of
from app.core.kernels import kd_tree, tiles
from app.core.kernels.kd_tree import KdTree
from app.core.kernels.neighbors import find_nearest_in_tree
from app.core.kernels.simd import LANES
from app.core.parallel import parallel_map
from app.core.points import ROUNDING, Points
from app.core.types import Array, Floats, Ints, Progress

# In more columns a tree seldom prunes, and looking at every pair is quicker.
_MOST_COLUMNS = 16
_FEWEST_ROWS = 1_000
_MOST_AXES = 32
_PIECES = 32
# About how many others a search measures for each row.
_ROWS_MET = 200


def suits_a_tree(points: Points) -> bool:
    return _has_bounds(points) and points.n_columns <= _MOST_COLUMNS and len(points) >= _FEWEST_ROWS


def _has_bounds(points: Points) -> bool:
    return points.metric.has_mean or points.metric.is_norm


def _along_principal_axes(values: Floats) -> Floats:
    """No distance is longer along a few of these, and their boxes are tighter than the columns'."""
    sample = values[:: len(values) // _FEWEST_ROWS + 1]
    axes = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False).Vh
    turned: Floats = values @ axes[:_MOST_AXES].T
    return turned


def new_tile() -> Floats:
    """A search has a line for each row of a leaf, and one to spare."""
    return tiles.aligned_zeros(LANES + 1, LANES)


@dataclass(frozen=True)
class Tree:
    """A slot is a row's place in the tree's order. Distances are as `accumulate` adds them up."""

    order: Ints
    """The row in each slot."""
    kd: KdTree

    @classmethod
    def of(cls, points: Points) -> "Tree":
        nodes, order = kd_tree.new_nodes(len(points)), np.arange(len(points))
        is_turned = points.metric.has_mean and points.n_columns > _MOST_COLUMNS
        rows = _along_principal_axes(points.values) if is_turned else points.values
        if _has_bounds(points):
            axes = np.ascontiguousarray(rows.T)
            # Once a few large nodes are split, the subtrees below them are independent.
            is_large = nodes.stop - nodes.start > max(len(points) // 4, _FEWEST_ROWS)
            for node in np.flatnonzero(is_large).tolist():
                kd_tree.split_nodes(nodes, node, node + 1, axes, order)
            parallel_map(
                lambda node: kd_tree.split_nodes(nodes, node, nodes.after[node], axes, order),
                np.flatnonzero(~is_large & is_large[nodes.parent]).tolist() or [0],
                len(points) * _ROWS_MET,
            )
            points = points.with_values(points.values.take(order, axis=0))
            rows = rows.take(order, axis=0) if is_turned else points.values
        pairs = pairs_of(points, roots=False)
        boxes = np.empty((len(nodes.start), rows.shape[1] * _has_bounds(points), 2))
        panels = tiles.to_panels(rows) if is_turned else pairs.panels
        tree = KdTree(nodes, pairs, panels, boxes, points.metric.has_mean)
        kd_tree.measure_boxes(tree, rows, ROUNDING * is_turned)
        return cls(order, tree)

    @property
    def pieces(self) -> list[Ints]:
        """The leaves, in runs for the threads."""
        leaves = self.kd.nodes.leaves
        return np.array_split(leaves, min(_PIECES, len(leaves) // LANES + 1))

    @property
    def cost(self) -> int:
        return len(self.order) * _ROWS_MET * cost_per_pair(self.kd.pairs)

    def nearest(self, count: int, progress: Progress) -> tuple[Ints, Floats]:
        """Return the nearest other slots of each slot, and their distances."""
        shape = len(self.order), count
        totals, slots = np.full(shape, np.inf), np.empty(shape, np.int64)
        parallel_map(
            lambda leaves: find_nearest_in_tree(self.kd, leaves, new_tile(), totals, slots),
            self.pieces,
            self.cost,
            progress,
            "finding neighbours",
        )
        return slots, totals

    def by_row(self, by_slot: Array) -> Array:
        values: Array = np.empty_like(by_slot)
        values[self.order] = by_slot
        return values
