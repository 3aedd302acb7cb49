"""Rules as data. Reading, merging and wording them needs no arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from app.core.errors import quote

Value = int | float | str | bool


@dataclass(frozen=True)
class Condition:
    column: str
    operator: Literal["<", ">=", "in", "not in"]
    value: int | float | str | list[Value]
    """A number, a day as 2024-12-31, or for `in` and `not in` a list of cells."""
    missing: bool
    """Whether a gap meets it."""
    na_values: list[Value] = field(default_factory=list)
    """Cells that count as gaps."""


@dataclass(frozen=True)
class Leaf:
    path: list[Condition]
    cluster: int
    held_out: list[int]
    """For the rows that reach it and did not make it: those of each cluster, and last of noise."""

    @property
    def conditions(self) -> list[Condition]:
        """The path, with only the tightest bounds on each column."""
        columns = dict.fromkeys(each.column for each in self.path)
        return [
            c for name in columns for c in _tightest([c for c in self.path if c.column == name])
        ]

    @property
    def text(self) -> str:
        conditions = self.conditions
        columns = dict.fromkeys(each.column for each in conditions)
        phrases = (_phrase([c for c in conditions if c.column == name]) for name in columns)
        return " and ".join(phrases) or "every row"


@dataclass(frozen=True)
class RuleTree:
    leaves: list[Leaf]
    """In depth-first order, so that every row meets exactly one."""

    @classmethod
    def of(cls, leaves: Sequence[Leaf]) -> Self:
        """Join two sides of a condition that give the same cluster."""
        kept: list[Leaf] = []
        for leaf in leaves:
            while kept and (kept[-1].cluster, kept[-1].path[:-1]) == (leaf.cluster, leaf.path[:-1]):
                counts = map(sum, zip(kept.pop().held_out, leaf.held_out, strict=True))
                leaf = Leaf(leaf.path[:-1], leaf.cluster, list(counts))
            kept.append(leaf)
        return cls(kept)

    @property
    def fidelity(self) -> float | None:
        n_rows = sum(sum(leaf.held_out) for leaf in self.leaves)
        return sum(leaf.held_out[leaf.cluster] for leaf in self.leaves) / n_rows if n_rows else None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(each.column for leaf in self.leaves for each in leaf.path))

    def merged(self, numbers: Sequence[int]) -> Self:
        """Take each cluster's new number."""
        leaves, with_noise = [], [*numbers, -1]
        for leaf in self.leaves:
            counts = [0] * (max(numbers) + 2)
            for number, count in zip(with_noise, leaf.held_out, strict=True):
                counts[number] += count
            leaves.append(Leaf(leaf.path, with_noise[leaf.cluster], counts))
        return self.of(leaves)


def _tightest(conditions: list[Condition]) -> list[Condition]:
    """Take conditions on one column. Along a path, a later bound is the tighter."""
    missing = all(each.missing for each in conditions)
    last = {each.operator: replace(each, missing=missing) for each in conditions}
    lists = [(each.operator, each.value) for each in conditions if isinstance(each.value, list)]
    barred = [value for operator, values in lists if operator == "not in" for value in values]
    if allowed := [values for operator, values in lists if operator == "in"]:
        left = [v for v in allowed[0] if v not in barred and all(v in each for each in allowed)]
        return [replace(last["in"], value=left)]
    bounds = [last[operator] for operator in (">=", "<") if operator in last]
    return bounds or [replace(last["not in"], value=list(dict.fromkeys(barred)))]


def _phrase(conditions: list[Condition]) -> str:
    first = conditions[0]
    if first.value == []:
        return f"{first.column} {'is empty' if first.operator == 'in' else 'has a value'}"
    words = " and ".join(map(_words, conditions))
    if first.operator == "not in":
        return f"{first.column} is {words}{' (or is empty)' if first.missing else ', nor empty'}"
    return f"{first.column} is {words}{' (or is empty)' * first.missing}"


def _words(condition: Condition) -> str:
    value, operator = condition.value, condition.operator
    if isinstance(value, list):
        return "not " * (operator == "not in") + " or ".join(map(quote, value))
    if isinstance(value, str):
        return f"before {value}" if operator == "<" else f"{value} or later"
    written = f"{value:,}" if 10_000 <= abs(value) < 10_000_000 else f"{value}"
    return f"under {written}" if operator == "<" else f"{written} or more"
