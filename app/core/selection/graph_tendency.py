"""Cluster tendency of wide rows, where k-means cannot see many small groups.

The null data has the rows' principal axes and variances, turned at random among the rows. That is
exact for Gaussian noise, even with more columns than rows (Langsrud, 2005).
"""

import math
from collections.abc import Iterator

import numpy as np
import scipy
from scipy.special import ndtri

from app.core.cluster.modularity import Modularity
from app.core.neighbors.graph import kneighbors_graph
from app.core.neighbors.network import Network
from app.core.points import Points
from app.core.reduction.axes import leading_coordinates
from app.core.selection.tendency import FEWEST_ROWS_TO_TELL, has_tendency
from app.core.types import Floats

_MOST_ROWS, _FEWEST_COLUMNS = 4_000, 48
_AXES, _AXES_FOR_K_MEANS = 100, 5
_NEIGHBORS = 5
_NULL_SAMPLES = 3
# The gain in modularity that shapes with no groups stay below, and that of chance on one row.
_LEAST_GAIN, _CHANCE = 0.06, 1


def is_wide(points: Points) -> bool:
    n_indicators = 0 if points.categories is None else np.count_nonzero(points.categories >= 0)
    has_columns = points.n_columns - n_indicators >= max(_FEWEST_COLUMNS, n_indicators)
    return bool(has_columns) and len(points.distinct) >= 2 * FEWEST_ROWS_TO_TELL


def has_communities(points: Points, seed: int) -> bool:
    """Say if the graph of neighbors has more modularity than those of the null data."""
    return _is_modular(next(_normal_axes(points)), seed)


def has_wide_tendency(points: Points, seed: int) -> bool:
    """A few large groups add little modularity, but show along the first axes."""
    return any(
        _is_modular(rows, seed) or has_tendency(Points.of(rows[:, :_AXES_FOR_K_MEANS]), seed)
        for rows in _normal_axes(points)
    )


def _normal_axes(points: Points) -> Iterator[Floats]:
    """By their normal scores, long tails do not pass for groups."""
    values = points.first(_MOST_ROWS).unique().values
    scores = ndtri(scipy.stats.rankdata(values, axis=0) / (len(values) + 1))
    yield leading_coordinates(Points.of(scores), _AXES)
    # Principal components show their groups only while the minor ones stay small.
    spreads = values.std(axis=0)
    if spreads.max() > 2 * np.median(spreads):
        yield leading_coordinates(Points.of(scores * spreads), _AXES)


def _is_modular(rows: Floats, seed: int) -> bool:
    if len(rows) < FEWEST_ROWS_TO_TELL:
        return False
    rng, lengths = np.random.default_rng(seed), np.linalg.norm(rows, axis=0)
    noises = (rng.standard_normal(rows.shape) for _ in range(_NULL_SAMPLES))
    nulls = (np.linalg.qr(noise - noise.mean(axis=0)).Q * lengths for noise in noises)
    gain = _modularity(rows, seed) - np.mean([_modularity(null, seed) for null in nulls])
    return bool(gain > max(_LEAST_GAIN, _CHANCE / math.sqrt(len(rows))))


def _modularity(rows: Floats, seed: int) -> float:
    # Among directions, the rows near the middle are not everyone's neighbors.
    directions = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    network = Network.fuzzy(kneighbors_graph(Points.of(directions), _NEIGHBORS))
    graph = Modularity(network.edges, network.to_sparse().sum(axis=1).astype(np.float64))
    return graph.of(graph.maximise(1, seed))
