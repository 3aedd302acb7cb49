"""What a request says of its columns, as the core's options."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.core.errors import Message, ParameterError, quote
from app.core.metrics.base import DEFAULT_WINDOW
from app.core.preprocessing.column_types.base import FEWEST_NAMES
from app.core.preprocessing.column_types.text import Text
from app.core.preprocessing.columns import number_as_text
from app.core.preprocessing.grouping import Grouping
from app.core.preprocessing.options import Options
from app.core.types import Floats
from app.formats.files.identifiers import holds_ids, is_title_of_ids
from app.formats.table import Log, Table
from app.service.inputs.labelling import require_length
from app.service.inputs.logs import require_groupable
from app.service.schemas.base import DataRequest, Ordinal

_LEAST_WEIGHT = 1e-30


def options_of(request: DataRequest, table: Table) -> Options:
    if table.log is not None:
        request = _for_the_groups(request, table, table.log)
    weights, given = sample_weight(request.sample_weight, table), request.model_fields_set
    if weights is not None and not weights.any():
        raise ParameterError("Every weight is 0. Give some rows a weight.", "sample_weight")
    reserved = {str(name): "Named in `describe`." for name in request.describe or ()}
    reserved |= {name: f"It holds the `{field}`." for name, field in label_columns(request).items()}
    if isinstance(request.sample_weight, str):
        reserved[request.sample_weight] = "It holds the `sample_weight`."
    return replace(
        _for_reading(request, table),
        features=request.features,
        exclude=request.exclude,
        transforms=request.transforms or {},
        column_weights=request.column_weights or {},
        describe=request.describe,
        text_encoder=request.text_encoder,
        stop_words=request.stop_words or (),
        window=DEFAULT_WINDOW if request.window is None else request.window,
        missing=request.missing if "missing" in given else None,
        pca=request.pca,
        sample_weight=weights,
        method_ignores_gaps=getattr(request, "method", None) == "latent_class",
        reserved=reserved,
        derived=table.log.derived if table.log else {},
    )


def _for_reading(request: DataRequest, table: Table) -> Options:
    """Return the options that say what the cells are."""
    if request.window is not None and not request.point_metric().is_series:
        cause, remedy = "`window` applies only to metric dtw.", {"window": None}
        raise ParameterError(Message(cause, "Remove it.", remedy=remedy), "window")
    if request.pivot is not None and request.group_by is None:
        raise ParameterError(
            Message(
                "`pivot` needs `group_by`.", "Add it, or remove `pivot`.", remedy={"pivot": None}
            ),
            "pivot",
        )
    return Options(
        prepare=request.prepare,
        types={name: _type(kind) for name, kind in (request.types or {}).items()},
        na_values=request.na_values,
        scale=request.scale if "scale" in request.model_fields_set else None,
        metric=request.point_metric(),
        ids=_ids(request, table),
    )


def grouping_of(request: DataRequest, log: Table) -> Grouping:
    assert request.group_by is not None
    by, pivot = (
        require_groupable(log, request.group_by),
        vars(request.pivot) if request.pivot else None,
    )
    # Ids are no amounts, with or without `prepare`.
    ids = _ids(request.model_copy(update={"prepare": "auto"}), log)
    grouping = Grouping.of(log, by, pivot, replace(_for_reading(request, log), ids=ids))
    of_groups = label_columns(request)
    if isinstance(request.sample_weight, str):
        of_groups[request.sample_weight] = "sample_weight"
    for name, field in of_groups.items():
        if name in log.names and name not in (by, *grouping.attributes):
            cause = f"Column {quote(name)} has several values for one {quote(by)}."
            raise ParameterError(Message(cause, "Name one that does not.", column=name), field)
    return grouping


def _for_the_groups(request: DataRequest, table: Table, log: Log) -> DataRequest:
    """A column of the log stands for all those that were made from it."""
    made: dict[str, list[str]] = {name: [] for name in {*log.table.names} - {*table.names}}
    for name, derived in log.derived.items():
        made.get(derived.source, []).append(name)
    update: dict[str, object] = {}
    for field in "features", "exclude", "describe":
        if (names := vars(request)[field]) is not None:
            update[field] = [new for name in names for new in made.get(str(name), [name])]
    for field in "transforms", "column_weights", "types", "na_values":
        if given := vars(request)[field]:
            is_done = field in ("types", "na_values")
            pairs = (
                (made.get(name, [name]), value)
                for name, value in given.items()
                if not (is_done and name in made)
            )
            update[field] = {new: value for names, value in pairs for new in names}
    return request.model_copy(update=update)


def label_columns(request: DataRequest) -> dict[str, str]:
    """Return the columns that a request's labellings name, and the field that names each."""
    given = {}
    for field in "labels", "labels_true", "known_labels":
        if isinstance(labels := getattr(request, field, None), str):
            given[labels] = field
    return given


def _ids(request: DataRequest, table: Table) -> dict[str, str]:
    ids = dict.fromkeys(table.set_aside, "Ids, codes or known classes, which measure nothing.")
    if request.prepare == "auto" and table.layout != "dataset" and len(table.names) > 1:
        for name, position in table.number_positions.items():
            if holds_ids(name, table.numbers[:, position], is_first=name == table.names[0]):
                ids[name] = "By its name or its numbers, it holds ids."
    if request.prepare == "auto" and len(table.names) > 1:
        for name in filter(is_title_of_ids, table.texts):
            values = table.factorized(name)[0]
            if len(values) >= FEWEST_NAMES:
                ids[name] = "By its name, it holds ids."
    if table.id_column is not None:
        ids[table.id_column] = "It names the rows."
    reads_text = request.prepare == "auto" or request.text_encoder is not None
    for name in list(ids) if reads_text else ():
        # An upload whose texts all differ takes them for its rows' names.
        is_alone = len(table.names) == 1 and Text.detect_alone(table, name)
        if name != request.id_column and (is_alone or Text.detect(table, name)):
            del ids[name]
    return ids


def _type(kind: str | Ordinal) -> str | list[str]:
    if isinstance(kind, str):
        return kind
    return [
        each if isinstance(each, str) else number_as_text(each).lower() for each in kind.ordinal
    ]


def sample_weight(given: str | Sequence[float] | None, table: Table) -> Floats | None:
    if given is None:
        return None
    if isinstance(given, str):
        table.require(given, "sample_weight")
        if given not in table.number_positions or given in table.faults:
            cause = f"Column {quote(given)} does not hold only numbers."
            raise ParameterError(
                Message(cause, "Name one that does.", column=given), "sample_weight"
            )
        weights = table.numbers[:, table.number_positions[given]].copy()
    else:
        require_length("sample_weight", len(given), table.n_rows, "the data", "weight")
        weights = np.array(given, np.float64)
    if not (
        is_valid := (weights == 0) | ((weights >= _LEAST_WEIGHT) & (weights <= 1 / _LEAST_WEIGHT))
    ).all():
        row = int(np.argmin(is_valid))
        held = "no weight" if np.isnan(weights[row]) else f"a weight of {weights[row]:g}"
        allowed = f"{_LEAST_WEIGHT:g} to {1 / _LEAST_WEIGHT:g}"
        message = Message(f"has {held}", f"Give it 0, or a number from {allowed}.", row=row)
        raise ParameterError(message, "sample_weight", *([] if isinstance(given, str) else [row]))
    return weights
