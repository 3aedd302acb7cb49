"""Rows as points, in the colour and shape of their cluster."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path

from app.core.arrays import Floats, Ints
from app.core.cluster.base import NOISE
from app.errors import counted
from app.formats.pictures.clusters import MAX_CLUSTERS, greatest
from app.formats.pictures.colours import INK, colour_of, marker_of
from app.formats.pictures.scatter_names import (
    MAX_FULL_LABELS,
    anchor_of,
    draw_legend,
    label_clusters,
)
from app.formats.pictures.style import TEXT_SIZE, lay_out, page, picture
from app.formats.pictures.text import fit

MAX_POINTS = 200_000
MAX_VECTOR_POINTS = 1_500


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
    anchors = {c: anchor_of(points[labels == c], centers.get(c)) for c in sizes}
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
