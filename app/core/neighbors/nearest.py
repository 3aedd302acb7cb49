"""The nearest of many centers to each of many rows, found in single precision."""

import math

import numpy as np

from app.core.kernels import ranking
from app.core.kernels.ranking import BATCH, CENTERS_AT_ONCE, Centers, Ranks
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import aligned_zeros
from app.core.parallel import parallel_map, spans
from app.core.statistics import column_bounds
from app.core.types import Flags, Floats, Ints, Progress, Singles, silent

_ROWS_AT_ONCE, _PIECES = 100 * BATCH, 64
# In multiplications, and in centers and columns. With less, laying the rows out costs too much.
_WORTH_IT, _FEWEST_CENTERS, _FEWEST_COLUMNS = 1e8, 16, 8
# Further out, a square could overflow.
_FARTHEST = 1e12


def is_worth_it(n_rows: int, centers: Floats) -> bool:
    k, width = centers.shape
    return n_rows * centers.size >= _WORTH_IT and k >= _FEWEST_CENTERS and width >= _FEWEST_COLUMNS


def is_in_range(rows: Floats) -> bool:
    return bool(np.abs(column_bounds(rows)).max() < _FARTHEST)


def among_all(rows: Floats, centers: Floats, progress: Progress = silent) -> tuple[Ranks, Flags]:
    """Also say for which rows single precision cannot tell the two nearest centers apart."""
    ranks, origin, packed = _new_ranks(len(rows)), centers.mean(axis=0), _room_for(*centers.shape)
    ranking.pack(centers, origin, packed)

    def work(span: tuple[int, int]) -> None:
        ranking.rank(rows, np.arange(*span), origin, packed, *_scratch(len(origin)), ranks)

    cost = len(rows) * centers.size
    parallel_map(work, spans(len(rows), _ROWS_AT_ONCE), cost, progress, "assigning rows")
    # A bound on the rounding of two products. A center that could be the nearest is no further
    # from the origin than the row's length and its distance from the second.
    reach = np.square(np.sqrt(ranks.lengths) + np.sqrt(ranks.second.clip(0)))
    rounding = (len(origin) + 4) * np.finfo(np.float32).eps * (ranks.lengths + reach)
    return ranks, ranks.second - ranks.first <= rounding + np.finfo(np.float32).tiny


def among_nearby(rows: Floats, labels: Ints, centers: Floats, nearby: Ints) -> Ranks:
    """Look only among the centers in the row of `nearby` for each row's cluster."""
    (k, width), ranks = centers.shape, _new_ranks(len(rows))
    order = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")
    starts = np.append(0, np.bincount(labels, minlength=k).cumsum())

    def work(span: tuple[int, int]) -> None:
        own = starts[span[0] : span[1] + 1], nearby[slice(*span)], centers
        ranking.rank_nearby(
            rows, order, *own, _room_for(nearby.shape[1], width), *_scratch(width), ranks
        )

    parallel_map(work, spans(k, k // _PIECES + 1), rows.size * nearby.shape[1])
    return ranks


def _new_ranks(n_rows: int) -> Ranks:
    return Ranks(np.empty(n_rows, np.int64), *np.empty((3, n_rows)))


def _room_for(k: int, width: int) -> Centers:
    size = -(-k // CENTERS_AT_ONCE) * CENTERS_AT_ONCE
    return Centers(_singles(size // LANES, width, LANES), _singles(size), np.arange(k))


def _scratch(width: int) -> tuple[Singles, Singles]:
    return _singles(BATCH, width), _singles(BATCH, 3, LANES)


def _singles(*shape: int) -> Singles:
    return aligned_zeros(math.prod(shape) // 2).view(np.float32).reshape(shape)
