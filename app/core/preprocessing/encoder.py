"""Several columns as one matrix of features."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from app.core.preprocessing.column_types import column_type
from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.column_types.sparse import Sparse
from app.core.preprocessing.column_types.text import Text
from app.core.preprocessing.column_types.vector import Vector
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.na_values import NaValues, without
from app.core.text.encoders import TextEncoder
from app.core.types import Flags, Floats, Ints, Progress, State, part_of, silent

Unseen = dict[str, list[str]]
"""By column, the values that are none of its categories or levels."""

_ARRAYS = "text_"


@dataclass(frozen=True)
class Encoder:
    sources: Sequence[ColumnEncoder]
    na_values: NaValues = field(default_factory=dict)

    @classmethod
    def from_state(cls, state: State) -> "Encoder":
        arrays: dict[int, State] = defaultdict(dict)
        for key in filter(lambda key: key.startswith(_ARRAYS), state):
            number, _, name = key.removeprefix(_ARRAYS).partition("_")
            arrays[int(number)][name] = state[key]
        sources = []
        for position, fields in enumerate(map(dict, state["sources"])):
            sources.append(column_type(fields.pop("type")).from_state(fields, arrays[position]))
        return cls(sources, state.get("na_values", {}))

    def state(self) -> State:
        state: State = {"sources": [], "na_values": self.na_values}
        for position, source in enumerate(self.sources):
            fields, arrays = source.state()
            state["sources"].append({"type": source.type, **fields})
            state |= {f"{_ARRAYS}{position}_{name}": part for name, part in arrays.items()}
        return state

    @functools.cached_property
    def names(self) -> list[str]:
        return [name for source in self.sources for name in source.feature_names()]

    @functools.cached_property
    def column_numbers(self) -> Ints:
        """For each feature, its column's position in `sources`."""
        widths = [len(source.feature_names()) for source in self.sources]
        return np.repeat(np.arange(len(widths)), np.array(widths, np.int64))

    @functools.cached_property
    def owners(self) -> list[ColumnEncoder]:
        """The column behind each feature."""
        return [self.sources[number] for number in self.column_numbers.tolist()]

    def where(self, holds: Callable[[ColumnEncoder], bool]) -> Flags:
        """Say of each feature whether this holds of its column."""
        return np.array(list(map(holds, self.sources)), bool)[self.column_numbers]

    @functools.cached_property
    def indicators(self) -> Flags:
        return self.where(lambda source: source.layout == "indicators")

    @functools.cached_property
    def of_text(self) -> Flags:
        return self.where(lambda source: source.is_opaque)

    def columns_of(self, features: Iterable[int]) -> list[str]:
        return list(dict.fromkeys(self.owners[each].name for each in sorted(features)))

    @property
    def texts(self) -> list[Text]:
        return [source for source in self.sources if isinstance(source, Text)]

    def with_texts(self, encoder_of: Callable[[Text], TextEncoder]) -> "Encoder":
        return self.with_each_text(lambda each: replace(each, text=encoder_of(each)))

    def with_each_text(self, change: Callable[[Text], Text]) -> "Encoder":
        sources = [change(s) if isinstance(s, Text) else s for s in self.sources]
        return replace(self, sources=sources) if self.texts else self

    def transform(self, table: Columns, progress: Progress = silent) -> Floats:
        """Return the features, with NaN for gaps. They may be the table's own array."""
        table = without(table, self.na_values)
        positions, faults = table.number_positions, table.faults
        if all(
            type(s) is Number and s.name in positions and s.name not in faults for s in self.sources
        ):
            used = [positions[source.name] for source in self.sources]
            is_whole = used == list(range(len(positions)))
            return np.ascontiguousarray(table.numbers if is_whole else table.numbers.take(used, 1))
        blocks, share = [], 1 / len(self.sources)
        for done, source in enumerate(self.sources):
            if source.name in table.vectors and not isinstance(source, Vector | Sparse):
                raise source.unlike_the_fit()
            blocks.append(source.encode(table, part_of(progress, done * share, (done + 1) * share)))
        return np.ascontiguousarray(blocks[0] if len(blocks) == 1 else np.hstack(blocks))

    def unseen(self, table: Columns) -> Unseen:
        table = without(table, self.na_values)
        return {s.name: values for s in self.sources if (values := s.unseen(table))}
