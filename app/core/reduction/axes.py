"""The principal axes of centered rows, in a form that does not depend on their order."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from app.core.parallel import blas_threads, over_rows
from app.core.points import Points
from app.core.reduction.centered import Centered
from app.core.reduction.eigen import largest_eigenpairs
from app.core.types import Floats

# Multiplying the matrix by itself squares its condition. Below this share of the largest, an
# eigenvalue has lost half its digits, and the slower SVD is used.
_TRUSTED_SHARE = 1e-8
_TIE = 1e-9
_ROWS_FOR_AXES = 10_000


@dataclass(frozen=True)
class Axes:
    squares: Floats
    """The rows' sum of squares along each axis, largest first. Rounding noise is 0."""
    directions: Floats
    """A unit row for each axis."""


def principal_axes(centered: Centered, wanted: int | float) -> Axes:
    """Return a count of axes, or as many as hold a share of the variance.

    The answer does not depend on the order of the rows: signs, and the axes within a subspace of
    equal variance, follow from the columns.
    """
    rough, vectors = largest_eigenpairs(centered, wanted if isinstance(wanted, int) else None)
    squares = np.maximum(rough, 0)
    count = _count(squares, wanted)
    if squares[count - 1] <= _TRUSTED_SHARE * squares[0]:
        with blas_threads(centered.rows.size * min(centered.rows.shape)):
            squares, vectors = _by_svd(centered.dense())
        count = _count(squares, wanted)
    elif not centered.is_tall:
        # These are eigenvectors of the Gram matrix, which weigh the rows.
        vectors = centered.mix(
            vectors[: np.count_nonzero(squares >= squares[count - 1] * (1 - _TIE))]
        )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return Axes(squares[:count], _with_fixed_signs(_settle_ties(squares, vectors, count)))


def principal_components(rows: Floats, count: int) -> Floats:
    """Return the coordinates of rows that lie near the origin, along their first axes."""
    centered = Centered.of(np.ascontiguousarray(rows))
    return centered.project(principal_axes(centered, count).directions).T


def leading_coordinates(points: Points, most: int) -> Floats:
    """Return the points' coordinates along the first axes of a sample of them."""
    points = points.as_euclidean()
    sample = Points.of(points.sample(_ROWS_FOR_AXES, np.random.default_rng(0)).values).values
    axes = principal_axes(Centered.of(sample), min(most, *sample.shape)).directions
    first = points.values[0]
    scores = np.vstack(
        over_rows(lambda part: (points.values[part] - first) @ axes.T, points.values)
    )
    scores -= scores.mean(axis=0)
    return scores


def _by_svd(centered: Floats) -> tuple[Floats, Floats]:
    # A tall matrix has the same axes as its triangular factor, which is far smaller.
    small = np.linalg.qr(centered, mode="r") if len(centered) > centered.shape[1] else centered
    _, singular, directions = np.linalg.svd(small, full_matrices=False)
    noise = singular[0] * np.finfo(np.float64).eps * 8 * np.sqrt(max(centered.shape))
    return np.where(singular > noise, singular**2, 0), directions


def _count(squares: Floats, wanted: int | float) -> int:
    if isinstance(wanted, int):
        return wanted
    held = np.cumsum(squares)
    return int(np.searchsorted(held, (wanted - 1e-12) * held[-1])) + 1


def _settle_ties(squares: Floats, directions: Floats, count: int) -> Floats:
    """Return the first `count` axes, with each run of equal variance in a fixed basis."""
    settled = directions[:count].copy()
    start = 0
    while start < count:
        if squares[start] == 0:
            settled[start:] = _fixed_basis(settled[:start], count - start, inside=False)
            break
        end = start + int(np.count_nonzero(squares[start:] >= squares[start] * (1 - _TIE)))
        if end - start > 1:
            size = min(end, count) - start
            settled[start : start + size] = _fixed_basis(directions[start:end], size, inside=True)
        start = end
    return settled


def _fixed_basis(span: Floats, size: int, *, inside: bool) -> Floats:
    """Return unit vectors inside a span, or at right angles to it, that depend on it alone.

    Each is the projection of the column that the remaining subspace holds most of.
    """
    n_columns = span.shape[1]
    held = np.square(span).sum(axis=0)
    held = held if inside else 1 - held
    basis = np.zeros((size, n_columns))
    for number in range(size):
        column = _first_largest(held)
        vector = span.T @ span[:, column]
        if not inside:
            vector = np.eye(1, n_columns, column)[0] - vector
        vector -= basis[:number].T @ basis[:number, column]
        basis[number] = vector / np.linalg.norm(vector)
        held -= basis[number] ** 2
    return basis


def _with_fixed_signs(directions: Floats) -> Floats:
    signs = [np.sign(row[_first_largest(np.abs(row))]) for row in directions]
    # Adding zero turns -0.0 into 0.0.
    signed: Floats = directions * np.array(signs)[:, None] + 0.0
    return signed


def _first_largest(values: Floats) -> int:
    return int(np.argmax(values >= values.max() * (1 - _TIE)))


def classical_mds(distances: Floats, most_columns: int) -> Floats:
    """Return rows at about these distances, along their principal axes (Torgerson, 1952)."""
    products = -np.square(distances) / 2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    spreads, axes = eigh(products)
    kept = np.flatnonzero(spreads >= 1e-9 * spreads[-1])[-most_columns:]
    rows: Floats = axes[:, kept] * np.sqrt(np.maximum(spreads[kept], 0))
    return rows
