"""Statistics that add up.

They are summed as offsets from anchors that lie near the rows, such as a sample's means. Plain
sums of squares would cancel to noise far from the origin.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np

from app.core.kernels.columns import add_moments
from app.core.statistics import products
from app.core.types import Floats, Ints

Rows = TypeVar("Rows", covariant=True)
Total = TypeVar("Total")


class Pass(Protocol[Rows]):
    def __call__(self, step: Callable[[Rows], Total], stage: str) -> Total:
        """Return the sum of `step` over all the blocks, in order. `step` must pickle."""


Merges = Mapping[str, Callable[[Any, Any], Any]]


def plus(total: Any, more: Any) -> Any:
    """None is the sum of no rows."""
    return more if total is None else total if more is None else total + more


def _first(first: Total, _: Total) -> Total:
    return first


@dataclass(frozen=True)
class Additive:
    merges: ClassVar[Merges] = {}
    """The fields that are not merged by addition."""

    def __add__(self, other: Self) -> Self:
        merged = {
            name: self.merges.get(name, plus)(own, getattr(other, name))
            for name, own in vars(self).items()
        }
        return replace(self, **merged)


@dataclass(frozen=True)
class Moments(Additive):
    """Each array has a row for each group, and a column for each of the rows'."""

    merges: ClassVar[Merges] = {"anchors": _first}

    anchors: Floats
    weights: Floats
    """Of the cells that are not NaN."""
    offsets: Floats
    squares: Floats

    @classmethod
    def of(
        cls, rows: Floats, anchors: Floats, weights: Floats | None, labels: Ints | None = None
    ) -> "Moments":
        anchors = np.ascontiguousarray(anchors)
        sums = np.zeros((3, *anchors.shape))
        labels = np.zeros(len(rows), np.int64) if labels is None else labels
        weights = np.ones(len(rows)) if weights is None else weights
        add_moments(np.ascontiguousarray(rows), labels, weights, anchors, sums)
        return cls(anchors, *sums)

    @property
    def means(self) -> Floats:
        """A group with no values has its anchor."""
        return self.anchors + self._per_weight(self.offsets)

    @property
    def variances(self) -> Floats:
        return np.maximum(self._per_weight(self.squares) - self._per_weight(self.offsets) ** 2, 0)

    def take(self, groups: Ints | slice) -> "Moments":
        return Moments(*(part[groups] for part in vars(self).values()))

    def pooled(self) -> "Moments":
        """Return all the groups as one."""
        total = self.weights.sum(axis=0, keepdims=True)
        mean = (self.weights * self.means).sum(axis=0) / np.where(total > 0, total, 1)
        squares = self.weights * (self.variances + np.square(self.means - mean))
        return Moments(mean, total, np.zeros_like(mean), squares.sum(axis=0, keepdims=True))

    def _per_weight(self, sums: Floats) -> Floats:
        return sums / np.where(self.weights > 0, self.weights, 1)


@dataclass(frozen=True)
class Scatter(Additive):
    """Means and covariances of groups that each have a share in every row."""

    merges: ClassVar[Merges] = {"anchors": _first}

    anchors: Floats
    weights: Floats
    offsets: Floats
    products: Floats

    @classmethod
    def of(cls, rows: Floats, anchors: Floats, shares: Floats, full_covariance: bool) -> "Scatter":
        sums, squares = [], []
        for anchor, share in zip(anchors, shares, strict=True):
            offsets = rows - anchor
            sums.append(share @ offsets)
            if (share != 1).any():
                offsets *= np.sqrt(share)[:, None]
            squares.append(products(offsets, full_covariance))
        return cls(anchors, shares.sum(axis=1), np.array(sums), np.array(squares))

    @property
    def means(self) -> Floats:
        return self.anchors + self.offsets / self.weights[:, None]

    @property
    def covariances(self) -> Floats:
        shifts, full_covariance = self.offsets / self.weights[:, None], self.products.ndim == 3
        each = zip(self.products, self.weights, shifts, strict=True)
        return np.array(
            [p / weight - products(shift[None], full_covariance) for p, weight, shift in each]
        )
