"""Exact nearest neighbors, and ranks, by looking at every pair or in a tree."""

import numpy as np

from app.core.kernels import kd_tree, simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.kd_tree import KdTree, fixed_reach
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import TILE_COLUMNS, Pairs, fill_tile
from app.core.types import Floats, Floats2D, Ints, Ints2D


@stage
def replace_farthest(
    distances: Floats, found: Ints, row: int, size: int, distance: float, other: int
) -> None:
    """Put a neighbor at the top of the row's max-heap of this size, and let it sink."""
    at = 0
    while 2 * at + 1 < size:
        left, right = 2 * at + 1, min(2 * at + 2, size - 1)
        child = right if distances[row, right] > distances[row, left] else left
        if distances[row, child] <= distance:
            break
        distances[row, at], found[row, at] = distances[row, child], found[row, child]
        at = child
    distances[row, at], found[row, at] = distance, other


@stage
def sort_heap(distances: Floats, found: Ints, row: int) -> None:
    for last in range(found.shape[1] - 1, 0, -1):
        distance, other = distances[row, last], found[row, last]
        distances[row, last], found[row, last] = distances[row, 0], found[row, 0]
        replace_farthest(distances, found, row, last, distance, other)


@stage
def _hide_non_neighbors(tile: Floats, line: int, row: int, left: int, right: int) -> None:
    """A row is not its own neighbor, and neither is the padding."""
    simd.store(tile, (line, right - left), simd.splat(np.inf))
    if left <= row < right:
        tile[line, row - left] = np.inf


@kernel
def find_nearest(
    pairs: Pairs,
    n: int,
    same_rows: bool,
    top: int,
    bottom: int,
    tile: Floats2D,
    distances: Floats2D,
    found: Ints2D,
) -> None:
    """Fill in the neighbors of rows `top:bottom`, nearest first. `distances` start infinite.

    The neighbors are among the `n` rows in the panels, which may be the `same_rows` or others.
    Once a heap holds near rows, almost every vector of candidates fails one comparison.
    """
    count = found.shape[1]
    for left in range(0, n, TILE_COLUMNS):
        right = min(left + TILE_COLUMNS, n)
        fill_tile(pairs, top, bottom, left, right, tile)
        for row in range(top, bottom):
            line = row - top
            _hide_non_neighbors(tile, line, row if same_rows else -1, left, right)
            for start in range(0, right - left, LANES):
                candidates = simd.load(tile, (line, start))
                while True:
                    lane = simd.first_lane(candidates < distances[row, 0])
                    if lane == LANES:
                        break
                    column = start + lane
                    replace_farthest(
                        distances, found, row, count, tile[line, column], left + column
                    )
                    candidates = simd.where(simd.first_lanes(lane + 1), np.inf, candidates)
    for row in range(top, bottom):
        sort_heap(distances, found, row)


@kernel
def find_nearest_in_tree(
    tree: KdTree, leaves: Ints, tile: Floats2D, distances: Floats2D, found: Ints2D
) -> None:
    """As `find_nearest` for the rows of some leaves. The tile's last line holds their radii."""
    count, radii = found.shape[1], tile[len(tile) - 1]
    for leaf in leaves:
        first, stop = tree.nodes.start[leaf], tree.nodes.stop[leaf]
        simd.store(radii, 0, simd.where(simd.first_lanes(stop - first), simd.splat(np.inf), -1.0))
        top = node = kd_tree.START
        while True:
            limits = simd.load(radii, 0)
            top, node = kd_tree.next_leaf(tree, leaf, top, node, fixed_reach, limits, tile)
            if node < 0:
                break
            others = tree.nodes.start[node]
            for line in range(tree.nodes.stop[node] - others):
                lengths, limits = simd.load(tile, (line, 0)), simd.load(radii, 0)
                while simd.first_lane(lengths < limits) < LANES:
                    lane = simd.first_lane(lengths < limits)
                    row = first + lane
                    if row != others + line:
                        length = tile[line, lane]
                        replace_farthest(distances, found, row, count, length, others + line)
                        radii[lane] = distances[row, 0]
                    lengths = simd.where(simd.first_lanes(lane + 1), np.inf, lengths)
        for row in range(first, stop):
            sort_heap(distances, found, row)


@kernel
def count_nearer(
    distances: Floats2D, n_lines: int, width: int, limits: Floats2D, counts: Ints2D
) -> None:
    """For each line and each of its limits, count the line's distances that are below it."""
    for line in range(n_lines):
        for which in range(limits.shape[1]):
            limit, below = limits[line, which], 0
            for column in range(width):
                below += distances[line, column] < limit
            counts[line, which] = below
