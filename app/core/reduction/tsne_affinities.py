"""t-SNE's first stage: how strongly each pair of neighbors should attract."""

import numpy as np
from scipy import sparse

from app.core.kernels.perplexity import calibrate
from app.core.neighbors.search import nearest
from app.core.parallel import parallel_map, spans
from app.core.points import Points
from app.core.progress import Progress

_COST_OF_A_WEIGHT = 1_000


def n_neighbors(n_rows: int, perplexity: float) -> int:
    """Beyond three times the perplexity, the weights are negligible (van der Maaten, 2014)."""
    return min(n_rows - 1, int(3 * perplexity + 1))


def affinities(points: Points, perplexity: float, progress: Progress) -> sparse.csr_array:
    """Return the symmetric joint probabilities, which sum to 1."""
    n, count = len(points), n_neighbors(len(points), perplexity)
    near = nearest(points, count, progress)
    squared, weights = np.square(near.distances), np.empty((n, count))
    parallel_map(
        lambda span: calibrate(squared[slice(*span)], perplexity, weights[slice(*span)]),
        spans(n, 256),
        n * count * _COST_OF_A_WEIGHT,
    )
    shares = (weights.ravel() / (2 * n)).astype(np.float32)
    directed = sparse.csr_array((shares, near.rows.ravel(), np.arange(n + 1) * count), shape=(n, n))
    return directed + directed.T
