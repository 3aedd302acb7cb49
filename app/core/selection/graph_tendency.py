"""Cluster tendency of wide rows, where k-means cannot see many small groups.

The null data has the rows' principal axes and variances, turned at random among the rows. That is
exact for Gaussian noise, even with more columns than rows (Langsrud, 2005).
"""

import math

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

_MOST_ROWS = 4_000
_AXES, _AXES_FOR_K_MEANS = 100, 5
_NEIGHBORS = 5
_NULL_SAMPLES = 3
# The gain in modularity that shapes with no groups stay below, and that of chance on one row.
_LEAST_GAIN, _CHANCE = 0.06, 1


def has_communities(points: Points, seed: int) -> bool:
    """Say if the graph of neighbors has more modularity than those of the null data."""
    return _is_modular(_normal_axes(points, seed), seed)


def has_wide_tendency(points: Points, seed: int) -> bool:
    """A few large groups add little modularity, but show along the first axes."""
    rows = _normal_axes(points, seed)
    first = Points.of(rows[:, :_AXES_FOR_K_MEANS])
    return _is_modular(rows, seed) or has_tendency(first, seed)


def _normal_axes(points: Points, seed: int) -> Floats:
    """By their normal scores, long tails do not pass for groups."""
    values = points.sample(_MOST_ROWS, np.random.default_rng(seed)).unique().values
    scores = ndtri(scipy.stats.rankdata(values, axis=0) / (len(values) + 1))
    return leading_coordinates(Points.of(scores), _AXES)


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
