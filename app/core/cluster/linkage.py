"""Building the tree of merges, and cutting it."""

import numpy as np

from app.core.cluster import ward
from app.core.cluster.reachability import spanning_edges
from app.core.distances import cost_per_pair, pairs_of, true_distances
from app.core.kernels import merging, spanning_tree, tiles
from app.core.kernels.merging import Slots
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import Pairs, padded
from app.core.neighbors.tree import suits_a_tree
from app.core.parallel import parallel_map, spans
from app.core.parameters import (
    Linkage,
)
from app.core.points import Points
from app.core.statistics import renumber
from app.core.types import Floats, Ints, Progress, part_of

_RULES = {"single": merging.SINGLE, "complete": merging.COMPLETE, "average": merging.AVERAGE}
_MERGES_BETWEEN_REPORTS = 256
# Empty slots waste a scan's time, so they are cleared out after this share of the clusters merge.
_SHARE_BETWEEN_PACKINGS = 1 / 32
_SHARE_OF_FIRST_PARTNERS = 0.2
# From this many narrow rows, a k-d tree beats looking at every pair.
_MANY_ROWS = 5_000


def memory(points: Points, linkage: Linkage) -> int:
    matrix = 4 * len(points) ** 2 if _needs_matrix(points, linkage) else 4 * points.values.nbytes
    return matrix + 500 * len(points)


def build_tree(points: Points, linkage: Linkage, progress: Progress) -> Floats:
    """Return SciPy's linkage matrix, with heights in the points' unit."""
    tree = np.empty((len(points) - 1, 4))
    # Only an average depends on more than the order of the distances.
    pairs = pairs_of(points, roots=linkage == "average")
    if _needs_matrix(points, linkage):
        _merge_by_matrix(pairs, _RULES[linkage], tree, progress)
    elif linkage == "single":
        _merge_along_spanning_tree(points, tree, progress)
    elif linkage == "ward" and _suits_trees(points):
        _merge_in_rounds(points, tree, progress)
    else:
        slots = _first_slots(pairs, np.empty(0), progress)
        _merge_centroids(pairs, slots, linkage == "ward", tree, progress)
    heights = true_distances(tree[:, 2], pairs, points)
    # The other linkages never fall, except by rounding.
    tree[:, 2] = heights if linkage == "centroid" else np.maximum.accumulate(heights)
    return tree


def cut(tree: Floats, n_clusters: int) -> Ints:
    """Return the partition that stands after the first `n - n_clusters` merges.

    Merges are counted rather than compared with a height: centroid linkage can merge lower than
    it did before, and tied heights would take several merges at once.
    """
    n_rows = len(tree) + 1
    n_merges = n_rows - n_clusters
    top = np.arange(n_rows + n_merges)
    top[tree[:n_merges, :2].astype(np.int64)] = np.arange(n_rows, n_rows + n_merges)[:, None]
    # Each pass doubles how far up the tree a node points.
    while not np.array_equal(higher := top[top], top):
        top = higher
    return renumber(top[:n_rows])[0]


def _needs_matrix(points: Points, linkage: Linkage) -> bool:
    return points.metric.is_matrix or linkage in ("complete", "average")


def _suits_trees(points: Points) -> bool:
    return len(points) >= _MANY_ROWS and suits_a_tree(points)


def _empty_slots(count: int) -> Slots:
    size = padded(count)
    nodes, partners = np.arange(size), np.zeros(size, np.int64)
    return Slots(nodes, np.zeros(size), np.full(size, np.inf), partners, np.zeros(size))


def _first_slots(pairs: Pairs, matrix: Floats, progress: Progress) -> Slots:
    n = len(pairs.rows)
    slots = _empty_slots(n)
    slots.sizes[:n] = 1
    parallel_map(
        lambda span: merging.find_partners(pairs, slots, *span, tiles.new_tile(), matrix),
        spans(n, tiles.TILE_ROWS),
        n * n * cost_per_pair(pairs),
        part_of(progress, 0, _SHARE_OF_FIRST_PARTNERS),
        "measuring distances",
    )
    return slots


def _report_merges(progress: Progress, share: float) -> None:
    """A merge takes time in proportion to the clusters that are left."""
    part_of(progress, _SHARE_OF_FIRST_PARTNERS, 1)(1 - (1 - share) ** 2, "merging")


def _merge_by_matrix(pairs: Pairs, rule: int, tree: Floats, progress: Progress) -> None:
    n = len(pairs.rows)
    matrix = np.zeros(n * (n - 1) // 2 + LANES)
    slots, living = _first_slots(pairs, matrix, progress), np.arange(n)
    for start, stop in spans(len(tree), _MERGES_BETWEEN_REPORTS):
        _report_merges(progress, start / len(tree))
        merging.merge_by_matrix(matrix, slots, rule, living, tree, start, stop)


def _merge_in_rounds(points: Points, tree: Floats, progress: Progress) -> None:
    early, left = ward.merge_most(points, part_of(progress, 0, 0.9))
    count = len(left.rows)
    slots, late = _empty_slots(count), np.empty((count - 1, 4))
    # With a bound of 0 and no partner, each looks for its nearest first.
    slots.sizes[:count], slots.bounds[1:count], slots.partners[:count] = left.sizes, 0, -1
    pairs = pairs_of(points.with_values(left.centroids), roots=False)
    _merge_centroids(pairs, slots, True, late, part_of(progress, 0.9, 1))
    rows = left.rows.tolist()
    for merge in late:
        merge[:2] = rows[int(merge[0])], rows[int(merge[1])]
        rows.append(merge[0])
    edges = np.vstack([early, late[:, :3]])
    tree[:, :3] = edges[np.argsort(edges[:, 2], kind="stable")]
    spanning_tree.edges_to_merges(tree, np.arange(2 * len(tree) + 1))


def _merge_centroids(
    pairs: Pairs, slots: Slots, is_ward: bool, tree: Floats, progress: Progress
) -> None:
    done = 0
    while done < len(tree):
        _report_merges(progress, done / len(tree))
        n_clusters = len(tree) + 1 - done
        count = min(int(n_clusters * _SHARE_BETWEEN_PACKINGS) + LANES, n_clusters - 1)
        pairs, slots = _packed(pairs, slots, spare=count)
        merging.merge_centroids(pairs, slots, is_ward, n_clusters, tree, done, done + count)
        done += count


def _packed(centroids: Pairs, slots: Slots, spare: int) -> tuple[Pairs, Slots]:
    """Return the clusters in the same order with no empty slots between, and room for more."""
    living = np.flatnonzero(slots.sizes)
    count = len(living)
    new_slot = np.full(len(slots.sizes) + 1, -1)
    new_slot[living] = np.arange(count)
    packed = _empty_slots(count + spare)
    packed.nodes[:count], packed.sizes[:count] = slots.nodes[living], slots.sizes[living]
    packed.bounds[:count] = slots.bounds[living]
    packed.partners[:count] = new_slot[slots.partners[living]]
    rows = centroids.rows[np.pad(living, (0, spare))]
    return centroids._replace(rows=rows, panels=tiles.to_panels(rows)), packed


def _merge_along_spanning_tree(points: Points, tree: Floats, progress: Progress) -> None:
    edges, gaps = shortest_edges(points, progress)
    tree[:, :2], tree[:, 2] = edges, gaps
    spanning_tree.edges_to_merges(tree, np.arange(2 * len(tree) + 1))


def shortest_edges(points: Points, progress: Progress) -> tuple[Ints, Floats]:
    """Return the minimum spanning tree's pairs of rows and their gaps, shortest first."""
    if _suits_trees(points):
        ends, gaps = spanning_edges(points, progress)
        order = np.argsort(gaps, kind="stable")
        return ends[order], gaps[order]
    n, n_edges, pairs = len(points), len(points) - 1, pairs_of(points, roots=False)
    pairs = pairs._replace(panels=tiles.to_panels(pairs.rows))
    rows, gaps, links = np.arange(n), np.full(padded(n), np.inf), np.zeros(padded(n))
    tile = tiles.aligned_zeros(1, padded(n))
    for start, stop in spans(n_edges, _MERGES_BETWEEN_REPORTS):
        _report_merges(progress, start / n_edges)
        outside = n_edges - start, n_edges - stop
        spanning_tree.grow_tree(pairs, rows, gaps, links, tile, *outside)
    order = np.argsort(gaps[:n_edges], kind="stable")
    return np.column_stack([rows[order], links[order].astype(np.int64)]), gaps[order]
