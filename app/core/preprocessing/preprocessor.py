"""The fitted steps from columns to rows, which give new rows what the fitted rows got."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from app.core.errors import DataError, Message
from app.core.metrics import EUCLIDEAN, METRICS
from app.core.metrics.base import DEFAULT_WINDOW, FeatureLayout, Metric
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.rows import Rows, encode
from app.core.preprocessing.scaler import Scaler, require_counts
from app.core.preprocessing.transforms import TRANSFORMS, Transform
from app.core.reduction.transformers import Projection
from app.core.types import Flags, Floats, State

_DROPPING = ("drop", "impute")


@dataclass(frozen=True)
class Preprocessor:
    """Its steps run in the order of its fields."""

    encoder: Encoder
    fill_values: Callable[[], Floats]
    """What fills a gap in each feature. Finding them takes passes that most fits do not need."""
    transforms: Mapping[int, Transform]
    """By the number of the feature."""
    scaler: Scaler
    projection: Projection | None = None
    metric: Metric = field(default=EUCLIDEAN, kw_only=True)
    ignores_gaps: bool = field(default=False, kw_only=True)
    """Whether the method or the metric does without what fills a gap."""
    missing: str = field(default="mean", kw_only=True)
    """The fit's strategy, which says what rows are dropped."""
    periods: Mapping[int, Sequence[float]] = field(default_factory=dict, kw_only=True)
    """The first and the last day of each feature that is a date."""
    window: float = field(default=DEFAULT_WINDOW, kw_only=True)

    @classmethod
    def from_state(cls, state: State) -> "Preprocessor":
        """Format 1 has only the sources, fill values, shift, spread and projection."""
        transforms = state.get("transforms", ())
        return cls(
            Encoder.from_state(state),
            lambda: state["typical"],
            {feature: TRANSFORMS[name](**parts) for feature, name, parts in transforms},
            Scaler(*(state.get(part.name) for part in fields(Scaler))),  # type: ignore[arg-type]
            Projection.from_state(state, "pca_") if "pca_mean" in state else None,
            metric=METRICS[state.get("metric", EUCLIDEAN.name)],
            ignores_gaps=state.get("ignores_gaps", False),
            missing=state.get("missing", cls.missing),
            periods=dict(state.get("periods", ())),
            window=min(max(state.get("window", DEFAULT_WINDOW), 0), 1),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """`fill_values` may hold on to all the fitted rows."""
        return Preprocessor.from_state, (self.state(),)

    def state(self) -> State:
        state = {
            "typical": self.fill_values(),
            "transforms": [
                (feature, type(each).__name__.lower(), vars(each))
                for feature, each in self.transforms.items()
            ],
            "metric": self.metric.name,
            "ignores_gaps": self.ignores_gaps,
            "missing": self.missing,
            "window": self.window,
            "periods": list(self.periods.items()),
        }
        state |= self.encoder.state() | vars(self.scaler)
        return state | (self.projection.state("pca_") if self.projection else {})

    @property
    def columns(self) -> list[str]:
        return [source.name for source in self.encoder.sources]

    @property
    def is_linear(self) -> bool:
        """Whether the mean of prepared rows, taken back, is the mean of the rows themselves."""
        return self.scaler.is_linear and not self.transforms and self.projection is None

    def transform(
        self, table: Columns, weights: Floats | None = None, *, are_new: bool = False
    ) -> Rows:
        """Take a table that has all the `columns`. None of its rows may be left.

        A row that the fit would refuse is dropped if the rows `are_new`, and not more of the fit's.
        """
        rows = encode(table, self.encoder, self.missing, self.metric, weights, are_new=are_new)
        return self.apply(rows, are_new=are_new)

    def apply(self, rows: Rows, *, are_new: bool = False) -> Rows:
        """Do the rest of `transform`, to rows that are encoded."""
        raw, account = rows.raw, rows.substitutions
        if rows.gaps is not None:
            raw = np.where(rows.gaps, self.fill_values(), raw)
            account = account if self.ignores_gaps else account.with_filled(rows.gaps, self.encoder)
        if self.scaler.total is not None:
            require_counts(raw, self.scaler, self.encoder, rows.table_rows)
        # The fit knows nothing of other times, so such a date counts as the nearest that it saw.
        dated, undated = self._with_outside_dates(raw, None) if are_new else raw, None
        values = self._scaled(dated)
        if dated is not raw:
            undated = self._scaled(self._with_outside_dates(raw, self.fill_values()))
            undated = np.where(self.metric.undefined(undated)[:, None], values, undated)
        rows = replace(rows, raw=raw, values=values, substitutions=account, undated=undated)
        # A projection would hide a row that cannot be measured.
        if (undefined := self.metric.undefined(values)).any():
            if not (are_new or self.missing in _DROPPING):
                raise self._unmeasurable(rows, undefined)
            account = replace(account, n_unmeasurable=int(undefined.sum()))
            rows = replace(rows.without(undefined), substitutions=account)
        if self.projection is None:
            return rows
        undated = None if rows.undated is None else self._projected(rows.undated)
        return replace(rows, values=self._projected(rows.values), undated=undated)

    def _unmeasurable(self, rows: Rows, undefined: Flags) -> DataError:
        message = Message(
            self.metric.why_undefined.format("" if rows.values is rows.raw else " once prepared"),
            'Remove such rows, as `"missing": "drop"` does, or use another metric.',
            row=int(rows.table_rows(np.argmax(undefined))),
            n_rows=int(undefined.sum()),
            remedy=None if undefined.all() else {"missing": "drop"},
        )
        return DataError(message)

    def _with_outside_dates(self, raw: Floats, given: Floats | None) -> Floats:
        """Replace the dates outside the fit's period with the `given` ones, or the nearest."""
        rows = raw
        for feature, (first, last) in self.periods.items():
            nearest = raw[:, feature].clip(first, last)
            if (outside := nearest != raw[:, feature]).any():
                rows = raw.copy() if rows is raw else rows
                rows[outside, feature] = nearest[outside] if given is None else given[feature]
        return rows

    def transform_features(self, raw: Floats) -> Floats:
        """Take rows that are encoded already. One far enough out becomes infinite."""
        return self._projected(self._scaled(raw))

    @np.errstate(over="ignore", invalid="ignore")
    def _scaled(self, raw: Floats) -> Floats:
        return self.scaler.transform(transformed(raw, self.transforms))

    @np.errstate(over="ignore", invalid="ignore")
    def _projected(self, values: Floats) -> Floats:
        return self.projection.transform(values) if self.projection else values

    def for_metric(self, values: Floats, gaps: Flags | None) -> Floats:
        """Return the rows that the metric takes, or refuse them."""
        encoder = self.encoder
        layout = FeatureLayout(
            encoder.column_numbers, encoder.indicators, self.scaler.factors, self.window
        )
        packed = self.metric.pack(values, gaps, layout)
        return self.metric.validate(packed, (source.name for source in encoder.owners))

    def inverse_transform(self, values: Floats, like: Floats | None = None) -> Floats:
        """Return rows in the features' own units. `like` has them as they were, if it is known."""
        scaled = self.projection.inverse_transform(values) if self.projection else values
        before = None if like is None else transformed(like, self.transforms)
        raw = self.scaler.inverse_transform(scaled, before)
        for feature, transform in self.transforms.items():
            raw[:, feature] = transform.inverse_transform(raw[:, feature])
        return raw


def transformed(raw: Floats, transforms: Mapping[int, Transform]) -> Floats:
    rows = raw.copy() if transforms else raw
    for feature, transform in transforms.items():
        rows[:, feature] = transform.transform(raw[:, feature])
    return rows
