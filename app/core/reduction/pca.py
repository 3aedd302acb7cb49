"""Principal component analysis."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats
from app.core.estimator import require_rows
from app.core.points import Points, directions
from app.core.progress import Progress
from app.core.reduction.axes import Axes, principal_axes
from app.core.reduction.base import Embedding, Reducer
from app.core.reduction.centered import Centered
from app.errors import InvalidRequestError, Notice, counted

# A column's error is its variance less what is explained. Below this share, that is rounding.
_TRUSTED_REMAINDER = 1e-7


@dataclass(frozen=True)
class Projection:
    """From rows to their coordinates and back. Each matrix has a row for each component."""

    mean: Floats
    forward: Floats
    backward: Floats
    of_directions: bool = False
    """Whether rows are first brought to unit length."""

    def apply(self, rows: Floats) -> Floats:
        return ((directions(rows) if self.of_directions else rows) - self.mean) @ self.forward.T

    def undo(self, coordinates: Floats) -> Floats:
        return coordinates @ self.backward + self.mean


@dataclass(frozen=True)
class PcaEmbedding(Embedding):
    projection: Projection
    column_variances: Floats
    column_errors: Floats
    """Each column's mean squared error of reconstruction."""


@dataclass(frozen=True)
class Pca(Reducer):
    n_components: int | float | None
    whiten: bool

    def memory(self, points: Points) -> int:
        rank = min(len(points), points.n_columns)
        count = rank if isinstance(self.n_components, float) else self.n_components or 2
        result = 70 * count * (len(points) + points.n_columns)
        return 3 * points.values.nbytes + 8 * 5 * rank**2 + result

    def check(self, points: Points, name: str = "n_components") -> None:
        require_rows(points, 2, "PCA")
        most = min(points.values.shape)
        if (self.n_components or 0) > most:
            raise InvalidRequestError(
                f"Cannot find {self.n_components} components in {counted(len(points), 'row')} of "
                f"{counted(points.n_columns, 'column')}. Lower {name} to {most} or less.",
                at=[name],
            )

    def fit(self, points: Points, progress: Progress) -> PcaEmbedding:
        progress(0, "finding the components")
        n_rows, unit = len(points), points.unit
        centered = Centered.of(points.values)
        axes = principal_axes(centered, self.n_components or min(2, points.n_columns))

        has_variance = axes.squares > 0
        variances = axes.squares / (n_rows - 1)
        divisors = np.full(len(variances), 1 / unit)
        if self.whiten:
            divisors = np.where(has_variance, np.sqrt(variances), 1)

        forward = axes.directions * (has_variance / divisors)[:, None]
        total = centered.column_squares.sum()
        ratios = np.minimum(axes.squares / total, 1).tolist() if total else [None] * len(variances)
        return PcaEmbedding(
            coordinates=centered.project(forward).T,
            outputs={
                "components": axes.directions,
                "explained_variance": variances * unit**2,
                "explained_variance_ratio": ratios,
            },
            resolved={"n_components": len(variances)},
            notices=[] if has_variance.all() else [_no_variance(int(has_variance.sum()))],
            projection=Projection(
                points.inverse_transform(centered.mean),
                forward / unit,
                axes.directions * (divisors * unit)[:, None],
            ),
            column_variances=centered.column_squares / (n_rows - 1) * unit**2,
            column_errors=_residual_squares(centered, axes) / n_rows * unit**2,
        )


def _residual_squares(centered: Centered, axes: Axes) -> Floats:
    squares = centered.column_squares
    residual: Floats = squares - axes.squares @ np.square(axes.directions)
    doubtful = residual < _TRUSTED_REMAINDER * squares
    if doubtful.any():
        rebuilt = centered.project(axes.directions).T @ axes.directions[:, doubtful]
        errors = centered.rows[:, doubtful] - centered.mean[doubtful] - rebuilt
        residual[doubtful] = np.einsum("ij,ij->j", errors, errors)
    return np.minimum(residual, squares)


def _no_variance(rank: int) -> Notice:
    if rank == 0:
        message = "All rows are equal, so there is no variance to share out. Send rows that differ."
    else:
        message = (
            f"The rows vary in only {counted(rank, 'direction')}, so the other coordinates are 0. "
            f"Lower n_components to {rank}."
        )
    return Notice("no_variance", message)
