"""t-SNE's gradient descent: moving the points until the map's neighborhoods match the data's."""

import numpy as np

from app.core.kernels import map_forces, map_tree
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import padded
from app.core.neighbors.network import Network
from app.core.parallel import n_threads, parallel_map, spans
from app.core.types import Floats

# A node is summed as one point if its diagonal is under this share of its distance.
_ANGLE = 0.7
_ANGLE_FOR_DIVERGENCE = 0.15
_ITERATIONS_BETWEEN_SORTS = 10
_MOMENTUM = 0.8
_COST_OF_A_POINT = 4_000
_POINTS_AT_ONCE = 4_096


class Descent:
    """A map on its way down the gradient of the Kullback-Leibler divergence."""

    def __init__(self, affinities: Network, first_map: Floats) -> None:
        self._n_points, self._n_components = first_map.shape
        self._edges, self._positions_of_rows = affinities.edges, affinities.nodes
        first_map = affinities.by_node(first_map)
        # A line is a flat map whose second coordinates are all 0, and so feel no force.
        shape = max(self._n_components, 2), padded(self._n_points)
        self._positions, self._velocity, self._pull, self._push = np.zeros((4, *shape), np.float32)
        self._positions[: self._n_components, : self._n_points] = first_map.T
        self._plane = np.empty((shape[1], 2), np.float32)
        self._gains = np.ones(shape, np.float32)
        self._tree = map_tree.new_tree(self._n_points, shape[0])
        self._q_sums = np.zeros(len(self._tree.nodes.leaves))
        # Each point's force is summed by one thread, so the cut does not change the result.
        n_pieces = n_threads() * (1 if self._n_points < 4_000 else 4)
        self._pieces = spans(len(self._q_sums), -(-len(self._q_sums) // n_pieces))
        self._n_steps = 0

    def step(self, learning_rate: float, exaggeration: float) -> None:
        if self._n_steps % _ITERATIONS_BETWEEN_SORTS == 0:
            map_tree.sort_points(self._tree, self._positions)
        self._n_steps += 1
        q_total = self._find_forces(_ANGLE)
        map_forces.combine(self._tree, self._push, q_total, self._pull, exaggeration)
        map_forces.descend(
            self._pull, learning_rate, _MOMENTUM, self._gains, self._velocity, self._positions
        )

    def coordinates(self) -> Floats:
        columns = self._positions[: self._n_components, self._positions_of_rows]
        coordinates = np.ascontiguousarray(columns.T, np.float64)
        coordinates -= coordinates.mean(axis=0)
        return coordinates

    def divergence(self) -> float:
        q_total = self._find_forces(_ANGLE_FOR_DIVERGENCE)
        starts, others, weights = self._edges

        def divergence(span: tuple[int, int]) -> float:
            edges, counts = slice(*starts[list(span)]), np.diff(starts[span[0] : span[1] + 1])
            p, spread = weights[edges], np.float32(1)
            for axis in self._positions:
                spread += np.square(np.repeat(axis[slice(*span)], counts) - axis[others[edges]])
            return float((p * np.log(p * spread)).sum(dtype=np.float64))

        parts = parallel_map(divergence, spans(self._n_points, _POINTS_AT_ONCE), starts[-1] * 50)
        return max(0.0, sum(parts) + float(np.log(q_total)))

    def _find_forces(self, angle: float) -> float:
        """Fill in the pull and the push, and return the sum of q over all pairs."""

        def find(leaves: tuple[int, int]) -> None:
            first, stop = leaves[0] * LANES, min(leaves[1] * LANES, self._n_points)
            map_forces.attract(self._edges, self._positions, self._plane, first, stop, self._pull)
            map_forces.repel(self._tree, angle, *leaves, self._push, self._q_sums)

        self._plane[:, 0], self._plane[:, 1] = self._positions[:2]
        map_tree.measure_nodes(self._tree, self._positions)
        parallel_map(find, self._pieces, self._n_points * _COST_OF_A_POINT)
        # On a map blown far apart, the sum is lost in the rounding of each point's own 1.
        return max(float(self._q_sums.sum()), 1e-6)
