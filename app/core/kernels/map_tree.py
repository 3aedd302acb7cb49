"""The tree over a t-SNE map, by which far points are summed as one (Barnes and Hut, 1986).

It has the nodes of `kd_tree.py`. Points move little in one iteration, so most iterations keep the
order and only measure the nodes again.
"""

from typing import NamedTuple

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.kd_tree import Nodes, new_nodes, split
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import padded
from app.core.types import Ints, Singles2D

# The columns of `MapTree.measures`. The first three each take three: x, y and z.
CENTER, LOW, HIGH, COUNT, SQUARED_SIZE = 0, 3, 6, 9, 10


class MapTree(NamedTuple):
    order: Ints
    """The point in each slot."""
    slots: Singles2D
    """The coordinates by slot, a row for each axis."""
    nodes: Nodes
    measures: Singles2D


def new_tree(n_points: int, n_axes: int) -> MapTree:
    nodes, slots = new_nodes(n_points), np.zeros((n_axes, padded(n_points)), np.float32)
    return MapTree(np.arange(n_points), slots, nodes, np.zeros((len(nodes.start), 11), np.float32))


@kernel
def sort_points(tree: MapTree, positions: Singles2D) -> None:
    for node in range(len(tree.measures)):
        split(tree.nodes, node, positions, tree.order, 1)


@stage
def _measure_leaf(tree: MapTree, node: int, axis: int, count: int) -> None:
    values, used = simd.load(tree.slots, (axis, tree.nodes.start[node])), simd.first_lanes(count)
    tree.measures[node, CENTER + axis] = simd.total(simd.where(used, values, 0.0)) / count
    tree.measures[node, LOW + axis] = simd.least(simd.where(used, values, np.inf))
    tree.measures[node, HIGH + axis] = -simd.least(simd.where(used, 0.0 - values, np.inf))


@stage
def _measure_parent(tree: MapTree, node: int, axis: int, count: int) -> None:
    measures, first, second = tree.measures, node + 1, tree.nodes.after[node + 1]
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
    for node in range(len(tree.nodes.start) - 1, -1, -1):
        count, squared_size = tree.nodes.stop[node] - tree.nodes.start[node], 0.0
        for axis in range(len(positions)):
            if count <= LANES:
                _measure_leaf(tree, node, axis, count)
            else:
                _measure_parent(tree, node, axis, count)
            squared_size += (
                tree.measures[node, HIGH + axis] - tree.measures[node, LOW + axis]
            ) ** 2
        tree.measures[node, COUNT], tree.measures[node, SQUARED_SIZE] = count, squared_size
