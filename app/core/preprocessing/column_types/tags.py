"""Several values in one cell, as a list or with a separator. Each tag gets an indicator."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.errors import quote
from app.core.phrases import percent
from app.core.preprocessing.column_types.base import (
    ColumnEncoder,
    Detected,
    no_values,
    require_values,
)
from app.core.preprocessing.column_types.category import MOST_CATEGORIES
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Progress

_SEPARATORS = "|;,"
# As JSON and Python write a list of strings.
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'""")
_CELLS_READ, _FEWEST_CELLS = 2_000, 4
_MOST_TAGS, _MOST_WORDS = 200, 4
# Of the distinct cells, this share has several tags, and the commonest tags make up this share.
_LEAST_SHARE_WITH_SEVERAL, _LEAST_COVERAGE = 0.3, 0.7


@dataclass(frozen=True)
class Tags(ColumnEncoder):
    separator: str
    tags: Sequence[str]

    layout, is_share = "vector", True

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        values = table.factorized(name)[0] if name in table.texts else []
        values = values[:: len(values) // _CELLS_READ + 1]
        if len(values) < _FEWEST_CELLS and not (values and all(map(_is_a_list, values))):
            return None
        lists = [_split(value, _separator(values[:: len(values) // 50 + 1])) for value in values]
        if not any(lists) or not (all(map(_is_a_list, values)) or _look_like_tags(lists)):
            return None
        found = cls.of(table, name)
        return Detected(found, f"Tags, with an indicator for each of {len(found.tags):,}.")

    @classmethod
    def of(cls, table: Columns, name: str) -> Self:
        values, codes = require_values(table, name), table.factorized(name)[1]
        separator, counts = _separator(values), Counter[str]()
        for value, count in zip(values, np.bincount(codes + 1)[1:].tolist(), strict=True):
            counts.update(dict.fromkeys(_split(value, separator), count))
        if not counts:
            raise no_values(name)
        return cls(
            name, separator, sorted(sorted(counts, key=lambda t: (-counts[t], t))[:_MOST_TAGS])
        )

    def encode(self, table: Columns, progress: Progress) -> Floats:
        """An empty cell has no tags."""
        values, codes = table.factorized(self.name)
        positions = {tag: position for position, tag in enumerate(self.tags)}
        rows = np.zeros((len(values) + 1, len(self.tags)))
        for row, value in zip(rows, values, strict=False):
            row[[positions[tag] for tag in _split(value, self.separator) if tag in positions]] = 1
        return rows[codes]

    @property
    def encodes_gaps(self) -> bool:
        return True

    def feature_names(self) -> list[str]:
        return [f"{self.name}={tag}" for tag in self.tags]

    def change(self, position: int, before: float, after: float, *, has_moved: bool) -> str:
        return f"has {quote(self.tags[position])} in {percent(after)} (was {percent(before)})"


def _is_a_list(cell: str) -> bool:
    return cell == "[]" or (cell[:2] in ('["', "['") and cell[-1] == "]")


def _separator(cells: Sequence[str]) -> str:
    return max(_SEPARATORS, key=lambda mark: sum(mark in cell for cell in cells))


def _split(cell: str, separator: str) -> list[str]:
    parts = map("".join, _QUOTED.findall(cell)) if _is_a_list(cell) else cell.split(separator)
    return list(filter(None, (" ".join(part.split()).casefold() for part in parts)))


def _look_like_tags(lists: list[list[str]]) -> bool:
    """In "Paris, France" each part has its own place, where a tag may come anywhere."""
    counts = Counter(tag for tags in lists for tag in tags)
    common = dict(counts.most_common(MOST_CATEGORIES))
    firsts, later = {tags[0] for tags in lists if tags}, {t for tags in lists for t in tags[1:]}
    return (
        np.mean([len(tags) > 1 for tags in lists]).item() >= _LEAST_SHARE_WITH_SEVERAL
        and sum(count for count in common.values() if count > 1) >= _LEAST_COVERAGE * counts.total()
        and 3 * len(firsts & later & common.keys()) >= len(common)
        and all(tag.count(" ") < _MOST_WORDS for tag in common)
    )
