"""How many of a source's rows are held in memory."""

import math
from collections.abc import Sequence

from app.core.streaming import methods
from app.service.endpoints import Route
from app.service.registry import METHODS
from app.service.schemas.base import DataRequest
from app.service.schemas.cluster import BaseClusterRequest
from app.storage.sources.source import Source

FEWEST_ROWS = 1_000
_MOST_CELLS = 10_000_000
_ROWS_TO_START_FROM, _ROWS_TO_FIT, _MOST_ROWS_FITTED_WHOLE = 100_000, 50_000, 100_000
# Measured. A number is held as it was read, in the table, as a feature, as a point, and in the
# copies of a method, and the threads' blocks need room beside them.
_BYTES_OF_A_NUMBER, _BYTES_OF_A_TEXT = 160, 200


def sample_size(route: Route, request: DataRequest, source: Source, memory: int) -> int:
    """Return the number of all the rows, if the source is small enough to be taken whole."""
    fields = source.layout.fields
    width, n_texts = source.layout.width(fields), sum(f.kind == "text" for f in fields.values())
    n_bytes = _BYTES_OF_A_NUMBER * width + 2 * source.bytes_per_row
    fitting = min(_MOST_CELLS / width, memory / (n_bytes + _BYTES_OF_A_TEXT * (n_texts + 1)))
    most, streams = max(int(fitting), FEWEST_ROWS), _streams(route, request)
    if source.n_rows <= most and (streams or source.n_rows <= _MOST_ROWS_FITTED_WHOLE):
        return source.n_rows
    return min(most, _ROWS_TO_START_FROM if streams else _ROWS_TO_FIT)


def features_fit(shape: Sequence[int], memory: int) -> bool:
    """Categories and text make more features than they have cells."""
    return _BYTES_OF_A_NUMBER * math.prod(shape) <= 2 * memory


def _streams(route: Route, request: DataRequest) -> bool:
    if isinstance(request, BaseClusterRequest):
        return methods.streams(METHODS[request.method].build(request))
    return route == "evaluate" or getattr(request, "method", "") == "pca"
