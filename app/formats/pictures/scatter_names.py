"""Naming a scatter plot's clusters, in a legend and on the points."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from app.core.arrays import Floats
from app.formats.pictures.clusters import NAME_WIDTH, name_of
from app.formats.pictures.colours import colour_of, marker_of
from app.formats.pictures.style import DPI, POINTS_PER_INCH, SMALL_SIZE
from app.formats.pictures.text import fit, width_of

# With more clusters than this, the labels on the points are cut short.
MAX_FULL_LABELS = 10
LEGEND_ROWS = 32


def anchor_of(members: Floats, center: Floats | None) -> Floats:
    """Return the member nearest the centre, which itself can lie outside a curved cluster."""
    offsets = np.abs(members - (np.median(members, axis=0) if center is None else center))
    extent = offsets.max(axis=0)
    member: Floats = members[(offsets / np.where(extent > 0, extent, 1)).sum(axis=1).argmin()]
    return member


def draw_legend(axes: Axes, sizes: Mapping[int, int], names: Mapping[int, str]) -> None:
    n_columns = 1 if len(sizes) <= LEGEND_ROWS else 2
    axes.legend(
        [Line2D([], [], linestyle="", marker=marker_of(c), color=colour_of(c)) for c in sizes],
        [f"{name_of(c, names, NAME_WIDTH / n_columns)} ({size:,})" for c, size in sizes.items()],
        title="Group (rows)",
        title_fontsize=SMALL_SIZE,
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
        ncols=n_columns,
        borderaxespad=0,
        borderpad=0,
        columnspacing=0.8,
        handlelength=1,
        handletextpad=0.5,
        labelspacing=0.6 if len(sizes) < 15 else 0.35,
    )


def label_clusters(
    axes: Axes,
    anchors: Mapping[int, Floats],
    names: Mapping[int, str],
    *,
    keep_clear: Iterable[Floats],
) -> None:
    """Write each name beside its anchor, in the first free place, or leave it to the legend."""
    is_crowded = len(anchors) > MAX_FULL_LABELS
    scale = POINTS_PER_INCH / DPI
    frame = Bbox(axes.bbox.get_points() * scale).padded(10)
    gap, height = (4 if is_crowded else 8), SMALL_SIZE + 4
    spots = [axes.transData.transform(point) * scale for point in keep_clear]
    taken = [Bbox([spot, spot]).padded(gap - 2) for spot in spots]
    for cluster, anchor in anchors.items():
        text = name_of(cluster, names, 110)
        if is_crowded:
            text = fit(text.removeprefix("Cluster "), 50, SMALL_SIZE)
        width = width_of(text, SMALL_SIZE) + 5
        x, y = axes.transData.transform(anchor) * scale
        across, up = gap + width / 2, gap + height / 2
        for dx, dy in ((0, up), (0, -up), (across, 0), (-across, 0), (0, up + height)):
            box = Bbox.from_bounds(x + dx - width / 2, y + dy - height / 2, width, height)
            if all(frame.contains(*at) for at in box.corners()) and not box.count_overlaps(taken):
                taken.append(box)
                axes.annotate(
                    text,
                    (anchor[0], anchor[1]),
                    (dx, dy),
                    textcoords="offset points",
                    size=SMALL_SIZE,
                    ha="center",
                    va="center",
                    bbox={
                        "boxstyle": "round,pad=0.2",
                        "facecolor": "#ffffffd9",
                        "edgecolor": colour_of(cluster),
                        "linewidth": 0.7,
                    },
                )
                break
