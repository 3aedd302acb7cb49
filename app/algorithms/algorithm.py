"""What every method can do, whether it clusters or reduces."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

from app.algorithms.points import Metric, Points
from app.algorithms.progress import Progress

Fit = TypeVar("Fit")


@dataclass(frozen=True)
class Algorithm(ABC, Generic[Fit]):
    """A method's parameters, and what can be done with them."""

    @property
    def space(self) -> Metric:
        """The metric of the points that the method takes: its `metric`, if it has one."""
        return getattr(self, "metric", "euclidean")

    @abstractmethod
    def memory(self, points: Points) -> int:
        """Estimate the bytes that a fit and its result need beyond the points."""

    @abstractmethod
    def check(self, points: Points) -> None:
        """Refuse, quickly, what a fit could not do."""

    @abstractmethod
    def fit(self, points: Points, progress: Progress) -> Fit: ...
