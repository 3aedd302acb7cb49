"""The curves for choosing a count: a scree of components, and an elbow of clusters."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from app.core.errors import counted
from app.core.types import Floats
from app.formats.pictures.colours import BLUE, INK, MUTED, VERMILION
from app.formats.pictures.style import SMALL_SIZE, TEXT_SIZE, mark, page, picture
from app.formats.pictures.text import fit

MAX_BARS = 30
MAX_LABELLED_BARS = 15
MILESTONES = (0.5, 0.8, 0.95)


@picture
def scree(ratios: Floats, *, title: str) -> Figure:
    """Draw a bar per component and their running total, in two panels if there are many."""
    totals = np.cumsum(ratios)
    note = f"{totals[-1]:.1%} of the variance is in {counted(len(ratios), 'component')}."
    if len(ratios) <= MAX_BARS:
        figure = page(title, [note], height=380)
        axes = figure.add_subplot()
        _draw_bars(axes, ratios)
        axes.plot(
            np.arange(1, len(ratios) + 1), totals, "o-", color=VERMILION, ms=5, label="Cumulative"
        )
        axes.set_ylim(0, 1.09)
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
        return figure

    figure = page(title, [f"{note} The first {MAX_BARS} have bars."], height=380)
    _draw_bars(figure.add_subplot(1, 2, 1), ratios[:MAX_BARS])
    _draw_totals(figure.add_subplot(1, 2, 2), totals)
    return figure


def _draw_bars(axes: Axes, ratios: Floats) -> None:
    bars = axes.bar(np.arange(1, len(ratios) + 1), ratios, 0.7, color=BLUE, label="Each component")
    if len(ratios) <= MAX_LABELLED_BARS:
        axes.bar_label(
            bars,
            [f"{ratio:.1%}" for ratio in ratios],
            padding=5,
            size=SMALL_SIZE,
            bbox={"facecolor": "white", "linewidth": 0, "pad": 0.8},
        )
    axes.set(xlim=(0.3, len(ratios) + 0.7), ylim=(0, None))
    _label_axes(axes, "Component", "Share of the variance", n_ticks=MAX_LABELLED_BARS + 1)


def _draw_totals(axes: Axes, totals: Floats) -> None:
    axes.plot(np.arange(len(totals) + 1), np.append(0, totals), color=VERMILION, linewidth=2)
    # One component can pass several milestones at once.
    for last in np.unique(np.searchsorted(totals, MILESTONES)).tolist():
        if last < len(totals):
            is_left = last < 0.6 * len(totals)
            axes.plot(last + 1, totals[last], "o", color=INK, markersize=4)
            axes.annotate(
                f"{totals[last]:.0%} in {counted(last + 1, 'component')}",
                (last + 1, totals[last]),
                (7, -10) if is_left else (-7, 4),
                textcoords="offset points",
                ha="left" if is_left else "right",
                size=SMALL_SIZE,
            )
    axes.set_ylim(0, 1.04)
    _label_axes(axes, "Components kept", "Cumulative share of the variance", n_ticks=6)


def _label_axes(axes: Axes, across: str, up: str, *, n_ticks: int) -> None:
    axes.set(xlabel=across, ylabel=up)
    axes.xaxis.set_major_locator(
        MaxNLocator(n_ticks, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")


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
