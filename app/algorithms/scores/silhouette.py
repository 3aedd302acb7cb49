"""The silhouette (Rousseeuw, 1987): exact, or estimated from a sample of every cluster."""

from collections.abc import Sequence

import numpy as np
from sklearn import metrics

from app.algorithms.arrays import Floats, Ints
from app.algorithms.points import Points
from app.algorithms.progress import Progress, part_of

# Fewer rows than this say little about the mean distance to a cluster.
_ROWS_FOR_A_SMALL_CLUSTER = 20


def has_silhouette(labels: Ints) -> bool:
    return 1 < int(labels.max(initial=0)) + 1 < len(labels)


def silhouette_samples(points: Points, labellings: Sequence[Ints], progress: Progress) -> Floats:
    """Return the silhouette of each row, under each labelling."""
    progress(0, "silhouette")
    return np.array(
        [metrics.silhouette_samples(points.values, x, metric=points.metric) for x in labellings]
    )


def mean_silhouettes(
    points: Points,
    labellings: Sequence[Ints],
    sample_size: int | None,
    seed: int,
    progress: Progress,
) -> list[tuple[float, int]]:
    """Return each labelling's mean silhouette, and the number of rows behind it."""
    if sample_size is None or len(points) <= sample_size:
        means = silhouette_samples(points, labellings, progress).mean(axis=1)
        return [(float(mean), len(points)) for mean in means]
    shuffled = np.random.default_rng(seed).permutation(len(points))
    estimates = []
    for number, labels in enumerate(labellings):
        part = part_of(progress, number / len(labellings), (number + 1) / len(labellings))
        sample = _stratified(labels, shuffled, sample_size)
        [values] = silhouette_samples(points.subset(sample), [labels[sample]], part)
        cluster_means = np.bincount(labels[sample], values) / np.bincount(labels[sample])
        estimates.append((float(cluster_means @ np.bincount(labels)) / len(labels), len(sample)))
    return estimates


def _stratified(labels: Ints, shuffled: Ints, sample_size: int) -> Ints:
    """Return a few rows of every cluster, and then the first of `shuffled` up to the size.

    A plain sample can miss a small cluster, and leave the silhouette undefined. A cluster needs
    two rows, so with very many clusters the sample is larger than asked.
    """
    sizes = np.bincount(labels)
    least = np.clip(sample_size // (2 * len(sizes)), 2, _ROWS_FOR_A_SMALL_CLUSTER)
    by_cluster = np.argsort(labels[shuffled], kind="stable")
    rank_in_cluster = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    taken = np.zeros(len(labels), np.bool_)
    taken[by_cluster[rank_in_cluster < least]] = True
    room = max(0, sample_size - np.count_nonzero(taken))
    taken[np.flatnonzero(~taken)[:room]] = True
    return np.sort(shuffled[taken])
