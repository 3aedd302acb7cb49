"""What a result says of all the rows, where the data at hand is only a sample of them."""

from dataclasses import dataclass

from app.core.scores.profiles import Contrasts
from app.core.types import Floats, Ints


@dataclass(frozen=True)
class Totals:
    n_rows: int
    n_used: int
    sizes: Ints | None = None
    """The rest are of a clustering, in the order of its labels."""
    shares: Floats | None = None
    centroids: Floats | None = None
    contrasts: Contrasts | None = None
    """In the columns that `profiles.compare` takes."""
