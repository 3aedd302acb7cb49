"""The leading eigenvectors of a graph's normalised affinity."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh, lobpcg, splu

from app.core.cluster.graphs import Graph
from app.core.types import Floats

_DENSE_UP_TO = 300
_TOLERANCE = 1e-6
_MOST_RESTARTS = 300
_SHIFT = 1e-10
# A graph is thin if no breadth-first level has more nodes than this times the root of them all.
_THIN = 8
# And if four hops reach no more nodes than this times one hop does. On a sheet it is about 12.
_SLOW_GROWTH = 18
_NODES_FOR_GROWTH = 8
_ROUGH_TOLERANCE = 1e-3


def eigenmap(graph: Graph, count: int, seed: int) -> Floats:
    """Return `count` eigenvectors as columns, where the graph has fewer components than that.

    Each component gives an eigenvalue of exactly 1, and Lanczos iteration misses repeated
    eigenvalues. Those vectors are known, so they are written down and taken out of the matrix.
    """
    degrees = np.where(graph.degrees > 0, graph.degrees, 1)
    roots = np.sqrt(degrees)
    volumes = np.bincount(graph.components, degrees)
    known = np.zeros((len(roots), graph.n_components))
    known[np.arange(len(roots)), graph.components] = roots / np.sqrt(volumes)[graph.components]

    scaling = sparse.diags_array(1 / roots)
    affinity = scaling @ graph.weights @ scaling + sparse.diags_array(1.0 * (graph.degrees == 0))
    wanted, rng = count - graph.n_components, np.random.default_rng(seed)
    if is_dense_work(len(roots), count):
        # Subtracting 3 moves the known eigenvalues below all the others.
        rest = linalg.eigh(affinity.toarray() - 3 * known @ known.T, driver="evd")[1][:, -wanted:]
    elif _is_thin(graph):
        rest = _leading(_inverse_laplacian(affinity, known), len(known), wanted, 6, rng)
    else:
        rest = _leading_with_repeats(affinity, known, wanted, rng)
    return np.hstack([known, rest])


def is_dense_work(n_nodes: int, count: int) -> bool:
    return n_nodes <= max(_DENSE_UP_TO, 8 * count)


def _is_thin(graph: Graph) -> bool:
    """Say if the graph is like a curve or a sheet, and so can be cut by removing few nodes."""
    firsts = np.unique(graph.components, return_index=True)[1]
    levels = dijkstra(graph.weights, indices=firsts, unweighted=True, min_only=True)
    n_nodes = len(levels)
    if np.bincount(levels.astype(np.int64)).max() > _THIN * np.sqrt(n_nodes):
        return False
    # A long rod of many dimensions has narrow levels too, but its factors would fill the memory.
    reached = sparse.eye_array(n_nodes, format="csr")[:: n_nodes // _NODES_FOR_GROWTH]
    n_seeds = reached.shape[0]
    for _ in range(4):
        reached = (reached + reached @ graph.weights).sign()
    return bool(reached.nnz / n_seeds <= _SLOW_GROWTH * graph.weights.nnz / n_nodes)


def _leading_with_repeats(
    affinity: sparse.csr_array, known: Floats, wanted: int, rng: np.random.Generator
) -> Floats:
    """Lanczos iteration may find a repeated eigenvalue only once, so look again without it."""

    def without(vectors: Floats) -> Callable[[Floats], Floats]:
        return lambda v: affinity @ v - 3 * (vectors @ (vectors.T @ v))

    def eigenvalues(vectors: Floats) -> Floats:
        values: Floats = np.einsum("ij,ij->j", vectors, affinity @ vectors)
        return values

    n_nodes = len(known)
    found = _leading(without(known), n_nodes, wanted, 12, rng)
    for _ in range(wanted - 1):
        rest, values = without(np.hstack([known, found])), eigenvalues(found)
        glimpse = _leading(rest, n_nodes, 1, 12, rng, _ROUGH_TOLERANCE)
        if eigenvalues(glimpse)[0] <= values.min() + _TOLERANCE:
            break
        found[:, [values.argmin()]] = _leading(rest, n_nodes, 1, 12, rng)
    return found


def _inverse_laplacian(affinity: sparse.csr_array, known: Floats) -> Callable[[Floats], Floats]:
    """Return the product with a matrix that has the same eigenvectors, in the same order.

    A thin graph's eigenvalues crowd at 1, where Lanczos iteration stalls. But its Laplacian
    factorises with little fill, and the inverse spreads them out.
    """
    laplacian = (sparse.eye_array(len(known)) * (1 + _SHIFT) - affinity).tocsc()
    # It needs no pivoting, and its supernodes are too small for SuperLU's usual panels to pay.
    symmetric = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    factors = splu(laplacian, "MMD_AT_PLUS_A", relax=1, panel_size=2, **symmetric)

    def without_known(vectors: Floats) -> Floats:
        return vectors - known @ (known.T @ vectors)

    return lambda vectors: without_known(factors.solve(without_known(vectors)))


def _leading(
    multiply: Callable[[Floats], Floats],
    n_nodes: int,
    wanted: int,
    spare: int,
    rng: np.random.Generator,
    tolerance: float = _TOLERANCE,
) -> Floats:
    """The more the eigenvalues crowd, the more `spare` Lanczos vectors are worth keeping."""
    operator = LinearOperator((n_nodes, n_nodes), multiply, matmat=multiply, dtype=np.float64)
    vectors: Floats
    try:
        _, vectors = eigsh(
            operator,
            wanted,
            which="LA",
            v0=rng.standard_normal(n_nodes),
            ncv=2 * wanted + spare,
            maxiter=_MOST_RESTARTS,
            tol=tolerance,
            rng=rng,
        )
    except ArpackError:
        # The eigenvalues are too close to part, and then any of their vectors will do.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            start = rng.standard_normal((n_nodes, wanted))
            _, vectors = lobpcg(operator, start, tol=tolerance, maxiter=_MOST_RESTARTS)
    return vectors
