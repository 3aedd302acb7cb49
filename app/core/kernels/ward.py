"""Each cluster's cheapest merge under Ward's linkage, found in a k-d tree of the centroids."""

from typing import Any

import numpy as np

from app.core.kernels import kd_tree, simd
from app.core.kernels.compiler import kernel, stage_argument
from app.core.kernels.kd_tree import KdTree
from app.core.kernels.simd import Vector
from app.core.types import Floats, Floats2D, Ints


@kernel
def find_least_sizes(tree: KdTree, sizes: Floats, least: Floats) -> None:
    for node in range(len(least) - 1, -1, -1):
        if kd_tree.is_leaf(tree, node):
            least[node] = np.inf
            for row in range(tree.nodes.start[node], tree.nodes.stop[node]):
                least[node] = min(least[node], sizes[row])
        else:
            least[node] = min(least[node + 1], least[tree.nodes.after[node + 1]])


@stage_argument
def _reach_of_the_cost(tree: KdTree, node: int, state: Any) -> Vector:
    least, own, costs = state
    return costs * (own + least[node]) / (own * (2 * least[node]))


@kernel
def find_partners(
    tree: KdTree,
    leaves: Ints,
    sizes: Floats,
    least: Floats,
    costs: Floats,
    partners: Floats,
    tile: Floats2D,
) -> None:
    """Lower the `costs`, which start infinite, or as 0 for a cluster that needs no search."""
    for leaf in leaves:
        first = tree.nodes.start[leaf]
        own, best = simd.load(sizes, first), simd.load(costs, first)
        found, top, node = simd.load(partners, first), kd_tree.START, kd_tree.START
        while True:
            state = least, own, best
            top, node = kd_tree.next_leaf(tree, leaf, top, node, _reach_of_the_cost, state, tile)
            if node < 0:
                break
            for other in range(tree.nodes.start[node], tree.nodes.stop[node]):
                line = other - tree.nodes.start[node]
                if node == leaf:
                    tile[line, line] = np.inf
                factors = own * (2 * sizes[other]) / (own + sizes[other])
                tried = simd.load(tile, (line, 0)) * factors
                found, best = simd.where(tried < best, other, found), min(tried, best)
        simd.store(costs, first, best)
        simd.store(partners, first, found)
