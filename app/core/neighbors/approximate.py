"""Approximate nearest neighbors among Euclidean rows, in single precision.

k-means puts the rows in cells, and each row is compared with those of its nearest cells by matrix
products, as in an inverted file (Jégou, Douze and Schmid, 2011). Each row then looks among its
neighbors' neighbors until few are nearer, as in NN-descent (Dong, Charikar and Li, 2011).
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import leaves_list, linkage

from app.core.kernels import nn_descent
from app.core.kernels.nn_descent import Lists
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import padded
from app.core.parallel import parallel_map, spans
from app.core.points import draw
from app.core.statistics import DistinctRows
from app.core.types import Flags, Floats, Ints, Progress, Singles, State, part_of, silent

_PROBES = 4
_ROWS_TO_TRAIN_A_CELL = 24
_TRAINING_PASSES = 3
# A row hops to this many of its neighbors, and to as many that have it as theirs.
_HOPS = 12
# Shorter lists leave too few ways to go on.
_SHORTEST_LIST = 16
_MOST_ROUNDS = 8
# The search ends when a round changes less than this share of the lists.
_SETTLED = 0.02
_ROWS_AT_ONCE = 1_024
_PRODUCTS_AT_ONCE = 1_000_000
_PIECES = 32
# Single precision cannot order rows that are nearer than this share of their length.
_RESOLUTION = 1e-5
_STAGE = "finding neighbours"


@dataclass(frozen=True)
class Cells:
    """A partition of some rows, in which each is in the cell of its nearest center."""

    centers: Floats
    labels: Ints

    @classmethod
    def of(cls, values: Floats) -> "Cells":
        frame = _Frame.of(values)
        centers, nearest = _train(frame.narrow(values, np.arange(len(values))), 1, 1, silent)
        used, labels = np.unique(nearest[:, 0], return_inverse=True)
        centers = centers[used, : values.shape[1]].astype(np.float64)
        return cls(centers / frame.factor + frame.origin, labels)

    @classmethod
    def from_state(cls, state: State) -> "Cells | None":
        return cls(state["cell_centers"], state["cell_labels"]) if "cell_labels" in state else None

    def state(self) -> State:
        return {"cell_centers": self.centers, "cell_labels": self.labels}

    @functools.cached_property
    def members(self) -> Ints:
        """The rows, cell by cell."""
        return np.argsort(self.labels, kind="stable")


@dataclass(frozen=True)
class _Frame:
    """A typical row is brought near 1, since one wild value can set the points' own unit."""

    origin: Floats
    factor: float

    @classmethod
    def of(cls, values: Floats) -> "_Frame":
        sample = values[:: len(values) // 100 + 1]
        origin = np.median(sample, axis=0)
        return cls(origin, 1 / (float(np.median(np.abs(sample - origin).max(axis=1))) or 1))

    def narrow(self, values: Floats, chosen: Ints, rows: Singles | None = None) -> Singles:
        if rows is None:
            rows = np.zeros((len(chosen), padded(values.shape[1])), np.float32)
        parallel_map(
            lambda part: nn_descent.narrow(
                values, chosen[part], self.origin, self.factor, rows[part]
            ),
            [slice(*span) for span in spans(len(rows), _ROWS_AT_ONCE)],
            rows.size * 10,
        )
        return rows


def search(
    values: Floats, distinct: DistinctRows, count: int, progress: Progress
) -> tuple[Lists, float, Flags]:
    """Return each row's nearest others, the unit of their squares, and where the search failed."""
    frame, chosen = _Frame.of(values), distinct.index
    length = min(max(count, _SHORTEST_LIST) + 1, len(chosen))
    rows = frame.narrow(values, chosen)
    centers, nearest = _train(rows, length, _PROBES, part_of(progress, 0, 0.2))
    order = np.argsort(nearest[:, 0], kind="stable")
    rows, lists = frame.narrow(values, chosen[order], rows), _new_lists(len(order), length)
    _probe(rows, centers, nearest[order], lists, part_of(progress, 0.2, 0.5))
    _descend(rows, lists, part_of(progress, 0.5, 1))
    radii, lengths = lists.squares[:, -1], np.einsum("ij,ij->i", rows, rows)
    failed = np.isinf(radii) | (radii <= _RESOLUTION**2 * lengths) | (lengths > _RESOLUTION**-5)
    del rows
    nodes, result = np.argsort(order)[distinct.inverse], _new_lists(len(values), count)
    starts, copies = np.append(0, np.cumsum(np.bincount(nodes))), np.argsort(nodes, kind="stable")
    nn_descent.spread_to_copies(lists, nodes, starts, copies, result)
    return result, frame.factor**-2, failed[nodes]


def _new_lists(n_rows: int, length: int) -> Lists:
    itself = np.repeat(np.arange(n_rows, dtype=np.int32), length).reshape(n_rows, length)
    return Lists(itself, np.full((n_rows, length), np.inf, np.float32))


def _train(
    rows: Singles, least_size: int, n_probes: int, progress: Progress
) -> tuple[Singles, Ints]:
    """Return the cells' centers, and each row's nearest."""
    n, rng = len(rows), np.random.default_rng(0)
    # This many make choosing a row's cells cost what searching them does.
    n_cells = max(min(math.isqrt(_PROBES * n), n // (2 * max(least_size, _SHORTEST_LIST))), 1)
    sample = rows[draw(n, _ROWS_TO_TRAIN_A_CELL * n_cells, rng)]
    centers = sample[draw(len(sample), n_cells, rng)]
    for _ in range(_TRAINING_PASSES):
        labels = _nearest_centers(sample, centers, 1, silent)[:, 0]
        members = sparse.csr_array((np.ones(len(sample), np.float32), (labels, range(len(sample)))))
        sizes = members.sum(axis=1)
        centers = (members @ sample)[sizes > 0] / sizes[sizes > 0, None]
    if len(centers) > 2:
        # Near cells side by side keep a row's neighbors in the cache.
        centers = centers[leaves_list(linkage(centers, "ward"))]
    return centers, _nearest_centers(rows, centers, min(n_probes, len(centers)), progress)


def _nearest_centers(rows: Singles, centers: Singles, count: int, progress: Progress) -> Ints:
    lists, middle = _new_lists(len(rows), count), np.median(centers, axis=0)
    others = _offsets(centers, np.arange(len(centers)), middle, padded(len(centers)))
    parallel_map(
        lambda span: _offer(rows, np.arange(*span), middle, others, 0, lists),
        spans(len(rows), _ROWS_AT_ONCE),
        rows.size * len(centers),
        progress,
        _STAGE,
    )
    return (~lists.found).astype(np.int64)


def _offsets(rows: Singles, chosen: Ints, center: Singles, size: int) -> tuple[Singles, Singles]:
    offsets, squares = np.empty((size, rows.shape[1]), np.float32), np.empty(size, np.float32)
    offsets[len(chosen) :], squares[len(chosen) :] = 0, np.inf
    nn_descent.offsets_from(rows, chosen, center, offsets, squares)
    return offsets, squares


def _offer(
    rows: Singles,
    chosen: Ints,
    center: Singles,
    others: tuple[Singles, Singles],
    first: int,
    lists: Lists,
) -> None:
    """Products are taken about a center that is near both sides, so that little cancels."""
    for start, stop in spans(len(chosen), _PRODUCTS_AT_ONCE // len(others[1]) + LANES):
        offsets, squares = _offsets(rows, chosen[start:stop], center, stop - start)
        products = offsets @ others[0].T
        nn_descent.offer(products, chosen[start:stop], squares, others[1], first, lists)


def _probe(
    rows: Singles, centers: Singles, nearest: Ints, lists: Lists, progress: Progress
) -> None:
    """In each turn a row visits one cell, so the cells can be searched side by side."""
    edges = np.arange(len(centers) + 1)
    starts, n_turns = np.searchsorted(nearest[:, 0], edges), nearest.shape[1]

    def visit(task: tuple[int, Ints]) -> None:
        cell, visitors = task
        members = np.arange(starts[cell], starts[cell + 1])
        if len(members) and len(visitors):
            others = _offsets(rows, members, centers[cell], padded(len(members)))
            _offer(rows, visitors, centers[cell], others, starts[cell], lists)

    for turn, cells in enumerate(nearest.T):
        order = np.argsort(cells, kind="stable")
        tasks = list(enumerate(np.split(order, np.searchsorted(cells[order], edges[1:-1]))))
        stage = part_of(progress, turn / n_turns, (turn + 1) / n_turns)
        parallel_map(visit, tasks, rows.size * len(rows) / len(centers), stage, _STAGE)


def _descend(rows: Singles, lists: Lists, progress: Progress) -> None:
    (n, length), cost = lists.found.shape, rows.size * _HOPS**2
    hops, counts = np.empty((n, 2 * min(_HOPS, length - 1)), np.int32), np.empty(n, np.int64)
    pieces = spans(n, max(n // _PIECES, 100))

    def look_beyond(span: tuple[int, int]) -> int:
        return nn_descent.look_beyond(rows, lists, hops, *span, np.zeros((2, n + LANES), np.int32))

    for turn in range(_MOST_ROUNDS):
        nn_descent.find_hops(lists, hops, counts)
        stage = part_of(progress, 1 - 0.7**turn, 1 - 0.7 ** (turn + 1))
        if sum(parallel_map(look_beyond, pieces, cost, stage, _STAGE)) < _SETTLED * n * length:
            break
    parallel_map(lambda span: nn_descent.measure_again(rows, lists, *span), pieces, cost)
