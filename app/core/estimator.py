"""What every method can do, whether it clusters or reduces."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from app.core.errors import Message, Notice, ParameterError, TooFewRowsError, counted
from app.core.metrics import WITH_MEAN
from app.core.metrics.base import Metric
from app.core.parameters import validate
from app.core.points import Points
from app.core.types import Progress, silent

Fit = TypeVar("Fit", bound="Fitted", covariant=True)


@dataclass(frozen=True)
class Estimator(ABC, Generic[Fit]):
    """A method's parameters. A default of None is taken from the data."""

    metrics: ClassVar[Collection[Metric]] = WITH_MEAN
    """Those that it can honour."""
    takes_weights: ClassVar[bool] = False

    def __post_init__(self) -> None:
        validate(self)

    def check(self, points: Points) -> None:
        """Refuse, quickly, what a fit could not do."""
        if points.metric not in self.metrics:
            names = ", ".join(metric.name for metric in self.metrics)
            cause = f"{type(self).__name__} cannot use {points.metric.name}."
            raise ParameterError(f"{cause} Use one of {names}.", "metric")
        if points.weights is not None and not self.takes_weights:
            advice = "Remove `sample_weight`, or use k-means, a mixture, k-medoids or PCA."
            remedy = {"sample_weight": None}
            message = Message("This method cannot weigh rows.", advice, remedy=remedy)
            raise ParameterError(message, "sample_weight")
        self._check(points)

    def bind(self, points: Points) -> Callable[[Progress], Fit]:
        """Check now, and return what fits later."""
        self.check(points)
        return functools.partial(self._fit, points)

    def fit(self, points: Points, progress: Progress = silent) -> Fit:
        return self.bind(points)(progress)

    @abstractmethod
    def memory(self, points: Points) -> int:
        """Estimate the bytes that a fit and its result need beyond the points."""

    def _check(self, points: Points) -> None:
        """Raise `ParameterError` or `TooFewRowsError` for what this method alone cannot do."""

    @abstractmethod
    def _fit(self, points: Points, progress: Progress) -> Fit: ...


@dataclass(frozen=True)
class Fitted:
    """A fitted model. A subclass adds what its method alone reports, under the API's names."""

    method: Estimator[Any]
    """With the defaults that it took from the data."""
    points: Points
    notices: Sequence[Notice] = field(default=(), kw_only=True)

    @property
    def is_approximate(self) -> bool:
        """Whether its search for neighbors was, and so that for new rows may be."""
        return vars(self.method).get("neighbors") == "approximate"


def require_rows(points: Points, least: int, method: str) -> None:
    if len(points) < least:
        raise TooFewRowsError(
            f"{method} needs at least {least} rows, but the data has "
            f"{counted(len(points), 'row')}. Send more."
        )
