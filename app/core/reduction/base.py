"""What every method of reduction takes and gives."""

from dataclasses import dataclass

from app.core.estimator import Estimator, Fitted
from app.core.reduction.transformers import NeighborMap, Projection
from app.core.types import Floats


@dataclass(frozen=True)
class Embedding(Fitted):
    coordinates: Floats

    def transformer(self) -> NeighborMap | Projection:
        return NeighborMap(self.points, self.coordinates)


Reducer = Estimator[Embedding]
