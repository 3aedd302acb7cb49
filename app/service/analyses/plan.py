"""A request that has been checked against its rows, and is ready to run."""

from abc import ABC, abstractmethod
from typing import Generic

from app.core.errors import Message
from app.core.types import Progress
from app.errors import InvalidRequestError
from app.service.inputs.base import Inputs, Request
from app.service.inputs.data import Data
from app.service.schemas.base import Result


class Plan(ABC, Generic[Request]):
    """Making one refuses all that can be refused before a fit. It does not change after that."""

    def __init__(self, inputs: Inputs[Request]) -> None:
        self.inputs, self.request = inputs, inputs.request

    @abstractmethod
    def run(self, progress: Progress) -> Result: ...

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows and the features that the work is on."""
        return self.inputs.data.features.raw.shape if self.inputs.has_features else (1, 1)


def require_savable(data: Data) -> None:
    if data.points.metric.is_matrix:
        cause = "A precomputed matrix has no columns to match new rows by."
        message = Message(cause, "Send the rows, or remove `save_as`.", remedy={"save_as": None})
        raise InvalidRequestError(message, at=["save_as"])
