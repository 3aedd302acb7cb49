"""Values in an order, each of which becomes its rank, from 0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from app.core.errors import DataError, Message, ParameterError, quote
from app.core.phrases import format_pair
from app.core.preprocessing.column_types.base import ColumnEncoder, Detected, require_values
from app.core.preprocessing.column_types.category import Category, folded, spellings_of
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Progress

# In each scale, words between slashes share a rank.
_SCALES = (
    "strongly disagree,disagree,somewhat disagree/slightly disagree,neutral/undecided/"
    "neither agree nor disagree,somewhat agree/slightly agree,agree,strongly agree",
    "very dissatisfied/very unsatisfied,dissatisfied/unsatisfied,neutral,satisfied,very satisfied",
    "never,rarely/seldom,sometimes/occasionally,often/frequently,very often/usually,always",
    "none,very low,low,medium/moderate/mid/average,high,very high",
    "very poor/very bad,poor/bad,fair/average,good,very good,excellent",
    "xs,s/small,m/medium,l/large,xl,xxl",
)
_RANKS = [
    {word: rank for rank, words in enumerate(scale.split(",")) for word in words.split("/")}
    for scale in _SCALES
]


@dataclass(frozen=True)
class Ordinal(ColumnEncoder):
    levels: Sequence[str]
    ignores_case: bool = False

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        values = spellings_of(table, name) if name in table.texts else []
        words = [" ".join(value.lower().replace("_", " ").split()) for value in values[:10]]
        for ranks in _RANKS:
            if len(values) > 2 and len({ranks.get(word) for word in words} - {None}) == len(values):
                levels = sorted(values, key=lambda value: ranks[words[values.index(value)]])
                reason = f"Answers on a scale from {quote(levels[0])} to {quote(levels[-1])}."
                return Detected(cls(name, levels, ignores_case=True), reason)
        return None

    @classmethod
    def with_levels(cls, table: Columns, name: str, levels: Sequence[str]) -> Self:
        values, codes = require_values(table, name), table.factorized(name)[1]
        if len(known := set(levels)) < len(levels):
            cause = f"The levels of {quote(name)} repeat."
            raise ParameterError(Message(cause, "List each once.", column=name), "types", name)
        known |= set(map(folded, levels))
        are_other = [known.isdisjoint([value, folded(value)]) for value in values]
        if (is_other := np.array([*are_other, False])[codes]).any():
            row = int(np.argmax(is_other))
            cause = f"holds {quote(values[codes[row]])}, which is not among its levels"
            advice = "Add it to the list in `types`, or correct it."
            raise DataError(Message(cause, advice, column=name, row=row))
        return cls(name, levels, ignores_case=True)

    def encode(self, table: Columns, progress: Progress) -> Floats:
        ranks = self._unordered.positions(table)
        return np.where(ranks < 0, np.nan, ranks)[:, None]

    def unseen(self, table: Columns) -> list[str]:
        return self._unordered.unseen(table)

    @property
    def _unordered(self) -> Category:
        return Category(self.name, self.levels, is_typed=True, ignores_case=self.ignores_case)

    @property
    def as_typed(self) -> Any:
        return {"ordinal": self.levels}

    @property
    def values(self) -> Sequence[str]:
        return self.levels

    def shown(self, mean: float, other: float) -> tuple[str, str]:
        first, second = (" ".join(self.levels[round(each)].split()) for each in (mean, other))
        return first, second

    def trait(self, feature: str, mean: float, overall_mean: float, *, is_high: bool) -> str:
        own, overall = self.shown(mean, overall_mean)
        where = "about" if own != overall else "just above" if is_high else "just below"
        return f"{self.sides[is_high]} {feature} ({where} {own}, overall {overall})"

    def change(self, position: int, before: float, after: float, *, has_moved: bool) -> str:
        if not has_moved:
            return super().change(position, before, after, has_moved=False)
        now, then = format_pair(after, before)
        return f"is {self.moves[after > before]} (mean rank {now}, was {then})"
