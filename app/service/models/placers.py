"""Giving new rows a label or a place on a map, by the fitted points that they are nearest."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Flags, Floats, Ints
from app.core.cluster.base import NOISE, Clustering
from app.core.cluster.gaussians import Gaussians
from app.core.groups import DistinctRows, squared_errors
from app.core.neighbors.search import nearest, nearest_among
from app.core.parallel import spans
from app.core.points import Points

_INLIERS = 0.99
# In the points' unit. A fitted row sent again lands this close to itself, or closer.
_ROUNDING = 1e-12
_NEIGHBORS_ON_A_MAP = 10
_ROWS_AT_ONCE = 4_096


@dataclass(frozen=True)
class Prediction:
    clusters: Ints
    distances: Floats
    """In the unit of the fit's points."""
    outliers: Flags


@dataclass(frozen=True)
class Classifier:
    """A row takes the cluster of its nearest anchor (a center, or a member), or likeliest one."""

    anchors: Points
    clusters: Ints
    """The cluster of each anchor, counted from 0. With no clusters, the anchors are noise."""
    reach: float
    """A row further than this from its anchor is an outlier."""
    horizon: float | None
    """And further than this, noise."""
    gaussians: Gaussians | None
    exceptions: Floats
    """Fitted rows that the rule would label otherwise: noise, and ties between two centers."""
    exception_clusters: Ints

    @classmethod
    def of(cls, points: Points, clustering: Clustering) -> "Classifier":
        labels = clustering.labels
        if clustering.anchors is not None:
            anchors = points.with_values(clustering.anchors)
            clusters = np.arange(len(anchors))
            found, distances = _closest(anchors, clustering.gaussians, points.values)
            odd = np.flatnonzero(found != labels)
        else:
            distinct = DistinctRows.of(points.values)
            is_anchor = (labels[distinct.index] != NOISE) | (labels.max() == NOISE)
            members, odd = distinct.index[is_anchor], distinct.index[~is_anchor]
            anchors, clusters, distances = points.subset(members), labels[members], np.zeros(1)
            if len(distinct) > 1:
                distances = nearest(points.subset(distinct.index), 1).distances[distinct.inverse, 0]
        return cls(
            anchors,
            clusters,
            float(np.quantile(distances, _INLIERS, method="inverted_cdf")),
            clustering.horizon,
            clustering.gaussians,
            points.values[odd],
            labels[odd],
        )

    def predict(self, values: Floats) -> Prediction:
        """Take rows in the anchors' coordinates."""
        found, distances = _closest(self.anchors, self.gaussians, values)
        clusters = self.clusters[found]
        if self.horizon is not None:
            clusters[distances > self.horizon + _ROUNDING] = NOISE
        if len(self.exceptions):
            twins = nearest_among(self.anchors.with_values(self.exceptions), values, 1)
            is_twin = twins.distances[:, 0] <= _ROUNDING
            clusters = np.where(is_twin, self.exception_clusters[twins.rows[:, 0]], clusters)
        return Prediction(clusters, distances, distances > self.reach + _ROUNDING)


def _closest(anchors: Points, gaussians: Gaussians | None, values: Floats) -> tuple[Ints, Floats]:
    """Return each row's anchor, and its distance from that."""
    if gaussians is None:
        found = nearest_among(anchors, values, 1)
        return found.rows[:, 0], found.distances[:, 0]
    with np.errstate(over="ignore", invalid="ignore"):
        likeliest = gaussians.log_odds(values).argmax(axis=1)
    squares = squared_errors(values, likeliest, anchors.values)
    return likeliest, squares / 2 if anchors.metric == "cosine" else np.sqrt(squares)


@dataclass(frozen=True)
class Map:
    """The fitted rows, and where each went."""

    anchors: Points
    coordinates: Floats

    def transform(self, values: Floats) -> Floats:
        """Put each row among its neighbors' places, leaving the map as it is.

        A plain mean of neighbors from two islands would fall in the sea between. So the most
        central neighbor is found first, and the others count by their nearness to it on the map.
        """
        parts = spans(len(values), _ROWS_AT_ONCE)
        return np.vstack([self._place(values[start:stop]) for start, stop in parts])

    def _place(self, values: Floats) -> Floats:
        found = nearest_among(self.anchors, values, min(_NEIGHBORS_ON_A_MAP, len(self.anchors)))
        distances = np.maximum(found.distances, _ROUNDING**2)
        weights = np.square(distances[:, :1] / distances)
        places = self.coordinates[found.rows]
        gaps = np.square(places[:, :, None] - places[:, None]).sum(axis=3)
        central = np.einsum("rij,rj->ri", np.sqrt(gaps), weights).argmin(axis=1)
        weights /= np.square(1 + gaps[np.arange(len(places)), central])
        means = np.einsum("ri,rid->rd", weights, places) / weights.sum(axis=1, keepdims=True)
        return np.where(distances[:, :1] <= _ROUNDING, places[:, 0], means)
