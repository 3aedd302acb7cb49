"""Each row's silhouette, sorted within its cluster."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from app.core.cluster.predictor import NOISE
from app.core.errors import counted
from app.core.types import Floats, Ints
from app.formats.pictures.clusters import MAX_CLUSTERS, greatest, name_of, name_rows
from app.formats.pictures.colours import MUTED, colour_of
from app.formats.pictures.style import mark, page, picture, write_margin

MAX_STEPS = 300
# In points: every band is high enough for its name, and the rest is shared out by size.
LEAST_BAND = 9
GAP = 4
SHARED_HEIGHT = 280


@picture
def silhouette(values: Floats, labels: Ints, *, names: Mapping[int, str], title: str) -> Figure:
    """Draw a band per cluster and the overall mean. Noise and NaN have no silhouette."""
    scored = (labels != NOISE) & np.isfinite(values)
    values, labels = values[scored], labels[scored]
    every_cluster, sizes = np.unique(labels, return_counts=True)
    shown = greatest(sizes, MAX_CLUSTERS)
    clusters = every_cluster[shown].tolist()

    notes = [
        f"{counted(len(values), 'row')}. Near 1, a row sits well inside its cluster; "
        "below 0, it is nearer to another."
    ]
    if len(shown) < len(sizes):
        notes.append(
            f"The {len(shown)} largest of {len(sizes):,} clusters are drawn. The mean is of all."
        )
    if not scored.all():
        notes.append(f"Left out, as noise or unscored: {counted(int((~scored).sum()), 'row')}.")
    heights = LEAST_BAND + SHARED_HEIGHT * sizes[shown] / sizes[shown].sum()
    bottoms = np.cumsum(heights + GAP)
    total = SHARED_HEIGHT + (LEAST_BAND + GAP) * len(shown) + GAP
    figure = page(title, notes, height=total + 75)
    axes = figure.add_subplot()
    axes.set(xlim=(max(values.min(initial=0) - 0.05, -1), 1), ylim=(total, 0), xlabel="Silhouette")
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    axes.axvline(0, color=MUTED, linewidth=0.8)

    bands = [np.sort(values[labels == cluster])[::-1] for cluster in clusters]
    for cluster, band, bottom, height in zip(clusters, bands, bottoms, heights, strict=True):
        steps = band[np.linspace(0, len(band) - 1, min(len(band), MAX_STEPS)).round().astype(int)]
        edges = np.linspace(bottom - height, bottom, len(steps) + 1)
        axes.stairs(steps, edges, orientation="horizontal", fill=True, color=colour_of(cluster))
    middles = (bottoms - heights / 2).tolist()
    texts = [f"{name_of(c, names)} ({len(b):,})" for c, b in zip(clusters, bands, strict=True)]
    name_rows(axes, middles, clusters, texts)
    axes.set_ylabel("Cluster (rows)")
    write_margin(axes, middles, [f"mean {band.mean():z.2f}" for band in bands])
    if len(values):
        mark(axes, values.mean(), f"Mean {values.mean():z.3f}")
    return figure
