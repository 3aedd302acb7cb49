"""The fitted steps from columns to rows, which give new rows what the fitted rows got."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.core.errors import Notice
from app.core.preprocessing import missing
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import ColumnEncoder, Encoder
from app.core.preprocessing.scaler import Scaler
from app.core.reduction.transformers import Projection
from app.core.types import Floats, State


@dataclass(frozen=True)
class Preprocessor:
    encoder: Encoder
    fill_values: Callable[[], Floats]
    """What fills a gap in each feature. Finding them takes passes that most fits do not need."""
    scaler: Scaler
    projection: Projection | None = None

    @classmethod
    def from_state(cls, state: State) -> "Preprocessor":
        return cls(
            Encoder([ColumnEncoder(**source) for source in state["sources"]]),
            lambda: state["typical"],
            Scaler(state["shift"], state["spread"]),
            Projection.from_state(state, "pca_") if "pca_mean" in state else None,
        )

    def state(self) -> State:
        sources = [vars(source) for source in self.encoder.sources]
        state = {"sources": sources, "typical": self.fill_values(), **vars(self.scaler)}
        return state | (self.projection.state("pca_") if self.projection else {})

    @property
    def columns(self) -> list[str]:
        return [source.name for source in self.encoder.sources]

    def transform(self, table: Columns) -> tuple[Floats, list[Notice]]:
        """Take a table that has all the `columns`."""
        raw, notices = self.encoder.transform(table)
        missing.require_moderate(raw, self.encoder)
        if (gaps := np.isnan(raw)).any():
            raw, notice = missing.fill(raw, gaps, self.fill_values(), self.encoder)
            notices.append(notice)
        return self.transform_features(raw), notices

    def transform_features(self, raw: Floats) -> Floats:
        """Scale and project rows that are encoded already. One far enough out becomes infinite."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = self.scaler.transform(raw)
            return self.projection.transform(values) if self.projection else values

    def inverse_transform(self, values: Floats) -> Floats:
        """Return rows in the features' own units."""
        scaled = self.projection.inverse_transform(values) if self.projection else values
        return self.scaler.inverse_transform(scaled)
