"""UMAP's layout: a first map from the principal axes, and its stochastic gradient descent."""

import functools

import numpy as np
import scipy

from app.core.kernels import umap
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import padded
from app.core.neighbors.network import Network
from app.core.parallel import parallel_map, spans
from app.core.points import Points
from app.core.reduction.axes import leading_coordinates
from app.core.types import Floats, Progress, Singles

# These three are umap-learn's.
_FEW_ROWS, _EPOCHS_ON_FEW, _EPOCHS_ON_MANY = 10_000, 500, 200
_FIRST_WIDTH = 10
_SMOOTHING_STEPS = 20
_POINTS_AT_ONCE = 32 * LANES
_COST_OF_A_POINT = 1_000


def lay_out(
    network: Network,
    points: Points,
    n_axes: int,
    min_dist: float,
    seed: int,
    progress: Progress,
    decay: int = 2,
) -> Floats:
    """Return the coordinates of the points that the network is of.

    The rate falls as a power, `decay`. umap-learn's is 1, and 2 keeps more of each row's neighbors.
    """
    n, rng = len(network), np.random.default_rng(seed)
    places = np.zeros((n_axes, padded(n)), np.float32)
    places[:, :n] = _first_map(network, points, n_axes, rng).T
    n_epochs = _EPOCHS_ON_FEW if n <= _FEW_ROWS else _EPOCHS_ON_MANY
    pieces = spans(n, max(_POINTS_AT_ONCE, padded(n // 32)))
    most_picks = (int(np.diff(network.edges.starts).max()) + 2) * LANES
    # A run of this order is a random sample, and each epoch pairs it with other points.
    shuffle = np.resize(rng.permutation(n), n + LANES)

    def move(epoch: umap.Epoch, task: tuple[tuple[int, int], int]) -> None:
        scratch = np.zeros(most_picks, np.uint32), np.zeros((n_axes + 1, LANES), np.float32)
        umap.run_epoch(network.edges, epoch, *task[0], task[1], *scratch)

    for number in range(n_epochs):
        progress(number / n_epochs, "optimising")
        rate, shuffled = (1 - number / n_epochs) ** decay, places.take(shuffle, axis=1)
        epoch = umap.Epoch(places.copy(), shuffled, places, rate, *_curve(min_dist))
        tasks = list(zip(pieces, rng.integers(2**63, size=len(pieces)).tolist(), strict=True))
        parallel_map(functools.partial(move, epoch), tasks, n * n_axes * _COST_OF_A_POINT)
    return np.ascontiguousarray(places[:, network.nodes].T, np.float64)


def _first_map(network: Network, points: Points, n_axes: int, rng: np.random.Generator) -> Singles:
    """Averaging over neighbors leads towards the graph's eigenvectors, where UMAP would start."""
    places = rng.standard_normal((len(network), n_axes))
    if not points.metric.is_matrix:
        scores = network.by_node(leading_coordinates(points, n_axes))
        # Ranks, so that a few far rows do not crowd the others into one spot.
        places[:, : scores.shape[1]] = scores.argsort(axis=0, kind="stable").argsort(axis=0)
    weights, smooth = network.to_sparse(), places.astype(np.float32)
    degrees = weights.sum(axis=1)[:, None]
    for _ in range(_SMOOTHING_STEPS):
        smooth = (smooth + weights @ smooth) / (1 + degrees)
    smooth -= smooth.min(axis=0)
    smooth *= _FIRST_WIDTH / np.maximum(smooth.max(axis=0), 1e-30)
    return smooth + rng.normal(0, 0.01, smooth.shape).astype(np.float32)


@functools.cache
def _curve(min_dist: float) -> tuple[float, float]:
    """Fit 1 / (1 + a d^2b) to a curve that is 1 up to `min_dist`, and falls exponentially."""
    distances = np.linspace(0.01, 3, 300)
    wanted = np.exp(-np.maximum(distances - min_dist, 0))
    a, b = scipy.optimize.curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), distances, wanted)[
        0
    ]
    return float(a), float(b)
