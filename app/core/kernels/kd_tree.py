"""A k-d tree (Bentley, 1975) that is split by count, so each leaf but the last is one vector.

Its shape depends only on the number of rows, and identical rows cannot deepen it. Nodes are in
depth-first order: a node's first child is the next one, and `after` is the node that follows all
its descendants. A search is made for all the rows of a leaf at once, each in a lane.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage, stage_argument
from app.core.kernels.simd import LANES, Vector
from app.core.kernels.tiles import Pairs, fill_tile
from app.core.types import Floats, Floats2D, Floats3D, Ints, Singles

START = -2
_ROWS_FOR_AN_AXIS = 64


class Nodes(NamedTuple):
    start: Ints
    stop: Ints
    after: Ints
    parent: Ints
    leaves: Ints


class KdTree(NamedTuple):
    nodes: Nodes
    pairs: Pairs
    """Of the rows in the tree's order."""
    panels: Floats3D
    """The rows along the tree's axes, which are their columns or their first principal axes."""
    boxes: Floats3D
    """Each node's least and greatest value on each axis. With no axes, all pairs are seen."""
    is_squared: bool
    """Whether distances are sums of squares. Otherwise only the widest gap bounds one."""


Reach = Callable[[KdTree, int, Any], Vector]
"""Given a search's state, says how far each row of its leaf looks into a node: 0 for not at all."""


def new_nodes(n_rows: int) -> Nodes:
    start, stop, after, parent = np.zeros((4, 2 * -(-n_rows // LANES) - 1), np.int64)
    stop[0], level = n_rows, np.zeros(1, np.int64)
    while len(level):
        n_leaves = -((start[level] - stop[level]) // LANES)
        after[level] = level + 2 * n_leaves - 1
        level, half = level[n_leaves > 1], n_leaves[n_leaves > 1] // 2
        first, second = level + 1, level + 2 * half
        start[first], stop[second] = start[level], stop[level]
        stop[first] = start[second] = start[level] + half * LANES
        parent[first] = parent[second] = level
        level = np.concatenate([first, second])
    return Nodes(start, stop, after, parent, np.flatnonzero(stop - start <= LANES))


@stage
def _widest_axis(axes: Floats | Singles, order: Ints, start: int, stop: int, step: int) -> int:
    widest, widest_extent = 0, -1.0
    for axis in range(len(axes)):
        low = high = axes[axis, order[start]]
        for slot in range(start, stop, step):
            value = axes[axis, order[slot]]
            low, high = min(low, value), max(high, value)
        if high - low > widest_extent:
            widest, widest_extent = axis, high - low
    return widest


@stage
def _partition(keys: Floats, order: Ints, start: int, middle: int, stop: int) -> None:
    """Move the rows with the least keys before `middle`, by Hoare's selection."""
    last = stop - 1
    while start < last:
        pivot, up, down = keys[order[middle]], start, last
        while up <= down:
            while keys[order[up]] < pivot:
                up += 1
            while keys[order[down]] > pivot:
                down -= 1
            if up <= down:
                order[up], order[down] = order[down], order[up]
                up, down = up + 1, down - 1
        if down < middle:
            start = up
        if middle < up:
            last = down


@stage
def split(nodes: Nodes, node: int, axes: Floats | Singles, order: Ints, step: int) -> None:
    """Order a node's rows for its children, along the axis that every `step`th row shows widest."""
    start, stop = nodes.start[node], nodes.stop[node]
    if stop - start > LANES:
        axis = _widest_axis(axes, order, start, stop, step)
        _partition(axes[axis], order, start, nodes.stop[node + 1], stop)


@kernel
def split_nodes(nodes: Nodes, first: int, stop: int, axes: Floats2D, order: Ints) -> None:
    for node in range(first, stop):
        step = (nodes.stop[node] - nodes.start[node]) // _ROWS_FOR_AN_AXIS + 1
        split(nodes, node, axes, order, step)


@stage
def is_leaf(tree: KdTree, node: int) -> bool:
    return bool(tree.nodes.after[node] == node + 1)


@kernel
def measure_boxes(tree: KdTree, rows: Floats2D, margin: float) -> None:
    nodes, boxes = tree.nodes, tree.boxes
    for node in range(len(boxes) - 1, -1, -1):
        for column in range(boxes.shape[1]):
            if is_leaf(tree, node):
                low, high = np.inf, -np.inf
                for row in range(nodes.start[node], nodes.stop[node]):
                    low, high = min(low, rows[row, column]), max(high, rows[row, column])
                low, high = low - margin, high + margin
            else:
                second = nodes.after[node + 1]
                low = min(boxes[node + 1, column, 0], boxes[second, column, 0])
                high = max(boxes[node + 1, column, 1], boxes[second, column, 1])
            boxes[node, column, 0], boxes[node, column, 1] = low, high


@stage
def _gaps(tree: KdTree, leaf: int, node: int) -> Vector:
    """Return a lower bound of the distance from each row of a leaf to any of a node."""
    panel, total = tree.nodes.start[leaf] // LANES, simd.splat(0.0)
    for column in range(tree.boxes.shape[1]):
        values = simd.load(tree.panels, (panel, column, 0))
        below, above = tree.boxes[node, column, 0] - values, values - tree.boxes[node, column, 1]
        gap = max(max(below, above), 0.0)
        total = total + gap * gap if tree.is_squared else max(total, gap)
    return total


@stage
def _skip(tree: KdTree, leaf: int, top: int, node: int) -> tuple[int, int]:
    """Return the subtree and the node that a leaf's search goes on with, or -1 at its end.

    It starts at the leaf, and then takes the sibling of each ancestor, so near rows come first.
    """
    after, parent = tree.nodes.after, tree.nodes.parent
    if after[node] < after[top]:
        return top, after[node]
    done = top if top == leaf else parent[top]
    if done == 0:
        return -1, -1
    sibling = after[done] if done == parent[done] + 1 else parent[done] + 1
    return sibling, sibling


@stage
def next_leaf(
    tree: KdTree, leaf: int, top: int, node: int, reach: Reach, state: Any, tile: Floats
) -> tuple[int, int]:
    """Go on from a `node`, or from `START`, to the next leaf that a row of `leaf` may reach.

    Returns the subtree and that leaf, or -1 at the end. The tile gets a line for each of its rows,
    of the distances from those of `leaf`.
    """
    start, stop = tree.nodes.start, tree.nodes.stop
    top, node = (leaf, leaf) if node == START else _skip(tree, leaf, top, node)
    while node >= 0:
        limits = reach(tree, node, state)
        is_wanted = simd.first_lane(simd.splat(0.0) < limits) < LANES
        if not is_wanted or simd.first_lane(_gaps(tree, leaf, node) < limits) == LANES:
            top, node = _skip(tree, leaf, top, node)
        elif is_leaf(tree, node):
            fill_tile(tree.pairs, start[node], stop[node], start[leaf], stop[leaf], tile)
            break
        else:
            node += 1
    return top, node


@stage_argument
def fixed_reach(tree: KdTree, node: int, limits: Vector) -> Vector:
    return limits
