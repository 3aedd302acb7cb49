"""The preparation of a fit's rows, kept so that new rows get the same."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats
from app.core.preprocessing.scaling import Scaling
from app.core.reduction.pca import Projection
from app.errors import InvalidRequestError, Notice, name_some
from app.formats.table import Table
from app.service import gaps
from app.service.encoding import Encoding
from app.service.features import Features


@dataclass(frozen=True)
class Recipe:
    encoding: Encoding
    typical: Floats
    """What fills a gap in each feature."""
    scaling: Scaling
    projection: Projection | None

    @classmethod
    def of(cls, chosen: Features, missing: str) -> "Recipe":
        # Filling gaps with a column's mean or median leaves that value as it was.
        typical = gaps.typical_values(chosen.raw, missing)
        return cls(chosen.encoding, typical, chosen.scaling, chosen.projection)

    def absent_from(self, table: Table) -> list[str]:
        present = set(table.names)
        return [source.name for source in self.encoding.sources if source.name not in present]

    def apply(self, table: Table) -> tuple[Floats, list[Notice]]:
        """Return the rows as the fit would have seen them. One far enough out may be infinite."""
        if absent := self.absent_from(table):
            raise InvalidRequestError(
                f"The model needs columns that the data lacks: {name_some(absent)}. Columns match "
                "by name, so send rows as objects, or add `columns`.",
                at=table.path(),
            )
        raw, notices = self.encoding.apply(table)
        gaps.require_moderate(raw, self.encoding, table)
        if (absent_cells := np.isnan(raw)).any():
            raw, notice = gaps.fill(raw, absent_cells, self.typical, self.encoding)
            notices.append(notice)
        with np.errstate(over="ignore", invalid="ignore"):
            values = self.scaling.apply(raw)
            return self.projection.apply(values) if self.projection else values, notices
