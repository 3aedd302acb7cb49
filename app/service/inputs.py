"""The data of a request, which every endpoint reads in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from app.core.points import MATRIX_METRICS, Metric, Points
from app.core.reduction.pca import Pca
from app.errors import DatasetGoneError, InvalidRequestError
from app.formats import builtin, inline
from app.formats.table import Table
from app.limits import Limits
from app.service import features, geometry, rereading, room, selection
from app.service.context import Context
from app.service.encoding import Encoding, Source
from app.service.features import Features
from app.service.schemas.base import DataRequest, RowsRequest
from app.storage import datasets, table_file
from app.storage.datasets import BUILT_INS, DatasetFiles


@dataclass(frozen=True)
class Known:
    """The columns that a model has. Others in the request's rows are left unread."""

    sources: Sequence[Source]
    id_column: str | None


def optional_table(
    request: RowsRequest, context: Context, known: Known | None = None
) -> Table | None:
    id_column = known.id_column if known else None
    if request.id_column is not None:
        id_column = str(request.id_column)
    if request.data is None:
        _refuse_without(request, "`data`", "columns", "index")
        if request.dataset is None:
            _refuse_without(request, "the data", "id_column", "features", "exclude", "pca")
            return None
        table = _dataset(request.dataset, id_column, known.sources if known else (), context)
    elif request.dataset is not None:
        raise InvalidRequestError("Give `data` or `dataset`, not both.", at=["dataset"])
    elif request.index is not None and request.id_column is not None:
        raise InvalidRequestError("Give `index` or `id_column`, not both.", at=["id_column"])
    else:
        wanted = {str(id_column), *(source.name for source in known.sources)} if known else None
        table = inline.read(request.data, request.columns, request.index, context.limits, wanted)
    return (
        table if request.id_column is None else selection.with_row_names(table, request.id_column)
    )


def required_table(request: RowsRequest, context: Context, known: Known | None = None) -> Table:
    table = optional_table(request, context, known)
    if table is None:
        raise InvalidRequestError(
            'There is no data. Give rows in `data`, or a `dataset` such as "iris".', at=["data"]
        )
    return table


def dataset_files(dataset: str | None, context: Context) -> DatasetFiles | None:
    """Return where an uploaded dataset is stored. A job has a copy of its own."""
    if dataset is None or dataset in BUILT_INS:
        return None
    return context.job.dataset if context.job else datasets.require(context.store, dataset)


def prepare(
    request: DataRequest, table: Table, metric: Metric, limits: Limits, *labels: object
) -> tuple[Features, Points]:
    """Return the table's features, less the columns that `labels` name, and them as points."""
    if metric in MATRIX_METRICS:
        _refuse_for_matrix(request)
    columns, notices = selection.select(
        table, request.features, request.exclude, named_columns(*labels)
    )
    encoding = Encoding([Source.of(table, name) for name in columns])
    room.require_for_features(table, encoding, limits)
    chosen = features.prepare(table, encoding, request.missing, request.scale)
    notices += chosen.notices
    if request.scale == "none" and metric not in MATRIX_METRICS:
        notices += features.dominant_column(chosen)
    if request.pca is not None:
        chosen = _reduced(chosen, Pca(request.pca, whiten=False), metric, limits)
    chosen = replace(chosen, notices=notices)
    return chosen, geometry.to_points(chosen, metric)


def named_columns(*labels: object) -> set[str]:
    """Return those of a request's labellings that are the name of a column."""
    return {given for given in labels if isinstance(given, str)}


def _dataset(name: str, id_column: str | None, known: Sequence[Source], context: Context) -> Table:
    stored = dataset_files(name, context)
    if stored is None:
        return builtin.load(name)
    try:
        context.require_quick_to_read(stored.table)
        table = table_file.load(context.store, stored.table)
        if id_column is not None and (
            ids := rereading.ids_as_typed(table, id_column, stored.original, context)
        ):
            table = replace(table, spellings={**table.spellings, id_column: ids})
        return rereading.as_a_model_knows(table, known, stored.original, context)
    except FileNotFoundError:
        raise DatasetGoneError from None


def _reduced(chosen: Features, pca: Pca, metric: Metric, limits: Limits) -> Features:
    # PCA centres the rows, which would turn a short row away from its direction.
    by_cosine = metric == "cosine"
    rows = geometry.to_points(chosen, metric).values if by_cosine else chosen.values
    points = Points.of(rows, "euclidean")
    pca.check(points, "pca")
    room.require(pca.memory(points), limits, chosen, work="`pca`", hint="Send less data.")
    return features.projected(chosen, pca, points, of_directions=by_cosine)


def _refuse_without(request: RowsRequest, absent: str, *fields: str) -> None:
    for field in fields:
        if getattr(request, field, None) is not None:
            raise InvalidRequestError(
                f"`{field}` applies to {absent}, which is absent. Remove `{field}`.", at=[field]
            )


def _refuse_for_matrix(request: DataRequest) -> None:
    for field in ("scale", "missing", "pca"):
        if getattr(request, field) != DataRequest.model_fields[field].default:
            raise InvalidRequestError(
                f"`{field}` does not apply to a precomputed matrix. Remove it.", at=[field]
            )
