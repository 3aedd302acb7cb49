"""From features to points under a metric, refusing a matrix that the metric cannot take."""

import numpy as np

from app.core.arrays import Flags, Floats
from app.core.points import MATRIX_METRICS, Metric, Points
from app.errors import InvalidRequestError, counted
from app.service.features import Features

# A matrix worked out elsewhere, perhaps in single precision, is this far from exact.
_ROUNDING = 1e-6


def to_points(features: Features, metric: Metric) -> Points:
    values = features.values
    if metric == "cosine":
        _require_directions(features)
    if metric in MATRIX_METRICS:
        _require_square(features)
    if metric in ("precomputed", "adjacency"):
        values = _undirected(features, distances=metric == "precomputed")
    return Points.of(values, metric)


def _require_directions(features: Features) -> None:
    has_direction = features.values.any(axis=1)
    if not has_direction.all():
        row = int(features.table_rows(np.argmin(has_direction)))
        when = "" if features.values is features.raw else " once prepared"
        raise InvalidRequestError(
            f"Row {row} is all zeros{when}, so it has no direction and no cosine. "
            "Remove the row, or use another metric.",
            at=features.table.path(row),
        )


def _require_square(features: Features) -> None:
    n_rows, n_columns = features.values.shape
    if n_rows != n_columns:
        raise InvalidRequestError(
            f"A precomputed matrix must be square, but this has {counted(n_rows, 'row')} of "
            f"{counted(n_columns, 'number')}. Send a value for each pair of rows.",
            at=features.table.path(),
        )


def _undirected(features: Features, *, distances: bool) -> Floats:
    """Return the matrix with its rounding errors removed, or refuse it for larger ones."""
    matrix = features.values
    tolerance = _ROUNDING * np.abs(matrix).max()
    _refuse(features, matrix < -tolerance, "is negative. Send values of 0 or more.")
    _refuse(
        features,
        np.abs(matrix - matrix.T) > tolerance,
        "differs from its mirror across the diagonal. Send a symmetric matrix.",
    )
    exact: Floats = np.maximum((matrix + matrix.T) / 2, 0)
    if distances:
        _refuse(
            features,
            np.diag(matrix.diagonal() > tolerance),
            "is a row's distance from itself, but is not 0. Send distances, not similarities.",
        )
        np.fill_diagonal(exact, 0)
    return exact


def _refuse(features: Features, faulty: Flags, fault: str) -> None:
    if faulty.any():
        row, column = divmod(int(np.argmax(faulty)), len(faulty))
        raise InvalidRequestError(
            f"Row {row}, column {column} of the precomputed matrix {fault}",
            at=features.encoding.path(features.table, row, column),
        )
