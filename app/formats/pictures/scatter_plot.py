"""Points on a plane, with their clusters named beside them or in a legend."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from app.core.cluster.predictor import NOISE
from app.core.errors import counted
from app.core.types import Flags, Floats, Ints
from app.formats.pictures.clusters import MAX_CLUSTERS, NAME_WIDTH, greatest, name_of
from app.formats.pictures.colours import INK, colour_of, marker_of
from app.formats.pictures.style import (
    DPI,
    POINTS_PER_INCH,
    SMALL_SIZE,
    TEXT_SIZE,
    lay_out,
    page,
    picture,
)
from app.formats.pictures.text import fit, width_of

MAX_POINTS = 200_000
MAX_VECTOR_POINTS = 1_500
_SQUARES, _MOSTLY = 12, 0.7

# With more clusters than this, the labels on the points are cut short.
MAX_FULL_LABELS = 10
LEGEND_ROWS = 32


@picture
def scatter(
    points: Floats,
    labels: Ints | None,
    *,
    names: Mapping[int, str],
    axis_names: Sequence[str],
    title: str,
    centroids: Mapping[int, Floats] | None = None,
) -> Figure:
    """Draw points of two columns on a plane, or of one column as a strip."""
    random = np.random.default_rng(0)
    is_strip = points.shape[1] == 1
    if is_strip:
        points = np.column_stack([points, random.uniform(-1, 1, len(points))])
    groups = np.zeros(len(points), dtype=np.int64) if labels is None else labels
    clusters, counts = np.unique(groups[groups != NOISE], return_counts=True)
    sizes = {int(clusters[i]): int(counts[i]) for i in greatest(counts, MAX_CLUSTERS)}
    centers = {
        c: np.append(at, 0) if is_strip else at for c, at in (centroids or {}).items() if c in sizes
    }

    notes = [f"{counted(len(points), 'row')}."]
    if len(points) > MAX_POINTS:
        notes.append(f"A random {MAX_POINTS:,} are drawn.")
    if len(clusters) > len(sizes):
        notes.append(f"The {len(sizes)} largest of {len(clusters):,} groups are named.")
    if centers:
        notes.append("Outlined shapes are centroids.")
    if is_strip:
        notes.append("Height is random, to keep points apart.")
    figure = page(title, [" ".join(notes)], height=260 if is_strip and len(sizes) < 15 else 470)
    axes = figure.add_subplot()
    axes.set_xlabel(fit(axis_names[0], 340, TEXT_SIZE))
    if is_strip:
        axes.set(ylim=(-1.4, 1.4), yticks=[])
        axes.spines["left"].set_visible(False)
    else:
        axes.set_ylabel(fit(axis_names[1], 340, TEXT_SIZE))
    axes.grid()

    # Shuffled, so that no cluster hides another by coming last; noise goes under them all.
    rows = random.permutation(len(points))[:MAX_POINTS]
    rows = rows[np.argsort(groups[rows] != NOISE, kind="stable")]
    _draw_points(axes, points[rows], groups[rows])
    if labels is None:
        return figure

    for cluster, center in centers.items():
        axes.plot(
            *center,
            marker=marker_of(cluster),
            markersize=11 if len(sizes) <= MAX_FULL_LABELS else 6,
            color=colour_of(cluster),
            markeredgecolor=INK,
            markeredgewidth=1.2,
        )
    n_noise = int(np.count_nonzero(labels == NOISE))
    draw_legend(axes, sizes | ({NOISE: n_noise} if n_noise else {}), names)
    lay_out(figure)
    purity = _purity(points, labels)
    anchors = {c: anchor_of(_purest(points, labels == c, purity), centers.get(c)) for c in sizes}
    label_clusters(axes, anchors, names, keep_clear=centers.values())
    return figure


def _draw_points(axes: Axes, points: Floats, labels: Ints) -> None:
    clusters, codes = np.unique(labels, return_inverse=True)
    colours = to_rgba_array([colour_of(cluster) for cluster in clusters.tolist()])
    shapes = [_shape(marker_of(cluster)) for cluster in clusters.tolist()]
    dots = axes.scatter(
        points[:, 0],
        points[:, 1],
        s=float(np.clip(550 / np.sqrt(max(len(points), 1)), 1.5, 36)),
        c=colours[codes],
        alpha=0.8,
        linewidths=0,
        rasterized=len(points) > MAX_VECTOR_POINTS,
    )
    dots.set_paths([shapes[code] for code in codes])


def _shape(marker: str) -> Path:
    style = MarkerStyle(marker)
    return style.get_path().transformed(style.get_transform())


def _purity(points: Floats, labels: Ints) -> Floats:
    """Return the share of each row's own cluster in its small square of the picture."""
    cells = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300) * _SQUARES
    squares = cells.astype(np.int64) @ [_SQUARES + 1, 1]
    own = np.unique(squares * (labels.max() + 2) + labels + 1, return_inverse=True)[1]
    purity: Floats = np.bincount(own)[own] / (np.bincount(squares)[squares] + 1)
    return purity


def _purest(points: Floats, is_member: Flags, purity: Floats) -> Floats:
    """A label must not stand where another cluster's rows are most."""
    return points[is_member & (purity >= min(purity[is_member].max(), _MOSTLY))]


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
            text = fit(text.removeprefix("Cluster ").partition(", ")[0], 50, SMALL_SIZE)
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
