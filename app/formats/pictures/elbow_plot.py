"""The inertia and a criterion against the number of clusters."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from app.core.arrays import Floats
from app.formats.pictures.colours import BLUE, MUTED, VERMILION
from app.formats.pictures.style import TEXT_SIZE, mark, page, picture
from app.formats.pictures.text import fit


@picture
def elbow(
    ks: Sequence[int],
    inertia: Sequence[float],
    *,
    best_k: int,
    criterion: str,
    criterion_values: Sequence[float | None],
    title: str,
) -> Figure:
    """Draw the inertia above the criterion, with the chosen k marked on both."""
    note = "Inertia is the sum of squared distances from the rows to their clusters' centres."
    figure = page(title, [note], height=460)
    upper, lower = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    mark(upper, best_k, f"Chosen: k = {best_k}")
    mark(lower, best_k)
    _draw_curve(upper, ks, np.array(inertia, dtype=np.float64), best_k)
    _draw_curve(lower, ks, np.array(criterion_values, dtype=np.float64), best_k)
    upper.set_ylabel("Inertia")
    upper.tick_params(labelbottom=True)
    lower.set_ylabel(fit(criterion, 150, TEXT_SIZE))
    lower.set_xlabel("Number of clusters, k")
    margin = max(0.5, 0.02 * (max(ks) - min(ks)))
    lower.set_xlim(min(ks) - margin, max(ks) + margin)
    lower.xaxis.set_major_locator(MaxNLocator(21, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    figure.align_ylabels()
    return figure


def _draw_curve(axes: Axes, ks: Sequence[int], values: Floats, best_k: int) -> None:
    """Draw one value per k; an undefined one, NaN here, leaves a gap."""
    if not np.isfinite(values).any():
        axes.set_yticks([])
        axes.text(
            0.5,
            0.5,
            "Not defined for any k",
            transform=axes.transAxes,
            ha="center",
            color=MUTED,
            backgroundcolor="white",
        )
        return
    axes.plot(ks, values, "o-", color=BLUE, markersize=5 if len(ks) <= 60 else 2)
    chosen = values[np.equal(ks, best_k)]
    axes.plot([best_k] * len(chosen), chosen, "D", color=VERMILION, ms=9, markeredgecolor="white")
    axes.margins(y=0.08)
    axes.grid(axis="y")
