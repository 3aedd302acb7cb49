"""A weighted graph, as the kernels take it."""

from typing import NamedTuple

from app.core.kernels.compiler import kernel
from app.core.types import Indices, Indices2D, Ints, Singles, Singles2D


class Edges(NamedTuple):
    """Compressed rows, with each edge in both of its rows. The last two run on for a vector."""

    starts: Ints
    others: Indices
    weights: Singles


@kernel
def list_both_ways(
    found: Indices2D, weights: Singles2D, rows: Ints, nodes: Ints, cursors: Ints, edges: Edges
) -> None:
    """Write each row's edges at both ends. Node i is `rows[i]`, and `nodes` is the inverse."""
    for node, row in enumerate(rows):
        for rank in range(found.shape[1]):
            other, weight = nodes[found[row, rank]], weights[row, rank]
            edges.others[cursors[node]], edges.weights[cursors[node]] = other, weight
            edges.others[cursors[other]], edges.weights[cursors[other]] = node, weight
            cursors[node] += 1
            cursors[other] += 1


@kernel
def merge_repeats(edges: Edges, overlap: float, latest: Ints) -> None:
    """Make two edges to one node `a + b - overlap * a * b`, and drop those of no weight.

    `latest` starts as -1.
    """
    size = 0
    for node in range(len(latest)):
        start, edges.starts[node] = edges.starts[node], size
        for edge in range(start, edges.starts[node + 1]):
            other, weight = edges.others[edge], edges.weights[edge]
            if latest[other] >= edges.starts[node]:
                edges.weights[latest[other]] += weight * (
                    1 - overlap * edges.weights[latest[other]]
                )
            elif weight > 0:
                latest[other], edges.others[size], edges.weights[size] = size, other, weight
                size += 1
    edges.starts[len(latest)] = size
