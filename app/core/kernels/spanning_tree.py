"""Single linkage in linear memory: Prim's minimum spanning tree, and its edges as merges."""

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import Pairs, fill_tile, first_least, put_in_panel
from app.core.types import Floats, Floats2D, Ints, Ints2D


@kernel
def grow_tree(
    pairs: Pairs,
    rows: Ints,
    gaps: Floats,
    links: Floats,
    tile: Floats2D,
    most: int,
    fewest: int,
) -> None:
    """Join rows to the tree, while the number outside it falls from `most` to `fewest`.

    Slot s holds row `rows[s]`, whose nearest row in the tree is `links[s]`, at `gaps[s]`. The rows
    outside fill the first slots, so that no time goes on the others. The row that joined last is
    just after them, and the slots from there on are the tree's edges. The panels are reordered.
    """
    for outside in range(most, fewest, -1):
        newest = rows[outside]
        fill_tile(pairs, newest, newest + 1, 0, outside, tile)
        for start in range(0, outside, LANES):
            distances, old = simd.load(tile, (0, start)), simd.load(gaps, start)
            distances = simd.where(simd.first_lanes(outside - start), distances, old)
            simd.store(links, start, simd.where(distances < old, newest, simd.load(links, start)))
            simd.store(gaps, start, min(distances, old))
        nearest, last = first_least(gaps, outside), outside - 1
        rows[nearest], rows[last] = rows[last], rows[nearest]
        gaps[nearest], gaps[last] = gaps[last], gaps[nearest]
        links[nearest], links[last] = links[last], links[nearest]
        put_in_panel(pairs.panels, nearest, pairs.rows, rows[nearest])


@stage
def top_of(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def edges_to_merges(tree: Floats2D, parents: Ints) -> None:
    """Turn edges between rows, shortest first, into merges. Each node starts as its own parent."""
    n_rows = len(tree) + 1
    for merge in range(len(tree)):
        first, second = top_of(parents, int(tree[merge, 0])), top_of(parents, int(tree[merge, 1]))
        parents[first] = parents[second] = n_rows + merge
        tree[merge, 0], tree[merge, 1], tree[merge, 3] = min(first, second), max(first, second), 0
        for node in (first, second):
            tree[merge, 3] += 1 if node < n_rows else tree[node - n_rows, 3]


@stage
def _comes_first(lengths: Floats, first: int, second: int) -> bool:
    return bool(
        lengths[first] < lengths[second] or (lengths[first] == lengths[second] and first < second)
    )


@kernel
def grow_along_edges(
    ends: Ints, lengths: Floats, scratch: Ints2D, later: Ints, tree: Floats2D
) -> int:
    """Write the edges that Prim's algorithm takes from row 0, in order, and return their count.

    Edge e joins `ends[2 * e]` and `ends[2 * e + 1]`. Of rows that tie, the lowest joins first.
    `scratch` starts as four lines of -1. The tree has a line for each row, and a fourth column.
    """
    latest, heap, places, links = scratch[0], scratch[1], scratch[2], scratch[3]
    gaps, size, newest, count = tree[:, 3], 0, 0, 0
    for end in range(len(ends)):
        later[end], latest[ends[end]] = latest[ends[end]], end
    while True:
        end, gaps[newest], places[newest] = latest[newest], -1.0, 0
        while end >= 0:
            other, length, end = ends[end ^ 1], lengths[end // 2], later[end]
            if places[other] < 0 or length < gaps[other]:
                at, gaps[other], links[other] = places[other], length, newest
                if at < 0:
                    at, size = size, size + 1
                while at > 0 and _comes_first(gaps, other, heap[(at - 1) // 2]):
                    above = heap[(at - 1) // 2]
                    heap[at], places[above], at = above, at, (at - 1) // 2
                heap[at], places[other] = other, at
        if size == 0:
            return count
        newest, last, size, at = heap[0], heap[size - 1], size - 1, 0
        tree[count, 0], tree[count, 1], tree[count, 2] = links[newest], newest, gaps[newest]
        count += 1
        while 2 * at + 1 < size:
            child = 2 * at + 1
            child += child + 1 < size and _comes_first(gaps, heap[child + 1], heap[child])
            if not _comes_first(gaps, heap[child], last):
                break
            heap[at], places[heap[child]], at = heap[child], at, child
        heap[at], places[last] = last, at
