"""What every method of reduction takes and gives."""

from dataclasses import dataclass

from app.core.estimator import Estimator, Fitted
from app.core.neighbors.approximate import Cells
from app.core.reduction.transformers import NeighborMap, Projection
from app.core.types import Floats


@dataclass(frozen=True)
class Embedding(Fitted):
    coordinates: Floats

    def transformer(self) -> NeighborMap | Projection:
        cells = Cells.of(self.points.values) if self.is_approximate else None
        return NeighborMap(self.points, self.coordinates, cells)


Reducer = Estimator[Embedding]
