"""What every type of column can do. As it stands, this class makes one number of each cell."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from app.core.errors import DataError, Message, quote
from app.core.phrases import format_pair, percent
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Progress, State

FEWEST_NAMES = 10
"""With fewer values, a column that never repeats one may still be a category in a small table."""


class Detected(NamedTuple):
    encoder: "ColumnEncoder | None"
    """With none, the column is left out."""
    reason: str
    needs_a_warning: bool = False


@dataclass(frozen=True)
class ColumnEncoder(ABC):
    """A column, and how it is made into features. A saved model holds its fields as JSON."""

    name: str

    layout: ClassVar[Literal["scalar", "indicators", "vector"]] = "scalar"
    """A scalar is scaled by itself and may be transformed. The others are scaled as a whole."""
    is_amount: ClassVar[bool] = False
    """Whether ratios of its values mean something, so that a long tail may be logged."""
    is_time: ClassVar[bool] = False
    """Whether it says when, so that later rows are bound to differ."""
    is_opaque: ClassVar[bool] = False
    """Whether its features would tell a reader nothing."""
    is_share: ClassVar[bool] = False
    """Whether its features are 0 or 1, so that their means are shares of the rows."""
    sides: ClassVar[tuple[str, str]] = ("low", "high")
    moves: ClassVar[tuple[str, str]] = ("lower", "higher")

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        """Claim a column that has two values or more, or return None if it is of another type."""
        return None

    @classmethod
    def of(cls, table: Columns, name: str) -> Self:
        """Take a column that is said to be of this type, or refuse it."""
        return cls(name)

    @classmethod
    def from_state(cls, fields: State, arrays: State) -> Self:
        return cls(**fields)

    def state(self) -> tuple[State, State]:
        """Return its fields, and whatever it has learnt that is too large for JSON."""
        return vars(self), {}

    @abstractmethod
    def encode(self, table: Columns, progress: Progress) -> Floats:
        """Return a column for each of `feature_names`, with NaN for a gap."""

    @property
    def type(self) -> str:
        return type(self).__name__.lower()

    @property
    def as_typed(self) -> Any:
        """What stands for it in `types`."""
        return self.type

    @property
    def held(self) -> str:
        """The words for its cells, in the refusal of new cells of another kind."""
        return "text"

    @property
    def values(self) -> Sequence[str | None]:
        """All that it knows, if it knows only those of the fit."""
        return ()

    @property
    def encodes_gaps(self) -> bool:
        """Whether a gap has features of its own, and so is not NaN."""
        return False

    def feature_names(self) -> list[str]:
        return [self.name]

    def unseen(self, table: Columns) -> list[str]:
        """Return a table's values that are none of its `values`."""
        return []

    def shown(self, mean: float, other: float) -> tuple[str, str]:
        """Write two means of a feature, which are to be compared."""
        return (percent(mean), percent(other)) if self.is_share else format_pair(mean, other)

    def trait(self, feature: str, mean: float, overall_mean: float, *, is_high: bool) -> str:
        """Say how a cluster differs."""
        own, overall = self.shown(mean, overall_mean)
        if self.is_share:
            return f"{feature} in {own} (overall {overall})"
        return f"{self.sides[is_high]} {feature} ({own}, overall {overall})"

    def change(self, position: int, before: float, after: float, *, has_moved: bool) -> str:
        """Say how one of its features has drifted, in words that follow the column's name."""
        if not has_moved:
            return "is spread differently"
        now, then = self.shown(after, before)
        return f"is {self.moves[after > before]} (mean {now}, was {then})"

    def unlike_the_fit(self) -> DataError:
        cause = f"is of another kind: the column held {self.held} when the model was fitted"
        return DataError(Message(cause, "Send the same again.", column=self.name, row=0))

    def _parsed(self, table: Columns, parse: Callable[[list[str]], Floats], wanted: str) -> Floats:
        """Parse each distinct cell once, and refuse the first for which `parse` gives NaN."""
        values, codes = table.factorized(self.name)
        parsed: Floats = np.append(parse(values), np.nan)[codes]
        if (unread := np.isnan(parsed) & (codes >= 0)).any():
            row = int(np.argmax(unread))
            cause = f"holds {quote(values[codes[row]])}, which is not {wanted}"
            advice = "Correct it, or give the column another type in `types`."
            raise DataError(Message(cause, advice, column=self.name, row=row))
        return parsed[:, None]


def require_values(table: Columns, name: str) -> list[str]:
    if not (values := table.factorized(name)[0]):
        raise no_values(name)
    return values


def no_values(name: str) -> DataError:
    cause, remedy = f"Column {quote(name)} has no values at all.", {"exclude": [name]}
    return DataError(Message(cause, "Name it in `exclude`.", column=name, remedy=remedy))


def with_an_odd_cell(
    values: list[str], parse: Callable[[list[str]], Floats], kind: str
) -> Detected | None:
    """Leave a column out if only a few cells keep it from being of a kind, and name one."""
    if len(values) < FEWEST_NAMES or 2 * sum(each[:1].isdigit() for each in values) < len(values):
        return None
    is_odd = np.isnan(parse(values))
    if not 0 < is_odd.sum() <= max(len(values) / 20, 1):
        return None
    odd = quote(values[int(is_odd.argmax())])
    reason = f"{kind}, but {odd} is not one. Correct that, or leave the cell empty for a gap."
    return Detected(None, reason, needs_a_warning=True)
