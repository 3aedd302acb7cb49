"""The tree of merges, on its side so that the rows' names read level."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from app.core.errors import counted
from app.core.types import Floats, Ints
from app.formats.pictures.colours import MUTED, colour_of, marker_of
from app.formats.pictures.style import SMALL_SIZE, mark, page, picture, write_margin
from app.formats.pictures.text import fit

MAX_LEAVES = 120
# A larger tree is collapsed to this many branches, or more if the cut needs them.
COLLAPSED_LEAVES = 40
LEAF_HEIGHT = 12


@dataclass(frozen=True)
class Nodes:
    """Lists by SciPy's node number: the rows, then the merges."""

    children: list[tuple[int, ...]]
    heights: list[float]
    sizes: list[int]
    # None for a merge above the cut.
    clusters: list[int | None]


@picture
def dendrogram(tree: Floats, labels: Ints, *, row_names: Sequence[str], title: str) -> Figure:
    """Draw SciPy's linkage matrix, cut where it leaves the clusters of `labels`."""
    n_rows, n_clusters = len(labels), len(np.unique(labels))
    nodes = _nodes(tree, labels, n_clusters)
    n_leaves = _count_leaves(n_rows, n_clusters)
    merges = range(len(nodes.sizes) - n_leaves + 1, len(nodes.sizes))
    leaves = _leaves(nodes, merges)
    cut = _cut_height(tree[:, 2], n_clusters) if n_clusters <= n_leaves else None

    notes = [f"{counted(n_rows, 'row')} in {counted(n_clusters, 'cluster')}."]
    if n_leaves < n_rows:
        notes[0] += f" The top {n_leaves} branches are drawn; a wedge stands for several rows."
    if n_clusters > n_leaves:
        notes.append("The cut lies further down: grey wedges hold several clusters.")
    elif n_clusters > 1 and cut is None:
        notes.append("Merge heights tie or fall, so no one height is the cut: shapes mark it.")
    figure = page(title, notes, height=max(LEAF_HEIGHT * n_leaves, 160) + 80)
    axes = figure.add_subplot()
    top = max(nodes.heights) or 1
    axes.set(xlim=(-0.008 * top, 1.03 * top), ylim=(n_leaves - 0.5, -0.5), xlabel="Merge height")
    texts = [
        fit(row_names[leaf], 170, SMALL_SIZE)
        if leaf < n_rows
        else counted(nodes.sizes[leaf], "row")
        for leaf in leaves
    ]
    axes.set_yticks(range(n_leaves), texts)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)

    _draw_branches(axes, nodes, merges, leaves, cut)
    _name_clusters(axes, nodes, leaves)
    if cut is not None:
        mark(axes, cut, f"Cut at {cut:.4g}")
    return figure


def _nodes(tree: Floats, labels: Ints, n_clusters: int) -> Nodes:
    n_rows = len(labels)
    pairs = [(left, right) for left, right in tree[:, :2].astype(np.int64).tolist()]
    clusters: list[int | None] = labels.tolist()
    for left, _ in pairs[: n_rows - n_clusters]:
        clusters.append(clusters[left])
    return Nodes(
        children=[*[()] * n_rows, *pairs],
        heights=[0.0] * n_rows + tree[:, 2].tolist(),
        sizes=[1] * n_rows + tree[:, 3].astype(np.int64).tolist(),
        clusters=clusters + [None] * (n_clusters - 1),
    )


def _count_leaves(n_rows: int, n_clusters: int) -> int:
    if n_rows <= MAX_LEAVES:
        return n_rows
    if n_clusters > MAX_LEAVES:
        return COLLAPSED_LEAVES
    return min(max(COLLAPSED_LEAVES, n_clusters + 10), MAX_LEAVES)


def _leaves(nodes: Nodes, merges: range) -> list[int]:
    """Return the nodes that hang from the last merges, in an order in which no branches cross."""
    leaves, pending = [], [len(nodes.sizes) - 1]
    while pending:
        node = pending.pop()
        if node in merges:
            pending.extend(reversed(nodes.children[node]))
        else:
            leaves.append(node)
    return leaves


def _cut_height(heights: Floats, n_clusters: int) -> float | None:
    """Return a height that parts the merges made from the rest, if there is one."""
    if n_clusters == 1:
        return None
    below, above = heights[: 1 - n_clusters].max(initial=0), heights[1 - n_clusters :].min()
    return float(below + above) / 2 if below < above else None


def _draw_branches(
    axes: Axes, nodes: Nodes, merges: range, leaves: Sequence[int], cut: float | None
) -> None:
    positions = {leaf: float(position) for position, leaf in enumerate(leaves)}
    lines, colours = [], []
    for merge in merges:
        positions[merge] = sum(positions[child] for child in nodes.children[merge]) / 2
        end = nodes.heights[merge]
        for child in nodes.children[merge]:
            start, position, cluster = nodes.heights[child], positions[child], nodes.clusters[child]
            if cluster is not None and nodes.clusters[merge] is None:
                parting = (start + end) / 2 if cut is None else cut
                lines.append([(start, position), (parting, position)])
                colours.append(colour_of(cluster))
                axes.plot(parting, position, marker_of(cluster), color=colour_of(cluster), zorder=3)
                start = parting
            lines.append([(start, position), (end, position), (end, positions[merge])])
            colours.append(_branch_colour(nodes.clusters[merge]))
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=1.4), autolim=False)
    for position, leaf in enumerate(leaves):
        if nodes.children[leaf]:
            xs, ys = (0, nodes.heights[leaf], 0), (position - 0.36, position, position + 0.36)
            axes.fill(xs, ys, color=_branch_colour(nodes.clusters[leaf]), linewidth=0.6)


def _branch_colour(cluster: int | None) -> str:
    return MUTED if cluster is None else colour_of(cluster)


def _name_clusters(axes: Axes, nodes: Nodes, leaves: Sequence[int]) -> None:
    """Tint the leaves of each cluster, which always lie together, and name it in the margin."""
    middles, texts, first = [], [], 0
    for cluster, run in itertools.groupby(leaves, key=nodes.clusters.__getitem__):
        sizes = [nodes.sizes[leaf] for leaf in run]
        if cluster is not None:
            span = first - 0.44, first + len(sizes) - 0.56
            axes.axhspan(*span, color=colour_of(cluster), alpha=0.09, linewidth=0, zorder=0)
            middles.append(sum(span) / 2)
            texts.append(f"Cluster {cluster} ({sum(sizes):,})")
        first += len(sizes)
    write_margin(axes, middles, texts)
