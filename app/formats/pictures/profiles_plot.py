"""The features that set each cluster apart."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from app.core.arrays import Floats, Ints
from app.formats.pictures.clusters import MAX_CLUSTERS, greatest, name_of
from app.formats.pictures.heatmap import heatmap
from app.formats.pictures.style import picture

MAX_FEATURES = 16
# Colours stop deepening here, so that one outlying cluster does not bleach the others.
MAX_EFFECT = 3


@picture
def profiles(
    effects: Floats,
    *,
    cluster_ids: Sequence[int],
    names: Mapping[int, str],
    features: Sequence[str],
    title: str,
) -> Figure:
    """Draw `effects[cluster, feature]`: a mean less the overall mean, in standard deviations."""
    # A constant feature has no deviation to divide by, and sets nothing apart.
    effects = np.where(np.isfinite(effects), effects, 0)
    rows = greatest(np.abs(effects).max(axis=1), MAX_CLUSTERS)
    columns = _most_telling(np.abs(effects[rows]))
    shown = effects[np.ix_(rows, columns)]
    clusters = [cluster_ids[row] for row in rows]

    notes = ["How far each cluster's mean lies above (+) or below the overall mean."]
    if len(columns) < len(features):
        notes.append(f"The {len(columns)} most telling of {len(features):,} features are shown.")
    if len(rows) < len(cluster_ids):
        notes.append(f"The {len(rows)} most distinct of {len(cluster_ids):,} clusters are shown.")
    extent = float(np.clip(np.abs(shown).max(), 1, MAX_EFFECT))
    return heatmap(
        shown,
        [[_signed(effect) for effect in row] for row in shown],
        colour_map="RdBu_r",
        limits=(-extent, extent),
        clusters=clusters,
        row_names=[name_of(cluster, names) for cluster in clusters],
        column_names=[features[column] for column in columns],
        column_title="Feature",
        row_title="Cluster",
        key_title="Standard deviations",
        title=title,
        notes=notes,
    )


def _most_telling(strengths: Floats) -> Ints:
    """Choose every cluster's strongest feature before any cluster's second, and so on."""
    ranks = np.argsort(np.argsort(-strengths, axis=1, kind="stable"), axis=1)
    ranks[strengths == 0] = strengths.shape[1]
    order = np.lexsort((-strengths.max(axis=0), ranks.min(axis=0)))
    return np.sort(order[:MAX_FEATURES])


def _signed(effect: float) -> str:
    if abs(effect) < 0.05:
        return "0"
    text = f"{effect:+.1f}" if abs(effect) < 9.95 else f"{effect:+.0f}"
    return text.replace("-", "\N{MINUS SIGN}")
