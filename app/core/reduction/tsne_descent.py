"""t-SNE's gradient descent: moving the points until the map's neighborhoods match the data's."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from app.core.kernels import map_forces, map_tree
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import padded
from app.core.parallel import n_threads, parallel_map, spans
from app.core.types import Floats

# A node is summed as one point if its diagonal is under this share of its distance.
_ANGLE = 0.7
_ANGLE_FOR_DIVERGENCE = 0.15
_ITERATIONS_BETWEEN_SORTS = 10
_MOMENTUM = 0.8
_COST_OF_A_POINT = 4_000


class Descent:
    """A map on its way down the gradient of the Kullback-Leibler divergence."""

    def __init__(self, affinities: sparse.csr_array, first_map: Floats) -> None:
        self._n_points, self._n_components = first_map.shape
        # Numbered so that neighbors are close in memory, points are fetched from the cache.
        order = reverse_cuthill_mckee(affinities, symmetric_mode=True)
        self._positions_of_rows, first_map = np.argsort(order), first_map[order]
        affinities = affinities[order]
        self._edges = map_forces.Edges(
            affinities.indptr.astype(np.int64),
            np.pad(self._positions_of_rows.astype(np.uint32)[affinities.indices], (0, LANES)),
            np.pad(affinities.data, (0, LANES)),
        )
        # A line is a flat map whose second coordinates are all 0, and so feel no force.
        shape = max(self._n_components, 2), padded(self._n_points)
        self._positions, self._velocity, self._pull, self._push = np.zeros((4, *shape), np.float32)
        self._positions[: self._n_components, : self._n_points] = first_map.T
        self._plane = np.empty((shape[1], 2), np.float32)
        self._gains = np.ones(shape, np.float32)
        self._tree = map_tree.new_tree(self._n_points, shape[0])
        self._q_sums = np.zeros(len(self._tree.leaves))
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
        p, others = self._edges.weights[:-LANES], self._edges.others[:-LANES]
        spread = np.ones_like(p)
        for axis in self._positions[:, : self._n_points]:
            spread += np.square(np.repeat(axis, np.diff(self._edges.starts)) - axis[others])
        terms = p * np.log(p * spread)
        return max(0.0, float(terms.sum(dtype=np.float64) + np.log(q_total)))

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
