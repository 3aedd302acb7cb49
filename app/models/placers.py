"""Giving new rows a label or a place on a map, by the fitted points that they are nearest."""

from dataclasses import dataclass

import numpy as np

from app.algorithms.arrays import Flags, Floats, Ints
from app.algorithms.clustering.base import Clustering
from app.algorithms.groups import DistinctRows
from app.algorithms.neighbours import nearest, nearest_among
from app.algorithms.parallel import spans
from app.algorithms.points import Points

_INLIERS = 0.99
# In the points' unit. A fitted row sent again lands this close to itself, or closer.
_ROUNDING = 1e-12
_NEIGHBOURS_ON_A_MAP = 10
_ROWS_AT_ONCE = 4_096


@dataclass(frozen=True)
class Prediction:
    clusters: Ints
    distances: Floats
    """In the unit of the fit's points."""
    outliers: Flags


@dataclass(frozen=True)
class Classifier:
    """A row takes the cluster of its nearest anchor: a centre, or else a fitted row."""

    anchors: Points
    clusters: Ints
    """The cluster of each anchor, counted from 0."""
    reach: float
    """A row further than this from its anchor is an outlier."""
    tied: Floats
    """Fitted rows that lie between two centres, and went to the other."""
    tied_clusters: Ints

    @classmethod
    def of(cls, points: Points, clustering: Clustering) -> "Classifier":
        labels = clustering.labels
        if clustering.anchors is not None:
            anchors = points.with_values(clustering.anchors)
            clusters = np.arange(len(anchors))
            found = nearest_among(anchors, points.values, 1)
            distances, tied = found.distances[:, 0], np.flatnonzero(found.rows[:, 0] != labels)
        else:
            distinct = DistinctRows.of(points.values)
            anchors, clusters = points.subset(distinct.first), labels[distinct.first]
            distances, tied = np.zeros(1), np.empty(0, np.int64)
            if len(anchors) > 1:
                distances = nearest(anchors, 1).distances[distinct.kind, 0]
        reach = float(np.quantile(distances, _INLIERS, method="inverted_cdf"))
        return cls(anchors, clusters, reach, points.values[tied], labels[tied])

    def predict(self, values: Floats) -> Prediction:
        """Take rows in the anchors' coordinates."""
        found = nearest_among(self.anchors, values, 1)
        clusters, distances = self.clusters[found.rows[:, 0]], found.distances[:, 0]
        if len(self.tied):
            twins = nearest_among(self.anchors.with_values(self.tied), values, 1)
            is_twin = twins.distances[:, 0] <= _ROUNDING
            clusters = np.where(is_twin, self.tied_clusters[twins.rows[:, 0]], clusters)
        return Prediction(clusters, distances, distances > self.reach + _ROUNDING)


@dataclass(frozen=True)
class Map:
    """The fitted rows, and where each went."""

    anchors: Points
    coordinates: Floats

    def transform(self, values: Floats) -> Floats:
        """Put each row among its neighbours' places, leaving the map as it is.

        A plain mean of neighbours from two islands would fall in the sea between. So the most
        central neighbour is found first, and the others count by their nearness to it on the map.
        """
        parts = spans(len(values), _ROWS_AT_ONCE)
        return np.vstack([self._place(values[start:stop]) for start, stop in parts])

    def _place(self, values: Floats) -> Floats:
        found = nearest_among(self.anchors, values, min(_NEIGHBOURS_ON_A_MAP, len(self.anchors)))
        distances = np.maximum(found.distances, _ROUNDING**2)
        weights = np.square(distances[:, :1] / distances)
        places = self.coordinates[found.rows]
        gaps = np.square(places[:, :, None] - places[:, None]).sum(axis=3)
        central = np.einsum("rij,rj->ri", np.sqrt(gaps), weights).argmin(axis=1)
        weights /= np.square(1 + gaps[np.arange(len(places)), central])
        means = np.einsum("ri,rid->rd", weights, places) / weights.sum(axis=1, keepdims=True)
        return np.where(distances[:, :1] <= _ROUNDING, places[:, 0], means)
