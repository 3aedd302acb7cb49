"""A sparse matrix, which becomes its principal components and is never dense."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from app.core.errors import counted
from app.core.preprocessing import counts
from app.core.preprocessing.column_types.base import ColumnEncoder, Detected
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Ints, Progress, State

_MOST_AXES = 100
# The axes come from the columns that vary most.
_MOST_COLUMNS_OF_COUNTS, _MOST_COLUMNS = 2_000, 20_000
_COLUMNS_NAMED = 3
_ROWS_AT_ONCE = 5_000
_ARRAYS = ("columns", "axes", "center")


@dataclass(frozen=True, eq=False)
class Sparse(ColumnEncoder):
    width: int
    n_axes: int
    total: float | None = None
    """If given, the rows are counts, which are brought to this total and logged."""
    columns: Ints | None = None
    axes: Floats | None = None
    """A row for each of `columns`. Until it is fitted, there are none."""
    center: Floats | None = None

    layout = "vector"

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        if not table.is_sparse(name):
            return None
        return Detected(
            cls.of(table, name), "A sparse matrix, reduced to its principal components."
        )

    @classmethod
    def of(cls, table: Columns, name: str) -> Self:
        n_rows, width = table.vectors[name].shape
        return cls(name, width, max(min(_MOST_AXES, n_rows - 1, width), 1))

    def fitted_as(self, scale: str) -> Self:
        if scale != "counts":
            return self
        return replace(self, n_axes=min(self.n_axes, counts.MOST_AXES), total=1.0)

    def fitted(self, table: Columns) -> Self:
        from sklearn.decomposition import PCA

        matrix, own = self._matrix(table), self
        if self.total is not None:
            own = replace(self, total=counts.usual_total(matrix.sum(axis=1)))
        starts = range(0, matrix.shape[0], _ROWS_AT_ONCE)
        sums, squares = np.zeros((2, self.width))
        for block in (own._scaled(matrix[start : start + _ROWS_AT_ONCE]) for start in starts):
            sums += np.bincount(block.indices, block.data, self.width)
            squares += np.bincount(block.indices, np.square(block.data), self.width)
        most = _MOST_COLUMNS if self.total is None else _MOST_COLUMNS_OF_COUNTS
        variation = (squares - np.square(sums) / matrix.shape[0]).astype(np.float32)
        columns = np.sort(np.argsort(-variation, kind="stable")[:most])
        if self.n_axes == len(columns) or not variation.any():
            axes = np.eye(len(columns), self.n_axes)
        else:
            blocks = [own._scaled(matrix[s : s + _ROWS_AT_ONCE])[:, columns] for s in starts]
            pca = PCA(self.n_axes, svd_solver="arpack", random_state=0)
            axes = np.ascontiguousarray(pca.fit(sparse.vstack(blocks)).components_.T)
        return replace(
            own, columns=columns, axes=axes, center=sums[columns] / matrix.shape[0] @ axes
        )

    @classmethod
    def from_state(cls, fields: State, arrays: State) -> Self:
        return cls(**fields, **arrays)

    def state(self) -> tuple[State, State]:
        own = dict(vars(self))
        arrays = {name: own.pop(name) for name in _ARRAYS}
        return own, arrays

    def encode(self, table: Columns, progress: Progress) -> Floats:
        matrix, rows = self._matrix(table), np.empty((table.n_rows, self.n_axes))
        if self.axes is None:
            # A request's check needs only rows of the right size that differ.
            return np.random.default_rng(0).standard_normal(rows.shape)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            progress(start / len(rows), "reducing the matrix")
            part = slice(start, start + _ROWS_AT_ONCE)
            rows[part] = self._scaled(matrix[part])[:, self.columns] @ self.axes - self.center
        return rows

    def _matrix(self, table: Columns) -> Any:
        if self.name not in table.vectors or table.vectors[self.name].shape[1] != self.width:
            raise self.unlike_the_fit()
        matrix = sparse.csr_array(table.vectors[self.name])
        if self.total is not None and matrix.nnz and matrix.data[at := matrix.data.argmin()] < 0:
            row = int(matrix.indptr.searchsorted(at, "right")) - 1
            raise counts.negative_count(matrix.data[at], self.name, row)
        return matrix

    def _scaled(self, block: Any) -> Any:
        block = block.astype(np.float64)
        if self.total is not None:
            factors = counts.count_factors(block.sum(axis=1), self.total)
            block.data = np.log1p(block.data * factors.repeat(np.diff(block.indptr)))
        return block

    @property
    def held(self) -> str:
        return f"a matrix of {counted(self.width, 'column')}"

    def feature_names(self) -> list[str]:
        return [f"{self.name} component {number + 1}" for number in range(self.n_axes)]

    def trait(self, feature: str, mean: float, overall_mean: float, *, is_high: bool) -> str:
        """A component is told by the columns that weigh most in it."""
        assert self.axes is not None
        assert self.columns is not None
        weights = self.axes[:, self.feature_names().index(feature)] * (1 if is_high else -1)
        leading = np.argsort(-np.abs(weights), kind="stable")[:_COLUMNS_NAMED]
        side = "high" if weights[leading[0]] > 0 else "low"
        leading = np.argsort(-weights if side == "high" else weights, kind="stable")[
            :_COLUMNS_NAMED
        ]
        return f"{side} columns {'/'.join(map(str, self.columns[leading]))}"
