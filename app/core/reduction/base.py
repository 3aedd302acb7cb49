"""What every method of reduction takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from app.core.arrays import Floats
from app.core.estimator import Algorithm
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
