"""The steps of Borůvka's (1926) minimum spanning tree, in a k-d tree (March and others, 2010).

No edge is shorter than the core distance of either of its rows. A component is known by the number
of one of its rows, which is kept as a float so that it can be compared in a vector.
"""

from typing import Any, NamedTuple

import numpy as np

from app.core.kernels import kd_tree, simd
from app.core.kernels.compiler import kernel, stage, stage_argument
from app.core.kernels.kd_tree import KdTree
from app.core.kernels.simd import LANES, Vector
from app.core.kernels.spanning_tree import top_of
from app.core.types import Floats, Floats2D, Ints, Ints2D

_MIXED = -1.0


class Forest(NamedTuple):
    """The first five run on to a whole vector of rows."""

    cores: Floats
    components: Floats
    lengths: Floats
    """Of the shortest edge yet found from each row to another component."""
    partners: Floats
    floors: Floats
    """No such edge, but for those to a row's listed neighbors, is shorter than this."""
    node_components: Floats
    node_cores: Floats


@kernel
def start_round(
    tree: KdTree, forest: Forest, neighbors: Ints2D, distances: Floats2D, best: Floats
) -> None:
    """Mark the nodes, and take each component's `best` edge from those that are known."""
    cores, components, lengths, partners, _, node_components, node_cores = forest
    for node in range(len(node_cores) - 1, -1, -1):
        if kd_tree.is_leaf(tree, node):
            common, core = components[tree.nodes.start[node]], np.inf
            for row in range(tree.nodes.start[node], tree.nodes.stop[node]):
                common, core = (
                    common if components[row] == common else _MIXED,
                    min(core, cores[row]),
                )
        else:
            second, common = tree.nodes.after[node + 1], node_components[node + 1]
            common = common if node_components[second] == common else _MIXED
            core = min(node_cores[node + 1], node_cores[second])
        node_components[node], node_cores[node] = common, core
    for row in range(len(neighbors)):
        if components[int(partners[row])] == components[row]:
            lengths[row] = np.inf
            for rank in range(neighbors.shape[1]):
                other = neighbors[row, rank]
                length = max(distances[row, rank], cores[row], cores[other])
                if components[other] != components[row] and length < lengths[row]:
                    lengths[row], partners[row] = length, other
        best[int(components[row])] = min(best[int(components[row])], lengths[row])


@stage
def _limits(forest: Forest, first: int, stop: int, best: Floats, spare: Floats) -> Vector:
    """Return the length that each row has to beat, or -1 if it cannot."""
    for row in range(first, stop):
        component = int(forest.components[row])
        best[component] = min(best[component], forest.lengths[row])
    for row in range(first, stop):
        limit = best[int(forest.components[row])]
        spare[row - first] = limit if forest.floors[row] < limit else -1.0
    return simd.where(simd.first_lanes(stop - first), simd.load(spare, 0), -1.0)


@stage_argument
def _reach_if_foreign(tree: KdTree, node: int, state: Any) -> Vector:
    node_components, node_cores, own, cores, limits = state
    foreign = simd.where(own == node_components[node], 0.0, limits)
    return simd.where(max(cores, node_cores[node]) < foreign, foreign, 0.0)


@kernel
def search(tree: KdTree, forest: Forest, leaves: Ints, best: Floats, tile: Floats2D) -> None:
    """Look for edges from the rows of these leaves that beat their components' `best`."""
    for leaf in leaves:
        first, stop, spare = tree.nodes.start[leaf], tree.nodes.stop[leaf], tile[len(tile) - 1]
        limits = _limits(forest, first, stop, best, spare)
        own, cores = simd.load(forest.components, first), simd.load(forest.cores, first)
        top = node = kd_tree.START
        while simd.first_lane(cores < limits) < LANES:
            state = forest.node_components, forest.node_cores, own, cores, limits
            top, node = kd_tree.next_leaf(tree, leaf, top, node, _reach_if_foreign, state, tile)
            if node < 0:
                break
            for other in range(tree.nodes.start[node], tree.nodes.stop[node]):
                lengths = simd.load(tile, (other - tree.nodes.start[node], 0))
                lengths = max(max(lengths, cores), forest.cores[other])
                wins = simd.where(own == forest.components[other], np.inf, lengths) < limits
                if simd.first_lane(wins) < LANES:
                    lengths = simd.where(wins, lengths, simd.load(forest.lengths, first))
                    partners = simd.where(wins, other, simd.load(forest.partners, first))
                    simd.store(forest.lengths, first, lengths)
                    simd.store(forest.partners, first, partners)
                    limits = _limits(forest, first, stop, best, spare)
        for row in range(first, stop):
            forest.floors[row] = max(forest.floors[row], best[int(forest.components[row])])


@kernel
def end_round(
    forest: Forest, chosen: Ints, parents: Ints, ends: Ints2D, lengths: Floats, count: int
) -> int:
    """Add each component's shortest edge, and return the new count. `chosen` starts as -1."""
    for row in range(len(parents)):
        component = int(forest.components[row])
        if chosen[component] < 0 or forest.lengths[row] < forest.lengths[chosen[component]]:
            chosen[component] = row
    for row in chosen:
        if row >= 0:
            partner = int(forest.partners[row])
            ours, theirs = top_of(parents, row), top_of(parents, partner)
            if ours != theirs:
                parents[max(ours, theirs)] = min(ours, theirs)
                ends[count, 0], ends[count, 1], lengths[count] = row, partner, forest.lengths[row]
                count += 1
    for row in range(len(parents)):
        forest.components[row] = top_of(parents, row)
    return count
