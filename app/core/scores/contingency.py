"""How two labellings overlap, as a sparse table."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from app.core.arrays import Ints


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
