"""The scores of one labelling against another, all from one sparse contingency table.

Where a score is 0/0, it takes scikit-learn's value. The adjustments for chance are those of Hubert
and Arabie (1985), and of Vinh, Epps and Bailey (2010).
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import gammaln

from app.core.kernels.pairs import count_shared_pairs
from app.core.types import Floats, Ints

# An overlap further than this many deviations (and as many rows) from its mean has no weight.
_TAIL = 12


@dataclass(frozen=True)
class Contingency:
    """The cells that are not empty: the class, the cluster and the number of rows of each."""

    MOST_DENSE_CELLS: ClassVar[int] = 1_000_000

    classes: Ints
    clusters: Ints
    counts: Ints

    @classmethod
    def of(cls, truth: Ints, labels: Ints) -> "Contingency":
        width = int(labels.max(initial=0)) + 1
        cell_of_row = truth * width + labels
        if cell_of_row.max(initial=0) <= len(labels):
            tally = np.bincount(cell_of_row)
            cells = np.flatnonzero(tally)
            counts = tally[cells]
        else:
            cells, counts = np.unique(cell_of_row, return_counts=True)
        return cls(cells // width, cells % width, counts)

    def dense(self, n_classes: int, n_clusters: int) -> Ints:
        counts = np.zeros((n_classes, n_clusters), np.int64)
        counts[self.classes, self.clusters] = self.counts
        return counts

    def class_sizes(self) -> Ints:
        return _sizes(self.classes, self.counts)

    def cluster_sizes(self) -> Ints:
        return _sizes(self.clusters, self.counts)


def _sizes(groups: Ints, counts: Ints) -> Ints:
    sizes = np.bincount(groups, counts).astype(np.int64)
    return sizes[sizes > 0]


@dataclass(frozen=True)
class Agreement:
    rand_index: float
    adjusted_rand_index: float
    homogeneity: float
    completeness: float
    v_measure: float
    adjusted_mutual_info: float
    normalized_mutual_info: float
    fowlkes_mallows: float


def agreement(table: Contingency) -> Agreement:
    classes, clusters = table.class_sizes(), table.cluster_sizes()
    # Python's integers, since a product of two pair counts overflows 64 bits at 80,000 rows.
    all_pairs = math.comb(int(table.counts.sum()), 2)
    in_both, in_class, in_cluster = _pairs(table.counts), _pairs(classes), _pairs(clusters)
    fowlkes_mallows = in_both / math.sqrt(in_class * in_cluster) if in_both else 0.0
    if len(table.counts) == len(classes) == len(clusters):
        return Agreement(1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, fowlkes_mallows)

    class_entropy, cluster_entropy = _entropy(classes), _entropy(clusters)
    shared = class_entropy + cluster_entropy - _entropy(table.counts)
    shared = min(max(shared, 0.0), class_entropy, cluster_entropy)
    mean_entropy = (class_entropy + cluster_entropy) / 2
    expected = _expected_mutual_information(classes, clusters)
    return Agreement(
        rand_index=(all_pairs + 2 * in_both - in_class - in_cluster) / all_pairs,
        adjusted_rand_index=_adjusted_rand(table),
        homogeneity=shared / class_entropy if class_entropy else 1.0,
        completeness=shared / cluster_entropy if cluster_entropy else 1.0,
        v_measure=shared / mean_entropy,
        adjusted_mutual_info=(shared - expected) / (mean_entropy - expected),
        normalized_mutual_info=shared / mean_entropy,
        fowlkes_mallows=fowlkes_mallows,
    )


def adjusted_rand_index(labels: Ints, others: Ints) -> float:
    return _adjusted_rand(Contingency.of(labels, others))


def _adjusted_rand(table: Contingency) -> float:
    all_pairs, in_both = math.comb(int(table.counts.sum()), 2), _pairs(table.counts)
    in_class, in_cluster = _pairs(table.class_sizes()), _pairs(table.cluster_sizes())
    by_chance = in_class * in_cluster
    most = (in_class + in_cluster) * all_pairs - 2 * by_chance
    return 2 * (in_both * all_pairs - by_chance) / most if most else 1.0


def _pairs(sizes: Ints) -> int:
    return int(sizes @ (sizes - 1)) // 2


def _entropy(sizes: Ints) -> float:
    shares = sizes / sizes.sum()
    return float(-shares @ np.log(shares))


def _expected_mutual_information(classes: Ints, clusters: Ints) -> float:
    """Return the mutual information of groups of these sizes, were the rows dealt at random.

    The overlap of a class and a cluster is hypergeometric, and depends on their sizes alone. So
    each pair of distinct sizes is summed once, over the overlaps that have any weight.
    """
    n = int(classes.sum())
    cluster_sizes, cluster_repeats = np.unique(clusters, return_counts=True)
    total = 0.0
    for a, class_repeats in zip(*np.unique(classes, return_counts=True), strict=True):
        mean = a * cluster_sizes / n
        width = _TAIL * (np.sqrt(mean) + 1)
        low = np.maximum(np.maximum(a + cluster_sizes - n, 0), mean - width).astype(np.int64)
        high = np.minimum(np.minimum(a, cluster_sizes), mean + width).astype(np.int64)
        spans = high - low + 1
        pair = np.repeat(np.arange(len(spans)), spans)
        overlap = np.arange(len(pair)) - (np.cumsum(spans) - spans - low)[pair]

        b = cluster_sizes[pair]
        cells = (overlap, a - overlap, b - overlap, n - a - b + overlap)
        log_odds = -sum(gammaln(cell + 1) for cell in cells)
        # Normalising by the sum cancels the constant, and the rounding in large factorials.
        odds = np.exp(log_odds - np.maximum.reduceat(log_odds, np.cumsum(spans) - spans)[pair])
        information = overlap / n * np.log(np.maximum(overlap, 1) / mean[pair])
        per_pair = np.bincount(pair, odds * information) / np.bincount(pair, odds)
        total += class_repeats * float(per_pair @ cluster_repeats)
    return float(total)


def adjusted_rand_matrix(labellings: Ints) -> Floats:
    """Return the index between each two rows of labels. Two with one cluster each agree."""
    labels = np.ascontiguousarray(labellings, np.int32)
    orders = np.argsort(labels, axis=1, kind="stable").astype(np.int32)
    shared = np.empty((len(labels), len(labels)))
    count_shared_pairs(labels, orders, np.zeros(labels.max() + 1, np.int64), shared)
    own = shared.diagonal()
    by_chance = np.outer(own, own) / max(math.comb(labels.shape[1], 2), 1)
    most = (own[:, None] + own) / 2 - by_chance
    matrix: Floats = np.divide(shared - by_chance, most, out=np.ones_like(most), where=most > 0)
    return matrix
