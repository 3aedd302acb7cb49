"""What every method of reduction takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from app.algorithms.algorithm import Algorithm
from app.algorithms.arrays import Floats
from app.errors import Notice


@dataclass(frozen=True)
class Embedding:
    coordinates: Floats
    outputs: Mapping[str, object]
    """What this method alone reports, under the result's names."""
    resolved: Mapping[str, object]
    """The parameters whose default came from the data."""
    notices: Sequence[Notice]


Reducer = Algorithm[Embedding]
