"""The leading eigenvectors of a graph's normalised affinity."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh, splu

from app.algorithms.arrays import Floats
from app.algorithms.clustering.graphs import Graph

_DENSE_UP_TO = 600
_LANCZOS_RESTARTS = 150
_TOLERANCE = 1e-7
_SHIFT = 1e-10
_INVERSE_STEPS = 15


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
    wanted = count - graph.n_components
    if is_dense_work(len(roots), count):
        last = len(roots) - 1
        deflated = affinity.toarray() - 3 * known @ known.T
        rest = linalg.eigh(deflated, subset_by_index=(last - wanted + 1, last))[1]
    else:
        rest = _iterate(affinity.tocsr(), known, wanted, np.random.default_rng(seed))
    return np.hstack([known, rest])


def is_dense_work(n_nodes: int, count: int) -> bool:
    return n_nodes <= max(_DENSE_UP_TO, 8 * count)


def _iterate(
    affinity: sparse.csr_array, known: Floats, wanted: int, rng: np.random.Generator
) -> Floats:
    n_nodes = len(known)

    def deflated(vector: Floats) -> Floats:
        # Moves the known eigenvalues from 1 to -2, below all the others.
        product: Floats = affinity @ vector - 3 * (known @ (known.T @ vector))
        return product

    vectors: Floats
    try:
        _, vectors = eigsh(
            LinearOperator(affinity.shape, deflated, dtype=np.float64),
            wanted,
            which="LA",
            v0=rng.standard_normal(n_nodes),
            ncv=min(n_nodes, max(2 * wanted + 1, 40)),
            maxiter=_LANCZOS_RESTARTS,
            tol=_TOLERANCE,
            rng=rng,
        )
    except ArpackError:
        vectors = _inverse_iteration(affinity, known, wanted, rng)
    return vectors


def _inverse_iteration(
    affinity: sparse.csr_array, known: Floats, wanted: int, rng: np.random.Generator
) -> Floats:
    """Separate eigenvalues that crowd at 1, where Lanczos iteration stalls.

    They crowd on long thin shapes and across faint links. Such graphs have small separators, so
    their Laplacian factorises with little fill, and its inverse spreads those eigenvalues out.
    """
    laplacian = (sparse.eye_array(len(known)) * (1 + _SHIFT) - affinity).tocsc()
    factors = splu(laplacian, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    block: Floats = rng.standard_normal((len(known), 2 * wanted + 5))
    for _ in range(_INVERSE_STEPS):
        block = factors.solve(block)
        block = np.linalg.qr(block - known @ (known.T @ block))[0]
    _, rotation = np.linalg.eigh(block.T @ (laplacian @ block))
    vectors: Floats = block @ rotation[:, :wanted]
    return vectors
