"""Matrices that the caller worked out, with a number for each pair of rows."""

from collections.abc import Iterable

import numpy as np

from app.core.errors import DataError, Message, counted
from app.core.metrics.base import Metric
from app.core.types import Flags, Floats

# A matrix worked out elsewhere, perhaps in single precision, is this far from exact.
_ROUNDING = 1e-6


class Similarity(Metric):
    """How alike two rows are. It need not be symmetric."""

    is_matrix, is_distance = True, False
    tile = "tiles:look_up"
    inapplicable = (
        "scale",
        "missing",
        "pca",
        "prepare",
        "types",
        "transforms",
        "column_weights",
        "describe",
        "text_encoder",
    )

    def validate(self, rows: Floats, columns: Iterable[str]) -> Floats:
        if len(rows) != rows.shape[1]:
            raise DataError(
                f"A precomputed matrix must be square, but this has {counted(len(rows), 'row')} of "
                f"{counted(rows.shape[1], 'number')}. Send a value for each pair of rows."
            )
        return rows


class Adjacency(Similarity):
    """The weights of an undirected graph."""

    def validate(self, rows: Floats, columns: Iterable[str]) -> Floats:
        """Rounding errors are removed, and larger ones refused."""
        tolerance = _ROUNDING * np.abs(super().validate(rows, columns)).max()
        _refuse(rows < -tolerance, "is negative", "Send values of 0 or more.", columns)
        fault = "differs from its mirror across the diagonal"
        _refuse(np.abs(rows - rows.T) > tolerance, fault, "Send a symmetric matrix.", columns)
        exact: Floats = np.maximum((rows + rows.T) / 2, 0)
        if self.is_distance:
            fault = "is a row's distance from itself, but is not 0"
            is_wrong = np.diag(rows.diagonal() > tolerance)
            _refuse(is_wrong, fault, "Send distances, not similarities.", columns)
            np.fill_diagonal(exact, 0)
        return exact


class Precomputed(Adjacency):
    is_distance = True


def _refuse(faulty: Flags, fault: str, advice: str, columns: Iterable[str]) -> None:
    if faulty.any():
        row, column = divmod(int(np.argmax(faulty)), len(faulty))
        cause = f"of the precomputed matrix {fault}"
        raise DataError(Message(cause, advice, column=list(columns)[column], row=row))
