"""What every method of reduction takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from app.algorithms.algorithm import Algorithm
from app.algorithms.arrays import Floats
from app.algorithms.points import Points
from app.errors import InvalidRequestError, Notice, counted


@dataclass(frozen=True)
class Embedding:
    coordinates: Floats
    outputs: Mapping[str, object]
    """What this method alone reports, under the result's names."""
    resolved: Mapping[str, object]
    """The parameters whose default came from the data."""
    notices: Sequence[Notice]


Reducer = Algorithm[Embedding]


def require_rows(points: Points, least: int, method: str) -> None:
    if len(points) < least:
        raise InvalidRequestError(
            f"{method} needs at least {least} rows, but the data has "
            f"{counted(len(points), 'row')}. Send more.",
            at=["data"],
        )
