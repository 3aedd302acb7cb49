"""What a result says of all its rows. Rows in memory give one, and so do passes over a source."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.core.cluster.base import Clustering
from app.core.cluster.predictor import NOISE
from app.core.errors import Notice
from app.core.preprocessing.substitutions import Substitutions
from app.core.scores.agreement import Contingency
from app.core.scores.dispersion import Dispersion
from app.core.scores.profiles import Contrasts
from app.core.types import Floats, Ints
from app.service.inputs.data import Data
from app.service.schemas.base import ColumnReport


@dataclass(frozen=True)
class RowSummary:
    data: Data
    """The rows at hand, which may be a sample."""
    n_rows: int
    substitutions: Substitutions
    count_gaps: Callable[[str], int]
    sampled: Ints | None = None
    """The numbers of the sample's rows among all."""

    @classmethod
    def of(cls, data: Data) -> "RowSummary":
        table = data.decisions.table
        return cls(
            data, table.n_rows, data.features.substitutions, lambda n: int(table.gaps(n).sum())
        )

    @property
    def n_used(self) -> int:
        return self.n_rows - self.substitutions.n_dropped

    @property
    def notices(self) -> list[Notice]:
        fitted = self.data.features.preprocessor
        of_rows = self.substitutions.notices(fitted.encoder, fitted.metric)
        of_log = self.data.table.log.notices if self.data.table.log else ()
        return [*of_log, *self.data.decisions.notices, *of_rows, *self.data.notices]

    def numbers_of(self, rows: Ints) -> Ints:
        """Return the numbers that the caller knows some of the points by."""
        numbers: Ints = self.data.features.table_rows(rows)
        return numbers if self.sampled is None else self.sampled[numbers]

    def report(self, most: int | None = None) -> list[ColumnReport]:
        table, account = self.data.table, self.data.decisions.account
        columns = (account(table, name, self.count_gaps) for name in table.names[:most])
        return [ColumnReport(**each._asdict()) for each in columns]


@dataclass(frozen=True)
class ClusterSummary:
    rows: RowSummary
    labels: Ints
    """Of the points at hand, counted from 0. A row in no cluster has -1."""
    sizes: Ints
    shares: Floats
    n_noise: int
    centroids: Floats | None = None
    """The rest are costly. Where one is None, it is measured on the rows at hand when wanted."""
    contrasts: Contrasts | None = None
    dispersion: Callable[[bool], Dispersion] | None = None
    """It is told whether to compare each pair of clusters."""

    @classmethod
    def of(cls, data: Data, labels: Ints, n_unlabelled: int = 0) -> "ClusterSummary":
        sizes, weights = np.bincount(labels - NOISE), data.points.weights
        totals = sizes if weights is None else np.bincount(labels - NOISE, weights)
        n_noise = int(sizes[0]) - n_unlabelled
        return cls(RowSummary.of(data), labels, sizes[1:], totals[1:] / totals.sum(), n_noise)

    @property
    def data(self) -> Data:
        return self.rows.data

    def centroids_of(self, fit: Clustering) -> Floats | None:
        if self.centroids is not None or self.data.points.metric.is_matrix:
            return self.centroids
        return fit.centroids(self.data.features)


@dataclass(frozen=True)
class Comparison:
    """Of the labels with the true classes."""

    table: Contingency | None
    """None if there are no true classes."""
    n_null: int
    """The rows that lack one of the two."""

    @classmethod
    def of(cls, labels: Ints, truth: Ints | None, replicas: Ints | None) -> "Comparison":
        """A null is -1."""
        if truth is None:
            return cls(None, int(np.count_nonzero(labels < 0)))
        known = (labels >= 0) & (truth >= 0)
        n_null = len(known) - int(np.count_nonzero(known))
        rows = (
            replicas[known[replicas]] if replicas is not None else known if n_null else slice(None)
        )
        return cls(Contingency.of(truth[rows], labels[rows]), n_null)
