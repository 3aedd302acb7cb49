"""The tree over a t-SNE map, by which far points are summed as one (Barnes and Hut, 1986).

It is a k-d tree split by count, so each leaf but the last is exactly one vector of points, and
identical points cannot deepen it. Its shape depends only on the number of points. Points move
little in one iteration, so most iterations keep the order and only measure the nodes again.

Nodes are in depth-first order: a node's first child is the next one, and `after` is the node
that follows all its descendants.
"""

from typing import NamedTuple

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import padded
from app.core.types import Ints, Singles, Singles2D

# The columns of `MapTree.measures`. The first three each take three: x, y and z.
CENTER, LOW, HIGH, COUNT, SQUARED_SIZE = 0, 3, 6, 9, 10


class MapTree(NamedTuple):
    order: Ints
    """The point in each slot."""
    slots: Singles2D
    """The coordinates by slot, a row for each axis."""
    start: Ints
    stop: Ints
    after: Ints
    leaves: Ints
    measures: Singles2D


def new_tree(n_points: int, n_axes: int) -> MapTree:
    nodes: list[tuple[int, int, int]] = []
    waiting = [(0, n_points)]
    while waiting:
        start, stop = waiting.pop()
        n_leaves = padded(stop - start) // LANES
        nodes.append((start, stop, len(nodes) + 2 * n_leaves - 1))
        if n_leaves > 1:
            middle = start + n_leaves // 2 * LANES
            waiting += [(middle, stop), (start, middle)]
    starts, stops, after = np.array(nodes).T.copy()
    return MapTree(
        np.arange(n_points),
        np.zeros((n_axes, padded(n_points)), np.float32),
        starts,
        stops,
        after,
        np.flatnonzero(stops - starts <= LANES),
        np.zeros((len(nodes), 11), np.float32),
    )


@stage
def _widest_axis(positions: Singles, order: Ints, start: int, stop: int) -> int:
    widest, widest_extent = 0, -1.0
    for axis in range(len(positions)):
        low = high = positions[axis, order[start]]
        for slot in range(start, stop):
            value = positions[axis, order[slot]]
            low, high = min(low, value), max(high, value)
        if high - low > widest_extent:
            widest, widest_extent = axis, high - low
    return widest


@stage
def _partition(keys: Singles, order: Ints, start: int, middle: int, stop: int) -> None:
    """Move the points with the least keys before `middle`, by Hoare's selection."""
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


@kernel
def sort_points(tree: MapTree, positions: Singles2D) -> None:
    for node in range(len(tree.start)):
        start, stop = tree.start[node], tree.stop[node]
        if stop - start > LANES:
            axis = _widest_axis(positions, tree.order, start, stop)
            _partition(positions[axis], tree.order, start, tree.stop[node + 1], stop)


@stage
def _measure_leaf(tree: MapTree, node: int, axis: int, count: int) -> None:
    values, used = simd.load(tree.slots, (axis, tree.start[node])), simd.first_lanes(count)
    tree.measures[node, CENTER + axis] = simd.total(simd.where(used, values, 0.0)) / count
    tree.measures[node, LOW + axis] = simd.least(simd.where(used, values, np.inf))
    tree.measures[node, HIGH + axis] = -simd.least(simd.where(used, 0.0 - values, np.inf))


@stage
def _measure_parent(tree: MapTree, node: int, axis: int, count: int) -> None:
    measures, first, second = tree.measures, node + 1, tree.after[node + 1]
    center, low, high = CENTER + axis, LOW + axis, HIGH + axis
    step = (measures[second, center] - measures[first, center]) * measures[second, COUNT] / count
    measures[node, center] = measures[first, center] + step
    measures[node, low] = min(measures[first, low], measures[second, low])
    measures[node, high] = max(measures[first, high], measures[second, high])


@kernel
def measure_nodes(tree: MapTree, positions: Singles2D) -> None:
    """Find each node's center of mass and bounding box, children first."""
    for axis in range(len(positions)):
        for slot in range(len(tree.order)):
            tree.slots[axis, slot] = positions[axis, np.uint64(tree.order[slot])]
    for node in range(len(tree.start) - 1, -1, -1):
        count, squared_size = tree.stop[node] - tree.start[node], 0.0
        for axis in range(len(positions)):
            if count <= LANES:
                _measure_leaf(tree, node, axis, count)
            else:
                _measure_parent(tree, node, axis, count)
            squared_size += (
                tree.measures[node, HIGH + axis] - tree.measures[node, LOW + axis]
            ) ** 2
        tree.measures[node, COUNT], tree.measures[node, SQUARED_SIZE] = count, squared_size
