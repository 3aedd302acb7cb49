"""What every clustering method takes and gives."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from app.core.arrays import Floats, Ints
from app.core.cluster.gaussians import Gaussians
from app.core.estimator import Algorithm
from app.core.groups import count_distinct
from app.core.points import Points
from app.errors import InvalidRequestError, Notice, counted

NOISE = -1


@dataclass(frozen=True)
class Clustering:
    labels: Ints
    """Numbered from 0 in order of first appearance. Identical rows share a label. Noise is -1."""
    centers: Floats | None = None
    """In the points' coordinates, where the method has centers of its own."""
    exemplars: Floats | None = None
    """Likewise, where each row went to its nearest exemplar."""
    outputs: Mapping[str, object] = field(default_factory=dict)
    """What this method alone reports, under the result's names."""
    resolved: Mapping[str, object] = field(default_factory=dict)
    """The parameters whose default came from the data."""
    notices: Sequence[Notice] = ()
    gaussians: Gaussians | None = None
    """Where each row went to its most probable component of a mixture."""
    horizon: float | None = None
    """Where the method has noise: a new row further than this from every cluster is noise."""
    found_by: "Method | None" = None
    """Where the method chose among others, the one that it chose."""

    def number(self, name: str) -> float:
        """Return an output that is a number."""
        value = self.outputs[name]
        assert isinstance(value, float)
        return value

    @property
    def anchors(self) -> Floats | None:
        """A point for each cluster, if rows belong to the nearest of those."""
        return self.exemplars if self.centers is None else self.centers


@dataclass(frozen=True)
class Method(Algorithm[Clustering]):
    def for_rows(self, rows: Ints) -> Self:
        """Return the method as it applies to only these rows of the points."""
        return self


@dataclass(frozen=True)
class SizedMethod(Method):
    """A method that can be told how many clusters to make."""

    @abstractmethod
    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        """Yield a clustering for each k from `first_k` up, sharing what work can be shared.

        The caller stops at the number of distinct rows, or before.
        """


def require_distinct_rows(points: Points, n_clusters: int, name: str = "n_clusters") -> None:
    distinct = count_distinct(points.values, n_clusters)
    if distinct < n_clusters:
        noun = "distinct direction" if points.metric == "cosine" else "distinct row"
        raise InvalidRequestError(
            f"Cannot make {n_clusters} clusters from {counted(distinct, noun)}. "
            f"Lower {name} to {distinct} or less.",
            at=[name],
        )


def unless_converged(converged: bool, max_iter: int) -> list[Notice]:
    if converged:
        return []
    message = (
        f"The clusters had not settled after {counted(max_iter, 'iteration')}. Raise max_iter."
    )
    return [Notice("not_converged", message)]
