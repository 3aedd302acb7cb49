"""What every clustering method takes and gives."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from app.core.cluster.predictor import NOISE, Predictor
from app.core.errors import Message, Notice, ParameterError, counted
from app.core.estimator import Estimator, Fitted
from app.core.neighbors.network import Network
from app.core.parameters import (
    Count,
)
from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.statistics import count_distinct, group_means
from app.core.types import Flags, Floats, Ints

_PER_CLUSTER = ("centers", "medoids", "exemplars")
# A smaller share of the rows is only strays, and no new group.
_LEAST_NEW_SHARE = 0.02


@dataclass(frozen=True)
class Previous:
    """What an earlier fit makes of the points."""

    n_clusters: int
    labels: Ints
    outliers: Flags

    def are_new(self, rows: Ints, labels: Ints) -> Flags:
        """Say which of these rows are in a fresh cluster that is mostly outliers."""
        sizes, n_far = np.bincount(labels), np.bincount(labels, self.outliers[rows])
        is_new: Flags = (2 * n_far > sizes) & (sizes >= _LEAST_NEW_SHARE * len(rows))
        return is_new[labels]


@dataclass(frozen=True)
class Clustering(Fitted):
    """Clusters of any shape. A new row takes the cluster of the nearest fitted row."""

    labels: Ints
    """Numbered from 0 in order of first appearance. Noise is -1."""
    network: Network | None = field(default=None, kw_only=True)
    """That of the distinct rows, if the method made one that a map can share."""

    follows_density: ClassVar[bool] = False

    def predictor(self) -> Predictor:
        return Predictor.of_members(self.points, self.labels, None, self.is_approximate)

    def continued(self, previous: Previous) -> "Clustering":
        """Return the earlier clusters moved to fit these points, or this fit if they do not."""
        return self

    def reordered(self, order: Ints) -> Self:
        """Return the clustering in which cluster `order[0]` is the first, and so on."""
        own = {name: part[order] for name, part in vars(self).items() if name in _PER_CLUSTER}
        for name in vars(self).keys() & {"mixture", "best"}:
            own[name] = getattr(self, name).reordered(order)
        return replace(self, labels=np.append(np.argsort(order), NOISE)[self.labels], **own)

    def centroids(self, features: Features) -> Floats:
        """Return each cluster's center in the units of the features."""
        if self.points.metric.is_geographic and (clustered := self.labels != NOISE).any():
            places = self.points.subset(clustered)
            means = group_means(places.values, self.labels[clustered], places.weights)
            return places.metric.denormalize(means)
        return features.means(self.labels)


@dataclass(frozen=True)
class CenterClustering(Clustering):
    """Clusters that each have a center. A new row takes the nearest."""

    centers: Floats
    """In the points' coordinates."""

    def predictor(self) -> Predictor:
        return Predictor.of_centers(self.points, self.labels, self.centers)

    def centroids(self, features: Features) -> Floats:
        if self.points.metric.is_geographic:
            return self.points.metric.denormalize(self.centers)
        if not features.preprocessor.is_linear:
            return super().centroids(features)
        if not self.points.metric.is_spherical:
            return features.preprocessor.inverse_transform(
                self.points.inverse_transform(self.centers)
            )
        # A direction has no length of its own, so it takes the mean length of its rows.
        lengths = group_means(
            np.linalg.norm(features.values, axis=1, keepdims=True), self.labels, features.weights
        )
        return features.preprocessor.inverse_transform(self.centers * lengths)


@dataclass(frozen=True)
class Clusterer(Estimator[Clustering]):
    def for_features(self, features: Features) -> Self:
        """Return the method with what it was told in the table's rows or units preprocessed too."""
        return self

    def for_rows(self, rows: Ints) -> Self:
        """Return the method as it applies to only these rows of the points."""
        return self


@dataclass(frozen=True)
class SizedClusterer(Clusterer):
    """A method that can be told how many clusters to make."""

    n_clusters: Count | None

    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        """Yield a clustering for each k from `first_k` up. A method may share work among them.

        The caller stops at the number of distinct rows, or before.
        """
        return (replace(self, n_clusters=k).fit(points) for k in itertools.count(first_k))

    def _check(self, points: Points) -> None:
        require_distinct_rows(points, self.n_clusters or 1)


def require_distinct_rows(points: Points, n_clusters: int, name: str = "n_clusters") -> None:
    distinct = count_distinct(points.with_weight().values, n_clusters)
    if distinct < n_clusters:
        noun = "distinct direction" if points.metric.ignores_length else "distinct row"
        weighed = "" if points.weights is None else " with a weight above 0"
        message = Message(
            f"Cannot make {n_clusters} clusters from {counted(distinct, noun)}{weighed}. "
            f"Lower `{name}` to {distinct} or less.",
            remedy={name: distinct},
        )
        raise ParameterError(message, name)


def unless_converged(converged: bool, max_iter: int) -> list[Notice]:
    if converged:
        return []
    cause = f"The clusters had not settled after {counted(max_iter, 'iteration')}."
    remedy = {"max_iter": max(10 * max_iter, 1_000)}
    return [Notice("not_converged", cause, "Raise `max_iter`.", remedy=remedy)]
