"""The forces on the points of a t-SNE map, and the step that follows them.

Positions have a row for each of two or three axes, in single precision.
"""

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.edges import Edges
from app.core.kernels.map_tree import CENTER, COUNT, HIGH, LOW, SQUARED_SIZE, MapTree
from app.core.kernels.simd import LANES, Vector
from app.core.types import Floats, Singles, Singles2D

Triple = tuple[Vector, Vector, Vector]

_ZERO, _ONE = np.float32(0), np.float32(1)
_LEAST_GAIN = np.float32(0.01)
# A longer step flings a point out of its cluster, and it may never find the way back.
_LONGEST_STEP = np.float32(5)


@kernel
def attract(
    edges: Edges, positions: Singles2D, plane: Singles2D, first: int, stop: int, pull: Singles2D
) -> None:
    """Write the sum over each point's neighbors of p * q * (point - neighbor).

    Fetching neighbors takes most of the time, so `plane` holds each x and y side by side.
    """
    solid = len(positions) == 3
    xs, ys, zs = positions[0], positions[1], positions[len(positions) - 1]
    for point in range(first, stop):
        x = y = z = dz = simd.splat(_ZERO)
        end = edges.starts[point + 1]
        for edge in range(edges.starts[point], end, LANES):
            their_xs, their_ys = simd.gather_pairs(plane, edges.others, edge)
            dx, dy = xs[point] - their_xs, ys[point] - their_ys
            if solid:
                dz = zs[point] - simd.gather(zs, edges.others, edge)
            weights = simd.where(
                simd.first_lanes(end - edge), simd.load(edges.weights, edge), _ZERO
            )
            strength = weights / (_ONE + dx * dx + dy * dy + dz * dz)
            x, y, z = x + strength * dx, y + strength * dy, z + strength * dz
        pull[0, point], pull[1, point] = simd.total(x), simd.total(y)
        if solid:
            pull[2, point] = simd.total(z)


@stage
def _squared_gap(measures: Singles, leaf: int, node: int, axis: int) -> np.float32:
    """Return how far a node's center lies outside a leaf's box along one axis, squared."""
    center = measures[node, CENTER + axis]
    gap: np.float32 = max(
        measures[leaf, LOW + axis] - center, center - measures[leaf, HIGH + axis], _ZERO
    )
    return gap * gap


@stage
def _push_from(
    source: tuple[float, float, float],
    mass: np.float32,
    at: Triple,
    push: Triple,
    q_sum: Vector,
    solid: bool,
) -> tuple[Triple, Vector]:
    dx, dy, dz = at[0] - source[0], at[1] - source[1], at[2] - source[2]
    spread = _ONE + dx * dx + dy * dy
    q = _ONE / (spread + dz * dz if solid else spread)
    weighted = q * mass
    strength = weighted * q
    z = push[2] + strength * dz if solid else push[2]
    return (push[0] + strength * dx, push[1] + strength * dy, z), q_sum + weighted


@stage
def _walk(tree: MapTree, leaf: int, angle: float, solid: bool) -> tuple[Triple, Vector]:
    """Return the push on a leaf's points and their sums of q, from one walk down the tree.

    A node counts as one point if it looks small from all of the leaf. Since q = 1 / (1 + d²) is
    smooth within a distance of 1, its size is compared with the root of 1 + d² rather than with
    d, so the early iterations, when the whole map is tiny, cost almost nothing.
    """
    measures, slots, last = tree.measures, tree.slots, len(tree.slots) - 1
    first = tree.nodes.start[leaf]
    at = simd.load(slots, (0, first)), simd.load(slots, (1, first)), simd.load(slots, (last, first))
    q_sum = simd.splat(_ZERO)
    push = (q_sum, q_sum, q_sum)
    squared_angle = np.float32(angle * angle)
    node = 0
    while node < len(measures):
        squared_distance = (
            _ONE + _squared_gap(measures, leaf, node, 0) + _squared_gap(measures, leaf, node, 1)
        )
        if solid:
            squared_distance += _squared_gap(measures, leaf, node, 2)
        if measures[node, SQUARED_SIZE] < squared_angle * squared_distance:
            center = measures[node, CENTER], measures[node, CENTER + 1], measures[node, CENTER + 2]
            push, q_sum = _push_from(center, measures[node, COUNT], at, push, q_sum, solid)
            node = tree.nodes.after[node]
            continue
        if measures[node, COUNT] <= LANES:
            for slot in range(np.uint64(tree.nodes.start[node]), np.uint64(tree.nodes.stop[node])):
                point = slots[0, slot], slots[1, slot], slots[last, slot]
                push, q_sum = _push_from(point, _ONE, at, push, q_sum, solid)
        node += 1
    return push, q_sum


@kernel
def repel(
    tree: MapTree, angle: float, first: int, stop: int, push: Singles2D, q_sums: Floats
) -> None:
    """For these leaves, write each slot's sum of q² * (point - other) and each leaf's of q."""
    for number in range(first, stop):
        leaf = tree.nodes.leaves[number]
        start, count = tree.nodes.start[leaf], tree.nodes.stop[leaf] - tree.nodes.start[leaf]
        # Two calls, so that a flat map pays nothing for the third axis.
        if len(push) == 3:
            force, q_sum = _walk(tree, leaf, angle, True)
            simd.store(push, (2, start), force[2])
        else:
            force, q_sum = _walk(tree, leaf, angle, False)
        simd.store(push, (0, start), force[0])
        simd.store(push, (1, start), force[1])
        # Each point has met itself, with a q of 1.
        q_sums[number] = simd.total(simd.where(simd.first_lanes(count), q_sum - _ONE, _ZERO))


@kernel
def combine(
    tree: MapTree, push: Singles2D, q_total: float, pull: Singles2D, exaggeration: float
) -> None:
    """Turn `pull` into the gradient of the divergence."""
    attraction, repulsion = np.float32(4 * exaggeration), np.float32(4 / q_total)
    for axis in range(len(pull)):
        for slot in range(len(tree.order)):
            point = np.uint64(tree.order[slot])
            pull[axis, point] = attraction * pull[axis, point] - repulsion * push[axis, slot]


@kernel
def descend(
    gradient: Singles2D,
    rate: float,
    momentum: float,
    gains: Singles2D,
    velocity: Singles2D,
    positions: Singles2D,
) -> None:
    """Take one step. A coordinate's gain grows while it keeps its direction (Jacobs, 1988)."""
    for axis in range(len(positions)):
        for start in range(0, positions.shape[1], LANES):
            at = axis, start
            slope, gain, step = (
                simd.load(gradient, at),
                simd.load(gains, at),
                simd.load(velocity, at),
            )
            gain = max(simd.where(slope * step < _ZERO, gain + 0.2, gain * 0.8), _LEAST_GAIN)
            step = momentum * step - rate * gain * slope
            step = max(min(step, _LONGEST_STEP), -_LONGEST_STEP)
            simd.store(gains, at, gain)
            simd.store(velocity, at, step)
            simd.store(positions, at, simd.load(positions, at) + step)
