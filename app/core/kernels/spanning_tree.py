"""Single linkage in linear memory: Prim's minimum spanning tree, and its edges as merges."""

from app.core.arrays import Floats, Ints
from app.core.kernels import simd
from app.core.kernels.compiler import FLOATS, FLOATS_2D, INT, INTS, kernel, stage
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import (
    PAIRS,
    Pairs,
    first_least,
    one_to_panel,
    put_in_panel,
    whole_panels,
)


@kernel(PAIRS, INTS, FLOATS, FLOATS, INT, INT)
def grow_tree(
    pairs: Pairs, rows: Ints, gaps: Floats, links: Floats, most: int, fewest: int
) -> None:
    """Join rows to the tree, while the number outside it falls from `most` to `fewest`.

    Slot s holds row `rows[s]`, whose nearest row in the tree is `links[s]`, at `gaps[s]`. The rows
    outside fill the first slots, so that no time goes on the others. The row that joined last is
    just after them, and the slots from there on are the tree's edges. The panels are reordered.
    """
    for outside in range(most, fewest, -1):
        newest = rows[outside]
        for panel in range(whole_panels(outside)):
            start = panel * LANES
            distances = one_to_panel(pairs.kind, pairs.rows, newest, pairs.panels, panel)
            old = simd.load(gaps, start)
            distances = simd.where(simd.first_lanes(outside - start), distances, old)
            simd.store(links, start, simd.where(distances < old, newest, simd.load(links, start)))
            simd.store(gaps, start, simd.minimum(distances, old))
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


@kernel(FLOATS_2D, INTS)
def edges_to_merges(tree: Floats, parents: Ints) -> None:
    """Turn edges between rows, shortest first, into merges. Each node starts as its own parent."""
    n_rows = len(tree) + 1
    for merge in range(len(tree)):
        first, second = top_of(parents, int(tree[merge, 0])), top_of(parents, int(tree[merge, 1]))
        parents[first] = parents[second] = n_rows + merge
        tree[merge, 0], tree[merge, 1], tree[merge, 3] = min(first, second), max(first, second), 0
        for node in (first, second):
            tree[merge, 3] += 1 if node < n_rows else tree[node - n_rows, 3]
