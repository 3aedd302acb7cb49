"""Refusing work that would not fit in memory beside its data."""

from collections.abc import Callable
from dataclasses import dataclass

from app.core.errors import Remedy, counted
from app.core.points import Points
from app.core.preprocessing import missing
from app.core.preprocessing.decisions import Decisions
from app.core.preprocessing.encoder import Encoder
from app.core.text import memory as text_memory
from app.core.text.encoders import Unfitted
from app.formats.table import Table
from app.limits import Limits

BYTES_PER_RESULT_NUMBER = 70
"""A number in a result is a Python float in a list, and then some text."""

# The table, its features and their points.
_COPIES_HELD = 3

Estimate = Callable[[Points], int]


@dataclass(frozen=True)
class Budget:
    limits: Limits
    table: Table
    n_raw_bytes: int
    points: Points
    narrowest: Points
    """In a dry run, the points are not yet reduced, and may become as narrow as these."""

    def allows(self, estimate: Estimate) -> bool:
        return self._needed(estimate) <= self.limits.memory

    def require(
        self, estimate: Estimate, work: str, hint: str, remedy: Remedy | None = None
    ) -> None:
        n_rows, width = self.narrowest.values.shape
        work = f"{work} on {n_rows:,} rows of {counted(width, 'column')}"
        self.limits.require_memory(self._needed(estimate), work, hint, self.table.path(), remedy)

    def _needed(self, estimate: Estimate) -> int:
        needed = estimate(self.points)
        if self.narrowest is not self.points:
            needed = min(needed, estimate(self.narrowest))
        return needed + self.n_raw_bytes + (_COPIES_HELD - 1) * self.narrowest.values.nbytes


def require_room(table: Table, limits: Limits, decisions: Decisions) -> None:
    """Refuse features that are too large, before any is made."""
    encoder, described = decisions.encoder, decisions.described
    _require_features_fit(table, encoder, limits)
    if described.sources:
        _require_features_fit(table, described, limits)
        missing.require_moderate(described.transform(table), described)
    if decisions.texts:
        columns = {name: table.factorized(name) for name in decisions.texts}
        encoded = [columns.pop(source.name) for source in encoder.texts]
        model = Unfitted.of(decisions.options.text_encoder).model
        needed = text_memory.memory(encoded, [*columns.values()], model)
        needed += 8 * _COPIES_HELD * table.n_rows * len(encoder.names)
        work = f"The text of {counted(table.n_rows, 'row')}"
        limits.require_memory(needed, work, "Send fewer rows, or shorter texts.", table.path())


def _require_features_fit(table: Table, encoder: Encoder, limits: Limits) -> None:
    """A column of text can make far more cells than it has."""
    cells = table.n_rows * len(encoder.names)
    matrix = f"A table of {table.n_rows:,} rows of {counted(len(encoder.names), 'feature')}"
    hint = "Use fewer rows or columns. A column of text makes a feature for each of its values."
    limits.require_cells(cells, matrix, hint, table.path())
    limits.require_memory(8 * _COPIES_HELD * cells, matrix, hint, table.path())
