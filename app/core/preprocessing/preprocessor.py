"""The fitted steps from columns to rows, which give new rows what the fitted rows got."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from app.core.metrics import EUCLIDEAN, GOWER, HAVERSINE, METRICS
from app.core.metrics.base import Metric
from app.core.preprocessing import gower, missing
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import ColumnEncoder, Encoder
from app.core.preprocessing.scaler import Scaler
from app.core.preprocessing.substitutions import Substitutions
from app.core.preprocessing.transforms import TRANSFORMS, Transform
from app.core.reduction.transformers import Projection
from app.core.text import encoders
from app.core.text.sentences import Sentences
from app.core.text.tfidf import Tfidf
from app.core.types import Flags, Floats, State


class Prepared(NamedTuple):
    values: Floats
    """The rows as the metric takes them."""
    gaps: Flags | None
    """The cells of `values` that were filled, if any were."""
    substitutions: Substitutions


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

    @classmethod
    def from_state(cls, state: State) -> "Preprocessor":
        """Format 1 has only the sources, fill values, shift, spread and projection."""
        transforms = state.get("transforms", ())
        return cls(
            Encoder([_source(state, position) for position in range(len(state["sources"]))]),
            lambda: state["typical"],
            {feature: TRANSFORMS[name](**parts) for feature, name, parts in transforms},
            Scaler(*(state.get(part.name) for part in fields(Scaler))),  # type: ignore[arg-type]
            Projection.from_state(state, "pca_") if "pca_mean" in state else None,
            metric=METRICS[state.get("metric", EUCLIDEAN.name)],
            ignores_gaps=state.get("ignores_gaps", False),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """`fill_values` may hold on to all the fitted rows."""
        return Preprocessor.from_state, (self.state(),)

    def state(self) -> State:
        state = {
            "sources": [vars(each) | {"text": bool(each.text)} for each in self.encoder.sources],
            "typical": self.fill_values(),
            "transforms": [
                (feature, type(each).__name__.lower(), vars(each))
                for feature, each in self.transforms.items()
            ],
            "metric": self.metric.name,
            "ignores_gaps": self.ignores_gaps,
        }
        for position, source in enumerate(self.encoder.sources):
            assert isinstance(source.text, Tfidf | Sentences | None)
            parts = source.text.state() if source.text else {}
            state |= {f"text_{position}_{key}": part for key, part in parts.items()}
        return (
            state | vars(self.scaler) | (self.projection.state("pca_") if self.projection else {})
        )

    @property
    def columns(self) -> list[str]:
        return [source.name for source in self.encoder.sources]

    @property
    def is_linear(self) -> bool:
        """Whether the mean of prepared rows, taken back, is the mean of the rows themselves."""
        return self.scaler.is_linear and not self.transforms and self.projection is None

    def transform(self, table: Columns) -> Prepared:
        """Take a table that has all the `columns`."""
        raw, unseen = self.encoder.transform(table)
        missing.require_moderate(raw, self.encoder)
        gaps: Flags | None = np.isnan(raw)
        filled = missing.Filled()
        if gaps is not None and gaps.any():
            if self.metric is HAVERSINE:
                missing.require_places(gaps, self.encoder)
            raw = np.where(gaps, self.fill_values(), raw)
            filled = filled if self.ignores_gaps else missing.Filled.of(gaps, self.encoder)
        else:
            gaps = None
        values = self.for_metric(self.transform_features(raw), gaps)
        gaps = None if self.projection else gaps
        return Prepared(values, gaps, Substitutions(unseen, filled))

    def transform_features(self, raw: Floats) -> Floats:
        """Take rows that are encoded already. One far enough out becomes infinite."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = self.scaler.transform(transformed(raw, self.transforms))
            return self.projection.transform(values) if self.projection else values

    def for_metric(self, values: Floats, gaps: Flags | None) -> Floats:
        """Return the rows that the metric takes, or refuse them."""
        if self.metric is GOWER:
            return gower.pack(values, gaps, self.encoder, self.scaler.factors)
        return self.metric.validate(values, (source.name for source in self.encoder.owners))

    def inverse_transform(self, values: Floats, like: Floats | None = None) -> Floats:
        """Return rows in the features' own units. `like` has them as they were, if it is known."""
        scaled = self.projection.inverse_transform(values) if self.projection else values
        before = None if like is None else transformed(like, self.transforms)
        raw = self.scaler.inverse_transform(scaled, before)
        for feature, transform in self.transforms.items():
            raw[:, feature] = transform.inverse_transform(raw[:, feature])
        return raw


def _source(state: State, position: int) -> ColumnEncoder:
    source, text = state["sources"][position], None
    if source.get("text"):
        prefix = f"text_{position}_"
        parts = {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}
        text = encoders.from_state(parts)
    return ColumnEncoder(**source | {"text": text})


def transformed(raw: Floats, transforms: Mapping[int, Transform]) -> Floats:
    rows = raw.copy() if transforms else raw
    for feature, transform in transforms.items():
        rows[:, feature] = transform.transform(raw[:, feature])
    return rows
