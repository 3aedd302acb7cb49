"""The rows within a radius of each other, found in a tree and never listed."""

from typing import Any

import numpy as np

from app.core.kernels import kd_tree, simd
from app.core.kernels.compiler import kernel, stage, stage_argument
from app.core.kernels.kd_tree import KdTree, fixed_reach
from app.core.kernels.simd import LANES, Vector
from app.core.kernels.spanning_tree import top_of
from app.core.types import Floats, Floats2D, Ints

# What stands for a node in place of one of its rows.
NO_ROWS, NOT_JOINED = -1, -2


@kernel
def scan(
    tree: KdTree,
    leaves: Ints,
    limit: float,
    tile: Floats2D,
    keys: Floats,
    wanted: Floats,
    least: Floats,
) -> None:
    """Find each row's others under the limit, itself included, until it has as many as `wanted`.

    `wanted` is counted down, and `least` falls to the least of the keys of those found.
    """
    for leaf in leaves:
        first = tree.nodes.start[leaf]
        lacking, lowest = simd.load(wanted, first), simd.load(least, first)
        top = node = kd_tree.START
        while simd.first_lane(simd.splat(0.0) < lacking) < LANES:
            limits = simd.where(simd.splat(0.0) < lacking, simd.splat(limit), 0.0)
            top, node = kd_tree.next_leaf(tree, leaf, top, node, fixed_reach, limits, tile)
            if node < 0:
                break
            others = tree.nodes.start[node]
            for line in range(tree.nodes.stop[node] - others):
                is_near = simd.load(tile, (line, 0)) < limits
                lacking = simd.where(is_near, lacking - 1.0, lacking)
                lowest = simd.where(is_near, min(lowest, keys[others + line]), lowest)
        simd.store(wanted, first, lacking)
        simd.store(least, first, lowest)


@stage
def _in_common(parents: Ints, first: int, second: int) -> int:
    if first == NO_ROWS or second == NO_ROWS:
        return second if first == NO_ROWS else first
    if min(first, second) < 0 or top_of(parents, first) != top_of(parents, second):
        return NOT_JOINED
    return first


@stage
def _joined_row(tree: KdTree, node: int, limits: Floats, parents: Ints, joined: Ints) -> int:
    """Return a row of the node that all its rows are known to be joined to, if there is one."""
    if joined[node] == NOT_JOINED:
        if kd_tree.is_leaf(tree, node):
            common = NO_ROWS
            for row in range(tree.nodes.start[node], tree.nodes.stop[node]):
                common = _in_common(parents, common, row if limits[row] > 0 else NO_ROWS)
            joined[node] = common
        else:
            second = tree.nodes.after[node + 1]
            joined[node] = _in_common(parents, joined[node + 1], joined[second])
    return int(joined[node])


@stage
def _tops(parents: Ints, first: int, spare: Floats) -> Vector:
    for lane in range(LANES):
        spare[lane] = top_of(parents, first + lane)
    return simd.load(spare, 0)


@stage_argument
def _reach_if_apart(tree: KdTree, node: int, state: Any) -> Vector:
    leaf, own, tops, limits, parents, joined = state
    row = _joined_row(tree, node, limits, parents, joined) if node <= leaf else NO_ROWS
    if row == NO_ROWS:
        return simd.splat(0.0)
    return own if row < 0 else simd.where(tops == top_of(parents, row), 0.0, own)


@kernel
def join(
    tree: KdTree, leaves: Ints, limits: Floats, tile: Floats2D, parents: Ints, joined: Ints
) -> None:
    """Join the rows of these leaves to the earlier rows under their limit. A limit of 0 takes none.

    A node that is all in a row's set already is passed over, so a wide limit costs no more.
    `joined` starts as `NOT_JOINED`, and each row as its own parent.
    """
    for leaf in leaves:
        first, spare = tree.nodes.start[leaf], tile[len(tile) - 1]
        own, tops = simd.load(limits, first), _tops(parents, first, spare)
        top = node = kd_tree.START
        while True:
            state = leaf, own, tops, limits, parents, joined
            top, node = kd_tree.next_leaf(tree, leaf, top, node, _reach_if_apart, state, tile)
            if node < 0:
                break
            for other in range(tree.nodes.start[node], tree.nodes.stop[node]):
                lengths = simd.load(tile, (other - tree.nodes.start[node], 0))
                theirs, reach = top_of(parents, other), min(own, limits[other])
                while True:
                    lane = simd.first_lane(lengths < simd.where(tops == theirs, 0.0, reach))
                    if lane == LANES:
                        break
                    ours = int(simd.lane_of(tops, lane))
                    lower, higher = min(ours, theirs), max(ours, theirs)
                    tops = simd.where(tops == higher, np.float64(lower), tops)
                    parents[higher] = theirs = lower


@kernel
def join_pairs(firsts: Ints, seconds: Ints, parents: Ints) -> None:
    """Join each pair of rows, and then point every row at the lowest of its set."""
    for pair in range(len(firsts)):
        first, second = top_of(parents, firsts[pair]), top_of(parents, seconds[pair])
        parents[max(first, second)] = min(first, second)
    for row in range(len(parents)):
        parents[row] = parents[parents[row]]
