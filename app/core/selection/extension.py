"""From the clusters of a sample to a label for every row, and for any new one."""

import numpy as np

from app.core.cluster.base import CenterClustering, Clusterer, Clustering
from app.core.cluster.gaussian_mixture import GaussianMixture
from app.core.cluster.kmeans import KMeans
from app.core.cluster.lloyd import nearest_centers, onto_sphere
from app.core.metrics import EUCLIDEAN
from app.core.neighbors.approximate import Cells
from app.core.neighbors.graph import kneighbors, resolve
from app.core.parameters import Neighbors
from app.core.points import Points
from app.core.scores.agreement import adjusted_rand_index
from app.core.selection.graph_tendency import is_wide
from app.core.selection.judgement import Partition
from app.core.selection.shuffle import Shuffled
from app.core.statistics import group_means, renumber
from app.core.types import Ints, Progress, silent

# If the nearest center gives this share of the rows their label, the rest are taken for chance.
_NEARLY_ALL = 0.997
# An earlier fit's centers move to their new rows, if this share of the rows then stays put.
_STAYING = 0.98
# A vote on narrow rows with this adjusted Rand index with k-means takes its straight borders.
_AS_K_MEANS = 0.8
# More clusters than this are seldom segments that someone must describe.
_MOST_STRAIGHTENED = 12
_CELLS_AT_ONCE = 4_000_000


def extended(
    method: Clusterer,
    points: Points,
    shuffled: Shuffled,
    partition: Partition,
    search: Neighbors,
    progress: Progress = silent,
) -> Clustering:
    """Round clusters go by their centers, Gaussians by odds, and others by the nearest row."""
    places, labels = partition.places, partition.labels
    known = shuffled.points(slice(places.max() + 1)).subset(places)
    centers = onto_sphere(group_means(known.values, labels), known)
    nearest = nearest_centers(known, centers)[0]
    has_all = points.metric.has_mean and len(np.unique(nearest)) == len(centers)
    least = _STAYING if partition.basis == "earlier fit" else _NEARLY_ALL
    is_round = has_all and np.mean(nearest == labels) >= least
    is_narrow = points.metric.has_mean and not is_wide(known)
    if 1 < len(centers) <= _MOST_STRAIGHTENED and partition.basis == "vote" and is_narrow:
        by_kmeans = KMeans(len(centers)).partition(known)
        if adjusted_rand_index(by_kmeans.labels, labels) >= _AS_K_MEANS:
            labels, is_round = by_kmeans.labels, True
            centers = onto_sphere(group_means(known.values, labels), known)
    if partition.covariance_type and not is_round and points.metric is EUCLIDEAN:
        own, mixture = (
            points.subset(shuffled.order[places]),
            GaussianMixture(len(centers), partition.covariance_type),
        )
        return mixture.clustering(points, own, mixture.iterate(own, labels, mixture.units(own)))
    is_rough = not is_round and resolve(search, points, 1) == "approximate"
    cells = Cells.of(known.values) if is_rough else None

    step = len(points) if points.metric.is_matrix else _CELLS_AT_ONCE // points.n_columns + 1

    def labelled(start: int) -> Ints:
        progress(start / len(points), "labelling the rows")
        part = shuffled.points(slice(start, start + step))
        if is_round:
            return nearest_centers(part, centers)[0]
        of_nearest: Ints = labels[kneighbors(known, part.values, 1, cells).indices[:, 0]]
        return of_nearest

    by_place = np.concatenate(list(map(labelled, range(0, len(points), step))))
    of_all, old = renumber(shuffled.restored(by_place))
    if not is_round:
        return Clustering(method, points, of_all)
    in_own_units = group_means(points.values[shuffled.order[places]], labels)
    return CenterClustering(method, points, of_all, onto_sphere(in_own_units, points)[old])
