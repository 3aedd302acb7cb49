"""From a table and a caller's options to a fitted preprocessor, and its rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from app.core.errors import DataError, Message, Notice, ParameterError, name_some, only, quote
from app.core.parallel import over_rows
from app.core.points import LARGEST_VALUE
from app.core.preprocessing import missing, scaler
from app.core.preprocessing.column_types.base import ColumnEncoder, no_values
from app.core.preprocessing.column_types.category import Category, seldom_repeats
from app.core.preprocessing.column_types.sparse import Sparse
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.decisions import Decisions
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.features import Features
from app.core.preprocessing.options import Options
from app.core.preprocessing.preprocessor import Preprocessor, transformed
from app.core.preprocessing.rows import Rows, encode
from app.core.preprocessing.sampling import repeated
from app.core.preprocessing.transforms import TRANSFORMS
from app.core.statistics import column_bounds
from app.core.types import Flags, Floats, Progress, silent

_SMALLEST_SPREAD = 1e-100
_DOMINANT_SHARE = 0.9


class Preparation(NamedTuple):
    decisions: Decisions
    features: Features
    notices: list[Notice]
    """Of the features' values. The decisions and the features' `substitutions` have the others."""


def prepare(
    table: Columns,
    options: Options,
    check: Callable[[Decisions], object] = lambda _: None,
    progress: Progress = silent,
    *,
    fits_encoders: bool = True,
) -> Preparation:
    """`check` may refuse the decisions, before any feature is made."""
    decisions = Decisions.of(table, options)
    check(decisions)
    _require_repeats(table, decisions.encoder.sources)
    encoder, metric = decisions.encoder, options.metric
    if encoder.texts and fits_encoders:
        progress(0, "encoding text")
        encoder = encoder.with_each_text(lambda s: s.fitted(decisions.table, options.stop_words))
    if fits_encoders and any(isinstance(each, Sparse) for each in encoder.sources):
        progress(0, "reducing the matrix")
        fitted = [s.fitted(table) if isinstance(s, Sparse) else s for s in encoder.sources]
        encoder = replace(encoder, sources=fitted)
    rows = encode(table, encoder, decisions.missing, metric, options.sample_weight, progress)
    _require_values(table, rows, encoder, decisions.missing)
    preprocessor, rows, constant = _fit(rows, encoder, decisions)
    if not len((applied := preprocessor.apply(rows)).raw):
        # With no row that can be measured, it is refused as if none might be dropped.
        replace(preprocessor, missing="error").apply(rows)
    _require_weight(applied.weights)
    features = Features(**vars(applied), preprocessor=preprocessor, table=table)
    notices = constant_columns(encoder, constant)
    if not (metric.is_matrix or metric.scale or decisions.scale == "counts"):
        notices += _dominant_column(features, decisions.scale)
    return Preparation(decisions, features, notices)


def _fit(rows: Rows, encoder: Encoder, decisions: Decisions) -> tuple[Preprocessor, Rows, Flags]:
    """Also return the rows with no noise left in the constant features, and which those are."""
    raw, weights, used = rows.raw, rows.weights, decisions.used

    def fill_values() -> Floats:
        # Filling gaps with a column's mean or median leaves that value as it was.
        return missing.fill_values(raw, decisions.missing, encoder, weights)

    if rows.gaps is not None:
        fills = fill_values()
        raw = np.where(rows.gaps, fills, raw)
    low, high = column_bounds(raw)
    constant = scaler.is_rounding(low, high)
    if (constant & (low < high)).any():
        raw = np.where(constant, low, raw)
    transforms = {
        feature: TRANSFORMS[name].of(repeated(raw[:, feature, None], weights)[:, 0])
        for feature, owner in enumerate(encoder.owners)
        if (name := used[owner.name].transform.value) != "none"
    }
    unscaled = transformed(raw, transforms)
    fitted = scaler.fit(decisions.scaling, unscaled, constant, encoder, weights)
    if any(choice.weight.value != 1 for choice in used.values()):
        factors = [used[owner.name].weight.value for owner in encoder.owners]
        fitted = replace(fitted, factors=np.array(factors, np.float64))
    extents = np.ptp(unscaled, axis=0) if transforms else high - low
    _require_workable_spread(np.where(constant, 0, extents), fitted)
    times = np.flatnonzero(encoder.where(lambda each: each.is_time)).tolist()
    preprocessor = Preprocessor(
        encoder,
        fill_values if rows.gaps is None else np.where(constant, low, fills).copy,
        transforms,
        fitted,
        metric=decisions.options.metric,
        ignores_gaps=decisions.options.ignores_gaps,
        missing=decisions.missing,
        window=decisions.options.window,
        periods={feature: [low.item(feature), high.item(feature)] for feature in times},
    )
    return preprocessor, replace(rows, raw=raw, values=raw), constant


def _require_values(table: Columns, rows: Rows, encoder: Encoder, strategy: str) -> None:
    """Refuse a table that dropping has left with no row, or with a column of nothing but gaps."""
    if not len(rows.raw):
        columns = encoder.columns_of(rows.substitutions.dropped_for)
        for name in filter(lambda name: table.gaps(name).all(), columns):
            raise no_values(name)
        fault = "a gap" if strategy == "drop" else "mostly gaps"
        message = Message(
            f"Every row has {fault}, in {name_some(columns)}.",
            'Name the emptiest columns in `exclude`, or use `"missing": "mean"`.',
            column=only(columns),
            remedy={"missing": "mean"},
        )
        raise ParameterError(message, "missing")
    if rows.gaps is not None and (empty := rows.gaps.all(axis=0)).any():
        raise no_values(encoder.owners[int(np.argmax(empty))].name)
    _require_weight(rows.weights)


def constant_columns(encoder: Encoder, constant: Flags) -> list[Notice]:
    if not (flat := np.flatnonzero(constant & ~encoder.of_text).tolist()):
        return []
    names, columns = [encoder.names[n] for n in flat], encoder.columns_of(flat)
    varying = encoder.columns_of(np.flatnonzero(~constant).tolist())
    notice = Notice(
        "constant_column",
        f"The same in every row, so they tell no rows apart: {name_some(names)}.",
        "You can name them in `exclude`.",
        column=only(columns),
        remedy={"exclude": columns} if varying and {*columns}.isdisjoint(varying) else None,
    )
    return [notice]


def _moments_of(rows: Floats) -> tuple[Any, ...]:
    return len(rows), rows.sum(axis=0), np.einsum("ij,ij->j", rows, rows)


def _dominant_column(features: Features, scale: str) -> list[Notice]:
    """Warn if one column has nearly all the variance, and so decides the distances."""
    first = features.values[0]
    parts = over_rows(lambda rows: _moments_of(features.values[rows] - first), features.values)
    count, sums, squares = (sum(each) for each in zip(*parts, strict=True))
    squares = (squares - np.square(sums) / count).clip(0)
    largest, factors = int(squares.argmax()), features.preprocessor.scaler.factors
    if np.count_nonzero(squares) < 2 or squares[largest] < _DOMINANT_SHARE * squares.sum():
        return []
    encoder = features.preprocessor.encoder
    if encoder.of_text[largest] or (factors is not None and factors[largest] > 1):
        # It was meant to.
        return []
    advice = {
        "none": 'If the columns have different units, add `"scale": "standard"`.',
        "robust": 'Its middle half says little of its spread, so use `"scale": "standard"`.',
    }.get(scale, "Leave it out, or lower its weight in `column_weights`.")
    n_scaled = np.count_nonzero(squares[~(encoder.indicators | encoder.of_text)])
    scaling_helps = scale in ("none", "robust") and factors is None and n_scaled > 1
    notice = Notice(
        "dominant_column",
        f"Column {quote(features.names[largest])} has {squares[largest] / squares.sum():.0%} of "
        "the variance, so it decides nearly every distance.",
        advice,
        column=encoder.owners[largest].name,
        remedy={"scale": "standard"} if scaling_helps else None,
    )
    return [notice]


def _require_weight(weights: Floats | None) -> None:
    if weights is not None and not weights.any():
        cause = "Every row that was not dropped has a weight of 0."
        raise ParameterError(Message(cause, "Give some of them a weight."), "sample_weight")


def _require_workable_spread(extents: Floats, fitted: scaler.Scaler) -> None:
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        widest = (extents / fitted.spread).max()
    if not (widest == 0 or _SMALLEST_SPREAD <= widest <= 2 * LARGEST_VALUE):
        cause = (
            f"The widest column spans {widest:g}, outside the limits of {_SMALLEST_SPREAD:g} and "
            f"{LARGEST_VALUE:g}."
        )
        advice = 'Use another unit, or `"scale": "minmax"`.'
        raise DataError(Message(cause, advice, remedy={"scale": "minmax"}))


def _require_repeats(table: Columns, sources: Sequence[ColumnEncoder]) -> None:
    """By a lone category that seldom repeats, all rows are equally far apart."""
    name = sources[0].name
    if len(sources) == 1 and isinstance(sources[0], Category) and seldom_repeats(table, name):
        cause = (
            f"Column {quote(name)} is the only feature, and its values seldom repeat, so as a "
            "category it makes no rows alike."
        )
        advice = 'Give it the type "date" or "text" in `types`, or use other columns.'
        raise DataError(Message(cause, advice, column=name))
