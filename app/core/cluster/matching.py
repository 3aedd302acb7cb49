"""Pairing new clusters with those of an earlier fit, so that they can keep their numbers."""

import numpy as np
from scipy import sparse

from app.core.cluster.members import Members
from app.core.cluster.predictor import NOISE, Predictor
from app.core.neighbors.graph import kneighbors_graph
from app.core.statistics import group_means
from app.core.types import Flags, Floats, Ints

NO_MATCH = -1

# A cluster that takes in others is a merger if they are this share of it, and not just strays.
_MERGED_SHARE = 0.05
# Ids decide if this share of those that were kept have come again, or this many for each cluster.
_SHARE_FOUND, _FOUND_FOR_EACH = 1 / 3, 10


def by_values(
    previous: Predictor, sizes: Floats, rows: Floats, gaps: Flags | None, labels: Ints
) -> tuple[Ints, Ints]:
    """Return each new cluster's match by the earlier fit's labels of the rows, and those labels.

    `sizes` are those of the earlier clusters. Once a column is in other units, a group may lie
    where another one was. So if the rows fit better in the old units, a pair must hold in both.
    """
    known_as = _known_as(previous, rows, gaps)
    matches = _matches(labels, known_as)
    metric = previous.prototypes.metric
    if (matches == NO_MATCH).any() and metric.has_mean and not metric.is_spherical:
        others = _matches(labels, _known_as(previous, _like(previous, sizes, rows, labels), gaps))
        if np.count_nonzero(others != NO_MATCH) > np.count_nonzero(matches != NO_MATCH):
            matches = np.where(matches == others, matches, NO_MATCH)
    return matches, known_as


def by_ids(members: Members, hashes: Ints, labels: Ints, known_as: Ints) -> Ints | None:
    """Return each new cluster's match by the rows that both fits have, if they have more to tell.

    `known_as` is the earlier fit's label for each row's values, or noise if it has none.
    """
    rows, found = members.among(hashes)
    enough = min(_SHARE_FOUND * len(members), _FOUND_FOR_EACH * (members.clusters.max() + 1))
    if not len(found) or len(found) < enough or (known_as[rows] == found.clusters).all():
        return None
    sizes = np.bincount(labels - NOISE)
    unseen = sizes - np.bincount(labels[rows] - NOISE, found.weights, len(sizes))
    unlike_any = np.bincount(labels - NOISE, known_as == NOISE)
    # New rows that are like the old ones say nothing against a match.
    familiar = 1 - np.minimum(unseen, unlike_any).clip(0) / np.maximum(sizes, 1)
    return _matches(labels[rows], found.clusters, found.weights, familiar[1:])


def _matches(
    labels: Ints, known_as: Ints, weights: Floats | None = None, familiar: Floats | None = None
) -> Ints:
    """Two clusters match if each is mostly the other's rows, and the new one is no merger.

    `familiar` is the share of each new cluster that these rows speak for.
    """
    familiar = np.ones(labels.max() + 1) if familiar is None else familiar
    weights = np.ones(len(labels)) if weights is None else weights
    table = sparse.coo_array((weights, (labels - NOISE, known_as - NOISE)))
    table.sum_duplicates()
    # Nearly all of an old cluster may have gone to the noise.
    is_heir = (2 * table.data > table.sum(axis=0)[table.col]) & (table.row > 0) & (table.col > 0)
    new, old = table.row[is_heir] + NOISE, table.col[is_heir] + NOISE
    shares = (table.data / table.sum(axis=1)[table.row])[is_heir]
    is_merger = np.bincount(new, shares)[new] - shares >= _MERGED_SHARE
    is_same = (2 * shares * familiar[new] > 1) & ~is_merger
    matches = np.full(len(familiar), NO_MATCH)
    matches[new[is_same]] = old[is_same]
    return matches


def _known_as(previous: Predictor, rows: Floats, gaps: Flags | None) -> Ints:
    found = previous.predict(rows, gaps)
    is_near = ~found.outliers | (found.distances <= _most_drift(previous)[found.clusters])
    return np.where(is_near, found.clusters, NOISE)


def _most_drift(previous: Predictor) -> Floats:
    """Return how far each cluster may drift and still be itself: most of the way to the next."""
    points = previous.prototypes
    means = points.with_values((previous.middles() - points.origin) / points.unit)
    if len(means) == 1:
        return np.array([np.inf])
    return 0.75 * kneighbors_graph(means, 1).radii * points.unit


def _like(previous: Predictor, sizes: Floats, rows: Floats, labels: Ints) -> Floats:
    """Shift and scale each column, so that the clusters' means spread as the earlier ones did."""

    def moments(means: Floats, counts: Floats) -> tuple[Floats, Floats]:
        middle = np.average(means, axis=0, weights=counts)
        return middle, np.sqrt(np.average(np.square(means - middle), axis=0, weights=counts))

    old, clustered = previous.middles(), labels != NOISE
    _, dense, counts = np.unique(labels[clustered], return_inverse=True, return_counts=True)
    (then, wanted), (now, spread) = (
        moments(old, sizes),
        moments(group_means(rows[clustered], dense), counts.astype(np.float64)),
    )
    factors = np.divide(wanted, spread, out=np.ones(len(now)), where=spread > 0)
    moved: Floats = then + (rows - now) * factors
    return moved
