"""Each row's summed distance to each cluster, for several labellings from one pass.

The rows are sorted so that those with the same label in every labelling form a run. A run's
distances are summed once, and that sum is added to its cluster in each labelling.
"""

import math
from typing import NamedTuple

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import TILE_COLUMNS, TILE_ROWS, Pairs, fill_tile
from app.core.types import Floats, Floats2D, Ints, Ints2D


class Runs(NamedTuple):
    ends: Ints
    """For each row, where its run stops."""
    clusters: Ints2D
    """For each labelling and row, its cluster, numbered across all labellings."""
    sizes: Ints
    firsts: Ints
    """Each labelling's first cluster, and then the number of clusters in all."""


@kernel
def find_runs(clusters: Ints2D, ends: Ints, firsts: Ints) -> None:
    """Take sorted labellings, number their clusters across them all, and write the rest."""
    n_rows = len(ends)
    ends[-1] = n_rows
    for row in range(n_rows - 2, -1, -1):
        ends[row] = ends[row + 1]
        for labels in clusters:
            ends[row] = ends[row] if labels[row] == labels[row + 1] else row + 1
    firsts.fill(0)
    for labelling, labels in enumerate(clusters):
        for row in range(n_rows):
            labels[row] += firsts[labelling]
            firsts[labelling + 1] = max(firsts[labelling + 1], labels[row] + 1)


@stage
def _add_down(
    runs: Runs, tile: Floats, top: int, bottom: int, width: int, sums: Floats, at: int
) -> None:
    """Add the tile's rows to their clusters' sums, whose columns start at `at`."""
    start = top
    while start < bottom:
        stop = min(runs.ends[start], bottom)
        for column in range(0, width, LANES):
            total = simd.splat(0.0)
            for line in range(start - top, stop - top):
                total += simd.load(tile, (line, column))
            for labelling in range(len(runs.clusters)):
                cell = runs.clusters[labelling, start], at + column
                simd.store(sums, cell, simd.load(sums, cell) + total)
        start = stop


@stage
def _add_across(runs: Runs, tile: Floats, left: int, right: int, sums: Floats, at: int) -> None:
    """Add the columns of a tile of full height likewise. Their totals pass through its margin."""
    start = left
    while start < right:
        stop = min(runs.ends[start], right)
        for line in range(TILE_ROWS):
            total = simd.splat(0.0)
            for column in range(start, stop, LANES):
                in_run = simd.first_lanes(stop - column)
                total += simd.where(in_run, simd.load(tile, (line, column - left)), 0.0)
            tile[line // LANES, TILE_COLUMNS + line % LANES] = simd.total(total)
        for labelling in range(len(runs.clusters)):
            for part in range(TILE_ROWS // LANES):
                cell = runs.clusters[labelling, start], at + part * LANES
                simd.store(
                    sums, cell, simd.load(sums, cell) + simd.load(tile, (part, TILE_COLUMNS))
                )
        start = stop


@kernel
def add_distances(
    pairs: Pairs,
    runs: Runs,
    first_row: int,
    last_row: int,
    first_column: int,
    last_column: int,
    both_ways: bool,
    tile: Floats2D,
    sums: Floats2D,
    offset: int,
) -> None:
    """Add a block of distances to `sums[cluster, column - offset]`, and if asked its mirror too."""
    for left in range(first_column, last_column, TILE_COLUMNS):
        right = min(left + TILE_COLUMNS, last_column)
        for top in range(first_row, last_row, TILE_ROWS):
            bottom = min(top + TILE_ROWS, last_row)
            fill_tile(pairs, top, bottom, left, right, tile)
            _add_down(runs, tile, top, bottom, right - left, sums, left - offset)
            if both_ways:
                _add_across(runs, tile, left, right, sums, top - offset)


@kernel
def silhouettes_from_sums(
    runs: Runs, sums: Floats2D, start: int, stop: int, result: Floats2D
) -> None:
    """Write `result[labelling, start:stop]`. The sums' first column is row `start`."""
    for labelling in range(len(runs.clusters)):
        for row in range(start, stop):
            own, nearest = runs.clusters[labelling, row], math.inf
            for cluster in range(runs.firsts[labelling], runs.firsts[labelling + 1]):
                if cluster != own:
                    nearest = min(nearest, sums[cluster, row - start] / runs.sizes[cluster])
            within = sums[own, row - start] / max(runs.sizes[own] - 1, 1)
            defined = runs.sizes[own] > 1 and max(within, nearest) > 0
            result[labelling, row] = (nearest - within) / max(within, nearest) if defined else 0.0
