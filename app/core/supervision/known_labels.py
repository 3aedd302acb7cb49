"""Clusters that honour the labels which a caller knows for some rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.core.cluster.base import Clustering
from app.core.errors import Message, ParameterError, counted
from app.core.estimator import Estimator
from app.core.neighbors.graph import kneighbors, kneighbors_graph
from app.core.points import Points
from app.core.selection.auto import AutoClustering
from app.core.statistics import renumber
from app.core.supervision.classifier import ClassifiedClustering, predictor_for
from app.core.supervision.spreading import spread_labels
from app.core.types import Flags, Floats, Ints, Progress, part_of

_UNKNOWN = -1
_FIELD = "known_labels"
# A cluster is new if most of its rows are further from any known row than this share of those are
# from each other.
_USUAL = 0.9
_MOST_COMPARED = 2_000


@dataclass(frozen=True)
class KnownLabels:
    points: Points
    labels: Ints
    """From 0 with no gaps, or -1. A copy of a known row is known too."""
    counts: range
    """How many other clusters there may be."""

    @classmethod
    def of(
        cls, points: Points, labels: Ints, ks: range, name_of: Callable[[int], str]
    ) -> "KnownLabels":
        """Refuse labels that no clustering into one of `ks` could honour."""
        copies, rows = points.distinct.inverse, np.flatnonzero(labels != _UNKNOWN)
        holders = np.full(len(points.distinct), _UNKNOWN)
        holders[copies[rows[::-1]]] = rows[::-1]
        if len(odd := rows[labels[holders[copies[rows]]] != labels[rows]]):
            first, second = name_of(int(holders[copies[odd[0]]])), name_of(int(odd[0]))
            cause = (
                f"Rows {first} and {second} are the same in every column that is used, but have "
                "different known labels."
            )
            advice = "Give them one label, or use a column that tells them apart."
            raise ParameterError(Message(cause, advice), _FIELD)
        n_labels, n_free = int(labels.max()) + 1, int(np.count_nonzero(holders == _UNKNOWN))
        counts = range(max(ks[0] - n_labels, 0), min(ks[-1] - n_labels, n_free) + 1)
        if not counts:
            wanted = f"at most {ks[-1]:,}" if ks[-1] < n_labels else f"at least {ks[0]:,}"
            cause = (
                f"{counted(n_labels, 'known label')} and {counted(n_free, 'distinct row')} without "
                f"one cannot make {wanted} clusters."
            )
            raise ParameterError(Message(cause, "Change the number of clusters."), _FIELD)
        return cls(points, np.append(labels, _UNKNOWN)[holders[copies]], counts)

    def cluster(
        self,
        method: Estimator[Any],
        fit_freely: Callable[[Progress], Clustering],
        progress: Progress,
    ) -> Clustering:
        """A cluster of the free fit stays if it is a new group, or is clear and has one label."""
        labels, is_known = self.labels.copy(), self.labels != _UNKNOWN
        if not is_known.all():
            free, n_labels = fit_freely(part_of(progress, 0, 0.7)), int(labels.max()) + 1
            is_clear = isinstance(free, AutoClustering) and free.structure == "clear"
            is_new = self._of_new_groups(free.labels, is_clear)
            labels[~is_new] = spread_labels(
                self.points.subset(~is_new), self.labels[~is_new], part_of(progress, 0.7, 1)
            )
            for cluster in np.unique(free.labels[is_known]) if is_clear else ():
                if len(own := np.unique(self.labels[is_known & (free.labels == cluster)])) == 1:
                    labels[free.labels == cluster] = own[0]
            labels[is_new] = n_labels + free.labels[is_new]
            method, labels = free.method, self._with_enough(renumber(labels)[0])
        labels = renumber(labels)[0]
        return ClassifiedClustering(method, self.points, labels, predictor_for(self.points, labels))

    def _of_new_groups(self, free: Ints, is_clear: bool) -> Flags:
        is_known = self.labels != _UNKNOWN
        clusters, n_known = np.unique(free[~is_known]), np.bincount(free, is_known)
        gaps, usual = self._gaps(free, clusters)
        are_new = (n_known[clusters] == 0) & (is_clear | (gaps > usual))
        count = np.clip(np.count_nonzero(are_new), self.counts[0], self.counts[-1])
        chosen = clusters[np.lexsort([-gaps, n_known[clusters] > 0])[:count]]
        is_new: Flags = np.isin(free, chosen) & ~is_known
        return is_new

    def _gaps(self, free: Ints, clusters: Ints) -> tuple[Floats, float]:
        """Return how far each cluster's rows are from the known, and those from each other."""
        is_known = self.labels != _UNKNOWN
        known = self.points.subset(is_known).unique()
        known, gaps = known.subset(np.arange(0, len(known), len(known) // _MOST_COMPARED + 1)), []
        for cluster in clusters:
            rows = np.flatnonzero((free == cluster) & ~is_known)
            queries = self.points.values[rows[:: len(rows) // _MOST_COMPARED + 1]]
            gaps.append(np.median(kneighbors(known, queries, 1).radii))
        has_pairs = len(known) > self.labels.max() + 1
        usual = np.quantile(kneighbors_graph(known, 1).radii, _USUAL) if has_pairs else 0
        return np.array(gaps), float(usual)

    def _with_enough(self, labels: Ints) -> Ints:
        """Where nearly every row is known, single rows make up the number that was asked for."""
        lacking = int(self.labels.max()) + self.counts[0] - int(labels.max())
        copies = self.points.distinct
        for row in copies.index[self.labels[copies.index] == _UNKNOWN] if lacking > 0 else ():
            own = copies.inverse == copies.inverse[row]
            if lacking and np.count_nonzero(labels == labels[row]) > np.count_nonzero(own):
                labels[own], lacking = labels.max() + 1, lacking - 1
        return labels
