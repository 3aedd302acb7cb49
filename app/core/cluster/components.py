"""What to do with a graph that has more unconnected parts than the clusters asked for."""

import numpy as np

from app.core.cluster.linkage import build_tree, cut
from app.core.distances import distances_to
from app.core.errors import Notice
from app.core.metrics import PRECOMPUTED
from app.core.points import Points
from app.core.statistics import renumber
from app.core.types import Ints, silent

_NODES_FOR_JOINING = 3_000


def join_components(components: Ints, nodes: Points, k: int) -> Ints:
    """Group k components or more into k. Every such grouping cuts no edge.

    So the graph cannot choose, and the rows do: the components with the narrowest gaps are
    joined. With no rows, the largest stay apart and the rest share the last cluster.
    """
    sizes = np.bincount(components)
    if len(sizes) == k:
        return components
    if not nodes.metric.is_distance:
        rank = np.argsort(np.argsort(-sizes, kind="stable"))
        return renumber(np.minimum(rank, k - 1)[components])[0]

    by_component = np.argsort(components, kind="stable")
    position = np.arange(len(components)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    sample = by_component[position % (len(components) // _NODES_FOR_JOINING + 1) == 0]
    starts = np.searchsorted(components[sample], np.arange(len(sizes)))
    if len(sizes) > _NODES_FOR_JOINING:
        stand_ins = nodes.subset(sample[starts])
    else:
        part = nodes.subset(sample)
        gaps = np.array(
            [np.minimum.reduceat(distances_to(part, row), starts) for row in range(len(part))]
        )
        stand_ins = Points.of(np.minimum.reduceat(gaps, starts), PRECOMPUTED)
    return cut(build_tree(stand_ins, "single", silent), k)[components]


def disconnected(n_components: int, nodes: Points) -> Notice:
    joined = (
        "the smallest share a cluster"
        if not nodes.metric.is_distance
        else "the nearest were joined"
    )
    return Notice(
        "graph_disconnected",
        f"The graph falls into {n_components:,} unconnected parts, more than the clusters "
        f"asked for, so {joined}. Ask for more clusters, or build a denser graph.",
        remedy={"n_clusters": n_components},
    )
