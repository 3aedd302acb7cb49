"""What every method can do, whether it clusters or reduces."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Generic, Self, TypeVar

from app.core.points import Metric, Points
from app.core.progress import Progress
from app.errors import InvalidRequestError, counted

Fit = TypeVar("Fit")


@dataclass(frozen=True)
class Algorithm(ABC, Generic[Fit]):
    """A method's parameters, and what can be done with them."""

    @classmethod
    def of(cls, options: object) -> Self:
        """Take each parameter from the attribute of its name."""
        return cls(**{field.name: getattr(options, field.name) for field in fields(cls)})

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


def require_rows(points: Points, least: int, method: str) -> None:
    if len(points) < least:
        raise InvalidRequestError(
            f"{method} needs at least {least} rows, but the data has "
            f"{counted(len(points), 'row')}. Send more.",
            at=["data"],
        )
