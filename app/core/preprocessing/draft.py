"""What the rules of `prepare` pass from one to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from app.core.errors import Notice
from app.core.preprocessing.choices import Choices
from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.options import Options
from app.core.types import Ints


@dataclass(frozen=True)
class Draft:
    """What the rules have decided so far."""

    table: Columns
    options: Options
    choices: Choices
    scale: str = "none"
    sampled: Ints | None = None
    """The rows by which the features are judged, once those are settled."""
    in_one_unit: Sequence[Mapping[str, float]] = ()
    """Families of columns, with what one of each column's units is in the family's."""
    described: Sequence[ColumnEncoder] = ()
    notices: Sequence[Notice] = ()

    def changed(self, choices: Choices) -> "Draft":
        return replace(self, choices={**self.choices, **choices})
