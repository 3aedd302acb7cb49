"""The data of a request, which all four endpoints read in the same way."""

from app.algorithms.points import MATRIX_METRICS, Metric, Points
from app.errors import InvalidRequestError, TooLargeError
from app.messages import MB, Limits
from app.schemas.base import DataRequest
from app.tables import builtin, features, geometry, inline
from app.tables.features import Features
from app.tables.table import Table


def optional_table(request: DataRequest, limits: Limits) -> Table | None:
    if request.data is not None:
        if request.dataset is not None:
            raise InvalidRequestError("Give `data` or `dataset`, not both.", at=["dataset"])
        return inline.read(request.data, request.columns, request.index, limits.cells)
    for field in ("columns", "index"):
        if getattr(request, field) is not None:
            raise InvalidRequestError(
                f"`{field}` names parts of `data`, which is absent. Remove `{field}`.", at=[field]
            )
    return None if request.dataset is None else builtin.load(request.dataset)


def required_table(request: DataRequest, limits: Limits) -> Table:
    table = optional_table(request, limits)
    if table is None:
        raise InvalidRequestError(
            'There is no data. Give rows in `data`, or a `dataset` such as "iris".', at=["data"]
        )
    return table


def prepare(
    request: DataRequest, table: Table, metric: Metric, *labels: object
) -> tuple[Features, Points]:
    """Return the table's features, less the columns that `labels` name, and them as points."""
    if metric in MATRIX_METRICS and request.scale != "none":
        raise InvalidRequestError(
            "A precomputed matrix has no columns to scale. Remove `scale`.", at=["scale"]
        )
    chosen = features.choose(table, request.scale, named_columns(*labels))
    return chosen, geometry.to_points(chosen, metric)


def named_columns(*labels: object) -> set[str]:
    """Return those of a request's labellings that are the name of a column."""
    return {given for given in labels if isinstance(given, str)}


def require_memory(
    needed: int, limits: Limits, chosen: Features, *, work: str, way_out: str
) -> None:
    """Refuse work that needs more bytes than are left beside the data."""
    if not fits(needed, limits, chosen):
        n_rows, n_columns = chosen.values.shape
        raise TooLargeError(
            f"{work} on {n_rows:,} rows of {n_columns:,} columns needs about "
            f"{_size(needed + _held(chosen))} of memory, and the limit is {_size(limits.memory)} "
            f"(COVEY_MEMORY_LIMIT_MB). {way_out}",
            at=chosen.table.place(),
        )


def fits(needed: int, limits: Limits, chosen: Features) -> bool:
    return needed + _held(chosen) <= limits.memory


def _held(chosen: Features) -> int:
    """Return the bytes of the table, its features and their points."""
    return 3 * chosen.values.nbytes


def _size(n_bytes: int) -> str:
    return f"{n_bytes / (1000 * MB):,.1f} GB" if n_bytes >= 1000 * MB else f"{n_bytes / MB:.3g} MB"
