"""Principal component analysis (Pearson, 1901)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.core.errors import Message, Notice, ParameterError, counted
from app.core.estimator import Estimator, require_rows
from app.core.metrics import EUCLIDEAN
from app.core.parameters import (
    Count,
    Share,
)
from app.core.points import Points
from app.core.reduction.axes import Axes, principal_axes
from app.core.reduction.base import Embedding
from app.core.reduction.centered import Centered
from app.core.reduction.transformers import Projection
from app.core.types import Floats, Progress

# A column's error is its variance less what is explained. Below this share, that is rounding.
_TRUSTED_REMAINDER = 1e-7


@dataclass(frozen=True)
class PcaEmbedding(Embedding):
    components: Floats
    explained_variance: Floats
    explained_variance_ratio: Sequence[float | None]
    projection: Projection
    column_variances: Floats
    column_errors: Floats
    """Each column's mean squared error of reconstruction."""

    def transformer(self) -> Projection:
        return self.projection


@dataclass(frozen=True)
class Pca(Estimator[PcaEmbedding]):
    metrics = (EUCLIDEAN,)
    takes_weights = True

    n_components: Count | Share | None = None
    whiten: bool = False

    def memory(self, points: Points) -> int:
        rank = min(len(points), points.n_columns)
        count = rank if isinstance(self.n_components, float) else self.n_components or 2
        result = 70 * count * (len(points) + points.n_columns)
        copies = 3 if points.weights is None else 7
        return copies * points.values.nbytes + 8 * 5 * rank**2 + result

    def _check(self, points: Points) -> None:
        require_components(points, self.n_components, "n_components")

    def _fit(self, points: Points, progress: Progress) -> PcaEmbedding:
        progress(0, "finding the components")
        centered, rows, unit = *_centered(points), points.unit
        n_rows, freedom = points.row_weights.sum(), degrees_of_freedom(points.row_weights)
        axes = principal_axes(centered, self.n_components or min(2, points.n_columns))

        has_variance = axes.squares > 0
        variances = axes.squares / freedom
        divisors = np.full(len(variances), 1 / unit)
        if self.whiten:
            divisors = np.where(has_variance, np.sqrt(variances), 1)

        forward = axes.directions * (has_variance / divisors)[:, None]
        total = centered.column_squares.sum()
        ratios = np.minimum(axes.squares / total, 1).tolist() if total else [None] * len(variances)
        return PcaEmbedding(
            replace(self, n_components=len(variances)),
            points,
            coordinates=rows.project(forward).T,
            components=axes.directions,
            explained_variance=variances * unit**2,
            explained_variance_ratio=ratios,
            notices=[] if has_variance.all() else [_no_variance(int(has_variance.sum()))],
            projection=Projection(
                points.inverse_transform(rows.mean),
                forward / unit,
                axes.directions * (divisors * unit)[:, None],
            ),
            column_variances=centered.column_squares / freedom * unit**2,
            column_errors=_residual_squares(centered, axes) / n_rows * unit**2,
        )


def _centered(points: Points) -> tuple[Centered, Centered]:
    """Return the rows whose axes are wanted, and the points about their mean."""
    if points.weights is None:
        return (Centered.of(points.values),) * 2
    mean = np.average(points.values, axis=0, weights=points.weights)
    # With their mirror images, the weighted rows have the weighted scatter and a mean of 0.
    halves = (points.values - mean) * np.sqrt(points.weights / 2)[:, None]
    mirrored = Centered.of(np.vstack([halves, -halves]))
    return mirrored, replace(mirrored, rows=points.values, mean=mean)


def degrees_of_freedom(weights: Floats) -> float:
    """Weights count rows, unless they are too small to, and so only relative."""
    total = float(weights.sum())
    return total - min(1, total / int(np.count_nonzero(weights)))


def require_components(points: Points, wanted: float | None, name: str) -> None:
    points = points.with_weight()
    require_rows(points, 2, "PCA")
    if (wanted or 0) > (most := min(points.values.shape)):
        message = Message(
            f"Cannot find {wanted} components in {counted(len(points), 'row')} of "
            f"{counted(points.n_columns, 'column')}.",
            f"Lower `{name}` to {most} or less.",
            remedy={name: most},
        )
        raise ParameterError(message, name)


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
        cause = "All rows are equal, so there is no variance to share out."
        return Notice("no_variance", cause, "Send rows that differ.")
    cause = f"The rows vary in only {counted(rank, 'direction')}, so the other coordinates are 0."
    advice = f"Lower `n_components` to {rank}."
    return Notice("no_variance", cause, advice, remedy={"n_components": rank})
