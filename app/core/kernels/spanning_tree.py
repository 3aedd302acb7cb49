"""Single linkage in linear memory: Prim's minimum spanning tree, and its edges as merges."""

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import Pairs, fill_tile, first_least, put_in_panel
from app.core.types import Floats, Floats2D, Ints


@kernel
def grow_tree(
    pairs: Pairs,
    rows: Ints,
    cores: Floats,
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
    No row is nearer to another than its slot's entry in `cores`.
    """
    for outside in range(most, fewest, -1):
        newest = rows[outside]
        fill_tile(pairs, newest, newest + 1, 0, outside, tile)
        for start in range(0, outside, LANES):
            distances, old = simd.load(tile, (0, start)), simd.load(gaps, start)
            distances = max(distances, max(simd.load(cores, start), cores[outside]))
            distances = simd.where(simd.first_lanes(outside - start), distances, old)
            simd.store(links, start, simd.where(distances < old, newest, simd.load(links, start)))
            simd.store(gaps, start, min(distances, old))
        nearest, last = first_least(gaps, outside), outside - 1
        rows[nearest], rows[last] = rows[last], rows[nearest]
        cores[nearest], cores[last] = cores[last], cores[nearest]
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
