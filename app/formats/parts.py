"""A table that is read some rows at a time, so that it need never be in memory whole."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from app.formats.table import Table

_MOST_CELLS, _MOST_ROWS = 1_000_000, 50_000


def rows_in_a_part(width: int) -> int:
    return min(max(_MOST_CELLS // max(width, 1), 1), _MOST_ROWS)


@dataclass(frozen=True)
class Parts:
    n_rows: int
    read: Callable[[], Iterable[Table]]
    """Gives the parts in order, each with all the columns, as often as it is called."""

    @classmethod
    def of(cls, table: Table) -> "Parts":
        return cls(table.n_rows, lambda: [table])

    @functools.cached_property
    def first(self) -> Table:
        return next(iter(self.read()))

    def __iter__(self) -> Iterator[tuple[slice, Table]]:
        """Yield each part after its place in the table."""
        start = 0
        for part in [self.first] if self.first.n_rows == self.n_rows else self.read():
            yield slice(start, start + part.n_rows), part
            start += part.n_rows

    def map(self, change: Callable[[slice, Table], Table]) -> "Parts":
        return Parts(self.n_rows, lambda: (change(rows, part) for rows, part in self))

    def split(self, width: int = 0) -> "Parts":
        """Return parts that are small, even once each row has been made this wide."""
        vectors = sum(
            matrix.size // max(matrix.shape[0], 1) for matrix in self.first.vectors.values()
        )
        step = rows_in_a_part(max(width, len(self.first.names) + vectors))

        def read() -> Iterator[Table]:
            for _, part in self:
                for start in range(0, part.n_rows, step):
                    yield part if part.n_rows <= step else part.take(slice(start, start + step))

        return Parts(self.n_rows, read)
