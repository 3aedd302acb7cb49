"""Merging and splitting clusters, and carrying such edits into a refit."""

from collections.abc import Sequence

import numpy as np

from app.core.cluster.base import Clusterer, Clustering, Previous
from app.core.cluster.kmedoids import KMedoids
from app.core.cluster.predictor import NOISE, Edit
from app.core.points import Points
from app.core.selection.auto import Auto
from app.core.statistics import renumber
from app.core.supervision.classifier import ClassifiedClustering, predictor_for
from app.core.types import Ints, Progress

# A fresh cluster is the earlier one that has this share of its rows.
_NEARLY_ALL = 0.95
# An earlier cluster with this share of its own rows in a fresh one keeps them there, however few.
_MOST = 0.5


def merging(n_clusters: int, groups: Sequence[Sequence[int]]) -> Edit:
    """Each group becomes its first cluster."""
    targets = np.arange(n_clusters)
    for first, *others in groups:
        targets[others] = first
    return Edit(np.unique(targets, return_inverse=True)[1])


def parts_of(points: Points, n_parts: int | None, seed: int, progress: Progress) -> Clustering:
    """Unless told how many, cut the points into as many as they show, and at least two."""
    method: Clusterer = KMedoids(n_parts or 2, random_state=seed)
    if points.metric in Auto.metrics:
        method = Auto(n_parts, seed, k_min=None if n_parts else 2)
    return method.fit(points, progress)


def splitting(n_clusters: int, cluster: int, parts: Clustering) -> Edit:
    """The parts come last."""
    numbers = np.arange(n_clusters + parts.labels.max())
    return Edit(np.insert(numbers, cluster, NOISE), parts.predictor())


def carried_into(fresh: Clustering, previous: Previous) -> Clustering:
    """Merge and split a fresh fit's clusters until they are the earlier ones, and any new ones."""
    is_clustered, k = fresh.labels != NOISE, int(fresh.labels.max()) + 1
    rows, wanted = np.flatnonzero(is_clustered), previous.labels.copy()
    if not k:
        return fresh
    is_new = previous.are_new(rows, fresh.labels[rows])
    wanted[rows[is_new]] = previous.n_clusters + fresh.labels[rows[is_new]]
    sizes = np.bincount(wanted[is_clustered & (wanted != NOISE)], minlength=previous.n_clusters + k)
    rule, labels, heirs = fresh.predictor(), fresh.labels.copy(), [NOISE] * k
    # From the last, so that a split renumbers none that is still to come.
    for cluster in reversed(range(k)):
        own = np.flatnonzero(fresh.labels == cluster)
        counts = np.bincount(wanted[own][wanted[own] != NOISE], minlength=len(sizes))
        heir = int(counts.argmax()) if counts.any() else previous.n_clusters + cluster
        is_kept = (counts > (1 - _NEARLY_ALL) * counts.sum()) | (counts > _MOST * sizes)
        labels[own] = np.where(np.append(is_kept, False)[wanted[own]], wanted[own], heir)
        parts, of_parts = renumber(labels[own])
        heirs[cluster] = int(of_parts[0])
        if len(of_parts) > 1:
            numbers = np.insert(np.arange(len(heirs) - 1 + len(of_parts)), cluster, NOISE)
            rule = rule.edited(Edit(numbers, predictor_for(fresh.points.subset(own), parts)))
            heirs = [*heirs[:cluster], *heirs[cluster + 1 :], *of_parts.tolist()]
    labels[is_clustered], old = renumber(labels[is_clustered])
    rule = rule.edited(Edit(_positions(old)[heirs]))
    return ClassifiedClustering(fresh.method, fresh.points, labels, rule, fresh)


def _positions(numbers: Ints) -> Ints:
    positions = np.zeros(numbers.max() + 1, np.int64)
    positions[numbers] = np.arange(len(numbers))
    return positions
