"""How the known classes fall into the clusters."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from app.core.arrays import Ints
from app.errors import counted
from app.formats.pictures.clusters import MAX_CLUSTERS, greatest, name_of
from app.formats.pictures.heatmap import heatmap
from app.formats.pictures.style import picture

MAX_CLASSES = 50
# In a larger table, empty cells are left blank so that the others stand out.
MAX_CELLS_WITH_ZEROS = 50


@picture
def contingency(
    counts: Ints,
    *,
    classes: Sequence[str],
    cluster_ids: Sequence[int],
    names: Mapping[int, str],
    title: str,
) -> Figure:
    """Draw `counts[class, cluster]`, with a row per cluster and a column per class."""
    sizes = counts.sum(axis=0)
    rows = greatest(sizes, MAX_CLUSTERS)
    table = counts.T[rows]
    columns = greatest(table.sum(axis=0), MAX_CLASSES)
    # Ordered by their main cluster, classes that match the clusters form a diagonal.
    columns = columns[np.argsort(table[:, columns].argmax(axis=0), kind="stable")]
    table = table[:, columns]
    clusters = [cluster_ids[row] for row in rows]

    notes = [
        f"{counted(int(sizes.sum()), 'row')}, by cluster and class. "
        "The darker a cell, the more of its cluster it holds."
    ]
    if len(rows) < len(cluster_ids):
        notes.append(f"The {len(rows)} largest of {len(cluster_ids):,} clusters are shown.")
    if len(columns) < len(classes):
        notes.append(f"The {len(columns)} commonest of {len(classes):,} classes are shown.")
    zero = "0" if table.size <= MAX_CELLS_WITH_ZEROS else ""
    shares = 100 * table / np.maximum(sizes[rows, None], 1)
    return heatmap(
        shares,
        [[f"{count:,}" if count else zero for count in row] for row in table],
        colour_map="Blues",
        limits=(0, shares.max() or 100),
        clusters=clusters,
        row_names=[f"{name_of(cluster_ids[row], names)} ({sizes[row]:,})" for row in rows],
        column_names=[classes[column] for column in columns],
        column_title="Class",
        row_title="Cluster (rows)",
        key_title="Share of the cluster, %",
        title=title,
        notes=notes,
    )
