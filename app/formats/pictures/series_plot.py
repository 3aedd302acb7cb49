"""Each cluster's typical curve, in a panel of its own."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from app.core.types import Floats, Ints
from app.formats.pictures.clusters import greatest, name_of
from app.formats.pictures.colours import colour_of
from app.formats.pictures.style import SMALL_SIZE, page, picture
from app.formats.pictures.text import fit

_MOST_PANELS, _PANELS_ACROSS = 24, 3
# In points.
_PANEL_HEIGHT, _STEP_NAME_WIDTH = 140, 60


@picture
def typical_curves(
    curves: Floats,
    sizes: Ints,
    *,
    steps: Sequence[str],
    cluster_ids: Sequence[int],
    names: Mapping[int, str],
    title: str,
) -> Figure:
    """`curves[cluster]` has three rows: the low edge of its band, its curve, and the high edge."""
    shown, notes = greatest(sizes, _MOST_PANELS), ["The band holds 80% of the cluster's rows."]
    if len(shown) < len(sizes):
        notes.append(f"The {len(shown)} largest of {len(sizes):,} clusters are shown.")
    across = (
        len(shown) if len(shown) <= _PANELS_ACROSS else 2 if len(shown) == 4 else _PANELS_ACROSS
    )
    down = math.ceil(len(shown) / across)
    figure = page(title, notes, height=_PANEL_HEIGHT * down + 80)
    ticks = np.unique(np.linspace(0, len(steps) - 1, 3 if across > 2 else 5).astype(int))
    for panel, position in enumerate(shown.tolist(), 1):
        axes = figure.add_subplot(
            down, across, panel, sharey=figure.axes[0] if figure.axes else None
        )
        cluster, (low, typical, high) = cluster_ids[position], curves[position]
        axes.fill_between(range(len(steps)), low, high, color=colour_of(cluster), alpha=0.25, lw=0)
        axes.plot(typical, color=colour_of(cluster), linewidth=1.5)
        axes.set_title(f"{name_of(cluster, names)} ({sizes[position]:,})", size=SMALL_SIZE + 1)
        axes.set_xticks(ticks, [fit(steps[tick], _STEP_NAME_WIDTH, SMALL_SIZE) for tick in ticks])
    return figure
