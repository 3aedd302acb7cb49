"""The three phases of the Leiden algorithm, which maximises modularity.

A node's volume is the weight of its edges, loops included. `cost` is the resolution over the
volume of the whole graph, so a node gains `weight - cost * volume * total` in a community.
"""

from typing import NamedTuple

import numpy as np

from app.core.kernels.compiler import kernel, stage
from app.core.kernels.edges import Edges
from app.core.types import Flags, Floats, Ints

# A move must gain more than this share of the node's volume, so that rounding cannot make a cycle.
_LEAST_GAIN = 1e-10


class Links(NamedTuple):
    """The weight from one node to each group, which is 0 between uses, and the groups it meets."""

    weights: Floats
    groups: Ints


@stage
def _add_links(edges: Edges, node: int, groups: Ints, links: Links, count: int) -> int:
    for edge in range(np.uint64(edges.starts[node]), np.uint64(edges.starts[node + 1])):
        group = np.uint64(groups[edges.others[edge]])
        links.groups[np.uint64(count)] = group
        count += links.weights[group] == 0
        links.weights[group] += edges.weights[edge]
    return count


@kernel
def move_nodes(
    edges: Edges,
    volumes: Floats,
    cost: float,
    communities: Ints,
    totals: Floats,
    sizes: Ints,
    unused: Ints,
    queue: Ints,
    is_queued: Flags,
    links: Links,
) -> None:
    """Move each node in the queue to its best community, and queue the neighbors that it leaves."""
    n, n_unused, head, waiting = len(volumes), 0, 0, len(volumes)
    for community in range(n):
        unused[n_unused] = community
        n_unused += sizes[community] == 0
    while waiting:
        node, head, waiting = queue[head], head + 1 if head + 1 < n else 0, waiting - 1
        own, volume, is_queued[node] = communities[node], volumes[node], False
        count = _add_links(edges, node, communities, links, 0)
        totals[own] -= volume
        best, most = own, links.weights[own] + volume * (_LEAST_GAIN - cost * totals[own])
        for community in links.groups[:count]:
            gain = links.weights[community] - cost * volume * totals[community]
            links.weights[community] = 0
            if gain > most:
                best, most = community, gain
        if most < 0 and sizes[own] > 1:
            best, n_unused = unused[n_unused - 1], n_unused - 1
        totals[best] += volume
        if best != own:
            communities[node], sizes[best], sizes[own] = best, sizes[best] + 1, sizes[own] - 1
            if sizes[own] == 0:
                unused[n_unused], n_unused = own, n_unused + 1
            for other in edges.others[edges.starts[node] : edges.starts[node + 1]]:
                if communities[other] != best and not is_queued[other]:
                    queue[(head + waiting) % n], is_queued[other] = other, True
                    waiting += 1


@kernel
def refine(
    edges: Edges,
    volumes: Floats,
    cost: float,
    communities: Ints,
    totals: Floats,
    order: Ints,
    parts: Ints,
    part_totals: Floats,
    outward: Floats,
    links: Links,
) -> None:
    """Within each community, merge lone nodes into the well-connected part that gains most.

    Each node starts as its own part. `outward` gets a part's weight to the rest of its community.
    """
    for node in range(len(volumes)):
        inside = 0.0
        for edge in range(np.uint64(edges.starts[node]), np.uint64(edges.starts[node + 1])):
            inside += edges.weights[edge] * (communities[edges.others[edge]] == communities[node])
        outward[node] = inside
    for node in order:
        own, volume = communities[node], volumes[node]
        if part_totals[node] != volume or outward[node] < cost * volume * (totals[own] - volume):
            continue
        best, most, link = node, 0.0, 0.0
        for part in links.groups[: _add_links(edges, node, parts, links, 0)]:
            weight, total, links.weights[part] = links.weights[part], part_totals[part], 0
            gain = weight - cost * volume * total
            is_connected = outward[part] >= cost * total * (totals[own] - total)
            if gain > most and communities[part] == own and is_connected:
                best, most, link = part, gain, weight
        if best != node:
            parts[node], part_totals[best] = best, part_totals[best] + volume
            outward[best] += outward[node] - 2 * link


@kernel
def aggregate(
    edges: Edges, parts: Ints, latest: Ints, earlier: Ints, links: Links, into: Edges
) -> None:
    """Write the graph that has a node for each part, less its loops. `latest` starts as -1."""
    for node in range(len(parts)):
        earlier[node], latest[parts[node]] = latest[parts[node]], node
    size = 0
    for part in range(len(latest)):
        count, node, into.starts[part] = 0, latest[part], size
        while node >= 0:
            count, node = _add_links(edges, node, parts, links, count), earlier[node]
        for other in links.groups[:count]:
            into.others[size], into.weights[size] = other, links.weights[other]
            size += other != part
            links.weights[other] = 0
    into.starts[len(latest)] = size
