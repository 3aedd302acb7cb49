"""A request's word on its columns, with what it leaves open resolved, and the account of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.errors import Notice, ParameterError, counted, quote
from app.core.metrics import GOWER, HAVERSINE
from app.core.preprocessing import balance, detection
from app.core.preprocessing.choices import ColumnOptions, Default, Type, warnings_of
from app.core.preprocessing.columns import named, number_as_text
from app.core.preprocessing.detection import Choice
from app.core.preprocessing.encoder import ColumnEncoder, Encoder
from app.core.preprocessing.features import Steps
from app.core.text.encoders import Unfitted
from app.core.types import Floats
from app.formats.files.identifiers import holds_ids
from app.formats.table import Table
from app.service.labelling import require_length
from app.service.schemas.base import PREPARING_FIELDS, ColumnReport, DataRequest, Ordinal

_LEAST_WEIGHT = 1e-30
_PLACE_NAMES = ({"lat", "latitude"}, {"lon", "lng", "long", "longitude"})


class Preparation:
    n_gaps: Mapping[str, int] | None = None
    """In each column of all the rows, if the table is a sample."""

    def __init__(self, request: DataRequest, table: Table) -> None:
        self._request, self._table = request, table
        self._is_auto = request.prepare == "auto"
        metric = request.point_metric()
        ignores_gaps = metric is GOWER or getattr(request, "method", None) == "latent_class"
        _refuse_what_does_not_apply(request, ignores_gaps=ignores_gaps)
        default: Default = "detected" if self._is_auto else "mixed" if ignores_gaps else "numbers"
        if metric is HAVERSINE:
            default = "numbers"
        weights = sample_weight(request.sample_weight, table)
        if weights is not None and not weights.any():
            raise ParameterError("Every weight is 0. Give some rows a weight.", "sample_weight")
        self._selection = selection = _selection(request, table)
        choices, scale = selection.choose(table, default), "none"
        if self._is_auto:
            choices, scale = self._balanced(choices, weights)
        self._choices = selection.override(choices, default)
        self._used = {name: each for name, each in self._choices.items() if each.encoder}

        missing = "impute" if self._is_auto else "keep" if ignores_gaps else "error"
        if metric is HAVERSINE:
            missing = "drop" if self._is_auto else missing
            _require_places(self._used)
        given = request.model_fields_set
        self.steps = Steps(
            request.missing if "missing" in given else missing,
            request.scale if "scale" in given else scale,
            {
                name: c.transform.value
                for name, c in self._used.items()
                if c.transform.value != "none"
            },
            {name: c.weight.value for name, c in self._used.items() if c.weight.value != 1},
            weights,
            metric,
            ignores_gaps,
        )
        encoders = [choice.encoder for choice in self._used.values() if choice.encoder]
        if self.steps.missing == "error":
            encoders = [_with_gaps_as_a_category(table, encoder) for encoder in encoders]
        self._text = text = Unfitted.of(request.text_encoder)
        self.encoder = Encoder([each.with_text(text) if each.text else each for each in encoders])
        described = self._described()
        self.described = Encoder([each for each in described if not each.text])
        self.texts = [each.name for each in (*encoders, *described) if each.text]
        """The columns that keywords come from."""
        self.notices: list[Notice] = warnings_of(table, self._choices, default)

    def _balanced(
        self, choices: dict[str, Choice], weights: Floats | None
    ) -> tuple[dict[str, Choice], str]:
        """Return the choices of `prepare`, and its scale."""
        table, request, selection = self._table, self._request, self._selection
        choices = balance.without_emptiest(table, choices, selection.is_forced)
        choices = balance.without_periods(table, choices, selection.is_forced)
        used = [name for name, choice in choices.items() if choice.encoder]
        if request.point_metric() is HAVERSINE:
            return (choices if request.features else _only_places(choices, used)), "none"
        is_free = (name in table.number_positions and name not in selection.types for name in used)
        rows = balance.sample(table.n_rows, weights)
        one_unit = balance.in_one_unit(table, rows, np.compress(list(is_free), used).tolist())
        for name in one_unit:
            reason = f"One of {len(one_unit):,} columns in one unit, which keep their geometry."
            choices[name] = Choice(detection.typed(table, name, "number"), reason)
        lengths = [bool(each.encoder.length) for each in choices.values() if each.encoder]
        if len(used) == len(one_unit) or lengths == [True]:
            return choices, "none"
        if request.scale == "rows":
            return choices, "rows"
        choices = balance.balance(table, rows, choices, set(one_unit))
        if request.point_metric() is GOWER:
            return choices, "none"
        if "scale" in request.model_fields_set and request.scale != "balanced":
            # Those weights undo only this scale.
            choices |= {name: replace(choices[name], weight=Choice.weight) for name in one_unit}
        return choices, "balanced"

    def _described(self) -> list[ColumnEncoder]:
        table, types, encoders = self._table, self._selection.types, []
        for position, name in enumerate(named(table, self._request.describe or (), "describe")):
            if name in self._used:
                continue
            choice = detection.detect(table, name)
            if name in types:
                encoders.append(detection.typed(table, name, *types[name]))
            elif choice.encoder:
                encoders.append(choice.encoder)
            elif detection.may_be_text(table, name):
                encoders.append(detection.typed(table, name, "text"))
            elif table.factorized(name)[0][1:] or name in table.faults:
                message = (
                    f"Column {quote(name)} cannot be profiled. {choice.reason} Remove it from "
                    "`describe`, or give it a type in `types`."
                )
                raise ParameterError(message, "describe", position)
        return encoders

    def resolved(self) -> dict[str, object]:
        """Return the fields that, sent back, give this preparation with nothing left to guess."""
        resolved: dict[str, object] = {"missing": self.steps.missing, "scale": self.steps.scale}
        if self.encoder.of_text.any():
            resolved["text_encoder"] = "model" if self._text.model else "tfidf"
        if not self._is_auto:
            return resolved
        types = {
            source.name: {"ordinal": source.levels} if source.levels else source.type
            for source in self.encoder.sources
            if source.type != "vector"
        }
        numbers = [name for name, kind in types.items() if kind not in ("category", "text")]
        return resolved | {
            "features": list(self._used),
            "types": {**(self._request.types or {}), **types},
            "transforms": {name: self._used[name].transform.value for name in numbers},
            "column_weights": {name: each.weight.value for name, each in self._used.items()},
        }

    @property
    def is_asked_for(self) -> bool:
        """Whether the request uses one of the fields for preparing."""
        request = self._request
        return (
            self._is_auto
            or any(getattr(request, name) is not None for name in PREPARING_FIELDS)
            or request.scale in ("rows", "balanced")
            or request.missing in ("impute", "keep")
            or self.steps.ignores_gaps
            or self.steps.metric is HAVERSINE
        )

    def report(self, most: int | None = None) -> list[ColumnReport]:
        return [self._report(name) for name in self._table.names[:most]]

    def _count_gaps(self, name: str) -> int:
        if self.n_gaps is None:
            return int(detection.gaps_of(self._table, name).sum())
        return self.n_gaps.get(name, 0)

    def _report(self, name: str) -> ColumnReport:
        choice, table = self._choices[name], self._table
        as_sent = "text" if name in table.texts else "vector" if name in table.vectors else "number"
        reasons = choice.reasons
        if choice.encoder and (n_gaps := self._count_gaps(name)):
            reasons += f" It has {counted(n_gaps, 'gap')}."
        return ColumnReport(
            column=name,
            used=choice.encoder is not None,
            type=choice.encoder.type if choice.encoder else as_sent,
            transform=choice.transform.value,
            weight=choice.weight.value if choice.encoder else 0,
            reason=reasons,
        )


def label_columns(request: DataRequest) -> dict[str, str]:
    """Return the columns that a request's labellings name, and the field that names each."""
    given = {}
    for field in "labels", "labels_true":
        if isinstance(labels := getattr(request, field, None), str):
            given[labels] = field
    return given


def _selection(request: DataRequest, table: Table) -> ColumnOptions:
    reserved = {str(name): "Named in `describe`." for name in request.describe or ()}
    reserved |= {name: f"It holds the `{field}`." for name, field in label_columns(request).items()}
    if isinstance(request.sample_weight, str):
        reserved[request.sample_weight] = "It holds the `sample_weight`."
    ids = dict.fromkeys(table.set_aside, "Ids, codes or known classes, which measure nothing.")
    if request.prepare == "auto" and table.layout != "dataset" and len(table.names) > 1:
        for name, position in table.number_positions.items():
            if holds_ids(name, table.numbers[:, position], is_first=name == table.names[0]):
                ids[name] = "By its name or its numbers, it holds ids."
    if table.id_column is not None:
        ids[table.id_column] = "It names the rows."
    reads_text = request.prepare == "auto" or request.text_encoder is not None
    for name in list(ids) if reads_text else ():
        # An upload whose texts all differ takes them for its rows' names.
        is_alone = len(table.names) == 1 and detection.may_be_text(table, name)
        if name != request.id_column and (is_alone or detection.is_free_text(table, name)):
            del ids[name]
    types = {name: _type(name, kind) for name, kind in (request.types or {}).items()}
    weights, transforms = request.column_weights or {}, request.transforms or {}
    return ColumnOptions(
        request.features, request.exclude, types, transforms, weights, reserved, ids, reads_text
    )


def _type(name: str, kind: Any) -> Type:
    if not isinstance(kind, Ordinal):
        return kind, None
    levels = [
        level if isinstance(level, str) else number_as_text(level).lower() for level in kind.ordinal
    ]
    if len(set(levels)) < len(levels):
        raise ParameterError(f"The levels of {quote(name)} repeat. List each once.", "types", name)
    return "ordinal", levels


def _with_gaps_as_a_category(table: Table, encoder: ColumnEncoder) -> ColumnEncoder:
    """Where nothing may fill or drop a gap, a category's gaps are one more of its values."""
    if not encoder.is_typed or encoder.categories is None:
        return encoder
    if not detection.gaps_of(table, encoder.name).any():
        return encoder
    return ColumnEncoder(encoder.name, [*encoder.categories, None])


def _only_places(choices: Mapping[str, Choice], used: Sequence[str]) -> dict[str, Choice]:
    """Haversine takes a latitude and then a longitude, which their names may show."""
    found = [[name for name in used if _words(name) & words] for words in _PLACE_NAMES]
    if list(map(len, found)) != [1, 1]:
        return dict(choices)
    unused = Choice(None, "Haversine takes only the latitude and the longitude.")
    places = {name: choices[name] for [name] in found}
    return places | {n: unused if n in used else c for n, c in choices.items() if n not in places}


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)}


def _require_places(used: Mapping[str, Choice]) -> None:
    hint = "Name the latitude and then the longitude in `features`."
    for name, choice in used.items():
        if choice.encoder and choice.encoder.type not in ("number", "vector"):
            raise ParameterError(f"Column {quote(name)} holds no degrees. {hint}", "features")
    latitude, longitude = _PLACE_NAMES
    first, *others = map(_words, used)
    if len(others) == 1 and first & longitude and others[0] & latitude and not first & latitude:
        raise ParameterError(f"By their names, the longitude comes first. {hint}", "features")


def sample_weight(given: str | Sequence[float] | None, table: Table) -> Floats | None:
    if given is None:
        return None
    if isinstance(given, str):
        table.require(given, "sample_weight")
        if given not in table.number_positions or given in table.faults:
            message = f"Column {quote(given)} does not hold only numbers. Name one that does."
            raise ParameterError(message, "sample_weight")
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
        message = f"Row {row} has {held}. Give it 0, or a number from {allowed}."
        raise ParameterError(message, "sample_weight", *([] if isinstance(given, str) else [row]))
    return weights


def _refuse_what_does_not_apply(request: DataRequest, *, ignores_gaps: bool) -> None:
    metric = request.point_metric()
    fields: Sequence[str] = ()
    if metric.is_matrix:
        fields = (
            "scale",
            "missing",
            "pca",
            "prepare",
            "types",
            "transforms",
            "column_weights",
            "describe",
            "text_encoder",
        )
    elif metric is HAVERSINE:
        fields = "scale", "pca", "transforms", "column_weights"
    elif metric is GOWER:
        fields = ("pca",) if request.scale == "minmax" else ("scale", "pca")
    for field in fields:
        value = getattr(request, field)
        values = set(value.values()) if isinstance(value, dict) else {bool(value) and str(value)}
        if not values <= {False, "none", "error", 1}:
            subject = "a precomputed matrix" if metric.is_matrix else f"metric {metric.name}"
            raise ParameterError(f"`{field}` does not apply to {subject}. Remove it.", field)
    if request.missing == "keep" and not ignores_gaps:
        message = 'Only metric gower and method latent_class can keep gaps. Use "impute".'
        raise ParameterError(message, "missing")
