"""Choosing the clusters that fit in a picture, and naming them."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from app.core.cluster.predictor import NOISE
from app.core.types import Floats, Ints
from app.formats.pictures.colours import colour_of, marker_of
from app.formats.pictures.style import SMALL_SIZE
from app.formats.pictures.text import fit

# The most clusters that one picture names.
MAX_CLUSTERS = 60
NAME_WIDTH = 150


def name_of(cluster: int, names: Mapping[int, str], width: float = NAME_WIDTH) -> str:
    default = "Noise" if cluster == NOISE else f"Cluster {cluster}"
    return fit(names.get(cluster, default), width, SMALL_SIZE)


def greatest(weights: Floats | Ints, limit: int) -> Ints:
    """Return the positions of the greatest weights, in their first order."""
    return np.sort(np.argsort(-weights, kind="stable")[:limit])


def name_rows(
    axes: Axes, positions: Sequence[float], clusters: Sequence[int], texts: Sequence[str]
) -> None:
    """Label the vertical axis with each cluster's text and its coloured shape."""
    axes.set_yticks(positions, texts)
    axes.tick_params(axis="y", length=0, pad=18)
    figure = axes.get_figure(root=True)
    beside = offset_copy(axes.get_yaxis_transform(), figure, x=-9, units="points")
    for position, cluster in zip(positions, clusters, strict=True):
        axes.plot(
            0,
            position,
            marker=marker_of(cluster),
            markersize=6,
            color=colour_of(cluster),
            transform=beside,
            clip_on=False,
            scalex=False,
            scaley=False,
        )
