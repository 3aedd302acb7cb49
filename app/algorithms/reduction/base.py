"""What every method of reduction takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from app.algorithms.arrays import Floats
from app.algorithms.points import Metric, Points
from app.algorithms.progress import Progress
from app.errors import InvalidRequestError, Notice, counted


@dataclass(frozen=True)
class Embedding:
    coordinates: Floats
    outputs: Mapping[str, object]
    """What this method alone reports, under the result's names."""
    resolved: Mapping[str, object]
    """The parameters whose default came from the data."""
    notices: Sequence[Notice]


@dataclass(frozen=True)
class Reducer(ABC):
    """A method's parameters, and what can be done with them."""

    @property
    @abstractmethod
    def space(self) -> Metric:
        """The metric of the points that the method takes."""

    @abstractmethod
    def memory(self, points: Points) -> int:
        """Estimate the bytes that a fit and its result need beyond the points."""

    @abstractmethod
    def check(self, points: Points) -> None:
        """Refuse, quickly, what a fit could not do."""

    @abstractmethod
    def fit(self, points: Points, progress: Progress) -> Embedding: ...


def require_rows(points: Points, least: int, method: str) -> None:
    if len(points) < least:
        raise InvalidRequestError(
            f"{method} needs at least {least} rows, but the data has "
            f"{counted(len(points), 'row')}. Send more.",
            at=["data"],
        )
