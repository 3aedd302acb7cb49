"""The silhouette (Rousseeuw, 1987): exact, or estimated from a sample of every cluster."""

from collections.abc import Sequence

import numpy as np

from app.core.distances import cost_per_pair, pairs_of
from app.core.kernels import tiles
from app.core.kernels.silhouette import Runs, add_distances, find_runs, silhouettes_from_sums
from app.core.kernels.tiles import Pairs
from app.core.parallel import parallel_map, spans
from app.core.points import Points
from app.core.types import Floats, Ints, Progress, part_of

# Fewer rows than this say little about the mean distance to a cluster.
_ROWS_FOR_A_SMALL_CLUSTER = 20
# Each costs a sum for every row.
_MOST_CLUSTERS_AT_ONCE = 200
_MOST_BLOCKS = 32
_STRIP = 64


def has_silhouette(labels: Ints) -> bool:
    return 1 < int(labels.max(initial=0)) + 1 < len(labels)


def silhouette_samples(points: Points, labellings: Sequence[Ints], progress: Progress) -> Floats:
    """Return the silhouette of each row, under each labelling. They share every distance."""
    order = np.lexsort(labellings[::-1])
    runs = _runs(labellings, order)
    pairs = pairs_of(points.subset(order), roots=True)
    in_order = np.empty(runs.clusters.shape)
    if len(runs.sizes) <= _MOST_CLUSTERS_AT_ONCE:
        _by_halves(pairs, runs, in_order, progress)
    else:
        _by_strips(pairs, runs, in_order, progress)
    silhouettes = np.empty_like(in_order)
    silhouettes[:, order] = in_order
    return silhouettes


def mean_silhouettes(
    points: Points,
    labellings: Sequence[Ints],
    sample_size: int | None,
    seed: int,
    progress: Progress,
) -> list[tuple[float, int]]:
    """Return each labelling's mean silhouette, and the number of rows behind it."""
    if sample_size is None or len(points) <= sample_size:
        totals = silhouette_samples(points, labellings, progress).sum(axis=1)
        return [(total / len(points), len(points)) for total in totals.tolist()]

    # Labellings with no tiny cluster get the same sample, and so can share its distances.
    shuffled = np.random.default_rng(seed).permutation(len(points))
    sharing: dict[bytes, list[int]] = {}
    for number, labels in enumerate(labellings):
        key = stratified_sample(labels, shuffled, sample_size).tobytes()
        sharing.setdefault(key, []).append(number)

    estimates = {}
    for done, (rows, numbers) in enumerate(sharing.items()):
        sample = np.frombuffer(rows, np.int64)
        part = part_of(progress, done / len(sharing), (done + 1) / len(sharing))
        sampled = [labellings[number][sample] for number in numbers]
        silhouettes = silhouette_samples(points.subset(sample), sampled, part)
        for number, labels, values in zip(numbers, sampled, silhouettes, strict=True):
            cluster_means = np.bincount(labels, values) / np.bincount(labels)
            mean = cluster_means @ np.bincount(labellings[number]) / len(points)
            estimates[number] = float(mean), len(sample)
    return [estimates[number] for number in range(len(labellings))]


def _runs(labellings: Sequence[Ints], order: Ints) -> Runs:
    clusters = np.array([labels[order] for labels in labellings], np.int64)
    ends, firsts = np.empty_like(order), np.empty(len(labellings) + 1, np.int64)
    find_runs(clusters, ends, firsts)
    return Runs(ends, clusters, np.bincount(clusters.ravel()), firsts)


def _by_halves(pairs: Pairs, runs: Runs, result: Floats, progress: Progress) -> None:
    """Measure each pair once, and add it to the sums of both rows.

    Blocks of rows meet as in a round-robin tournament. No block is in two matches of a round, so
    threads never share a sum, and each sum grows in the same order with any number of them.
    """
    n = len(pairs.rows)
    sums = tiles.aligned_zeros(len(runs.sizes), tiles.padded(n))
    blocks = spans(n, tiles.TILE_COLUMNS * (n // (tiles.TILE_COLUMNS * _MOST_BLOCKS) + 1))

    def play(match: tuple[int, int]) -> None:
        rows, columns = blocks[match[0]], blocks[match[1]]
        add_distances(pairs, runs, *rows, *columns, rows != columns, tiles.new_tile(), sums, 0)

    for turn in range(len(blocks)):
        progress(turn / len(blocks), "silhouette")
        opponents = ((block, (turn - block) % len(blocks)) for block in range(len(blocks)))
        matches = [(first, second) for first, second in opponents if first <= second]
        parallel_map(play, matches, n * n * cost_per_pair(pairs) / len(blocks))
    silhouettes_from_sums(runs, sums, 0, n, result)


def _by_strips(pairs: Pairs, runs: Runs, result: Floats, progress: Progress) -> None:
    """Finish a few rows at a time, which measures each pair twice but keeps few sums."""
    n = len(pairs.rows)

    def finish(strip: tuple[int, int]) -> None:
        sums = tiles.aligned_zeros(len(runs.sizes), _STRIP)
        add_distances(pairs, runs, 0, n, *strip, False, tiles.new_tile(), sums, strip[0])
        silhouettes_from_sums(runs, sums, *strip, result)

    parallel_map(finish, spans(n, _STRIP), n * n * cost_per_pair(pairs), progress, "silhouette")


def stratified_sample(labels: Ints, shuffled: Ints, sample_size: int) -> Ints:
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
    n_left = max(0, sample_size - np.count_nonzero(taken))
    taken[np.flatnonzero(~taken)[:n_left]] = True
    return np.sort(shuffled[taken])
