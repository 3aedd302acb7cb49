"""Tables of coloured cells, with a row for each cluster: its profile, or its true classes."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure

from app.core.errors import counted
from app.core.types import Floats, Ints
from app.formats.pictures.clusters import MAX_CLUSTERS, greatest, name_of, name_rows
from app.formats.pictures.colours import INK
from app.formats.pictures.style import DPI, POINTS_PER_INCH, SMALL_SIZE, lay_out, page, picture
from app.formats.pictures.text import fit, width_of

MAX_FEATURES = 16
# Colours stop deepening here, so that one outlying cluster does not bleach the others.
MAX_EFFECT = 3

MAX_CLASSES = 50
# In a larger table, empty cells are left blank so that the others stand out.
MAX_CELLS_WITH_ZEROS = 50

# In points.
COLUMN_NAME_WIDTH = 150
LEAST_TABLE_WIDTH = 400
KEY_HEIGHT = 150
LEAST_CELL_TEXT = 6

MAX_CELL_TEXTS = 1_000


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
    return _heatmap(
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
    return _heatmap(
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


@picture
def breakdown(
    counts: Ints,
    sizes: Ints,
    *,
    column: str,
    values: Sequence[str],
    cluster_ids: Sequence[int],
    names: Mapping[int, str],
) -> Figure:
    """Draw `counts[cluster, value]` as shares of the clusters, with the values in their order."""
    rows, columns = greatest(sizes, MAX_CLUSTERS), greatest(counts.sum(axis=0), MAX_CLASSES)
    shares = 100 * counts[np.ix_(rows, columns)] / sizes[rows, None]
    notes = ["The share of each cluster's rows that has each value."]
    if shares.shape != counts.shape:
        notes.append("Only the largest clusters and the commonest values are shown.")
    clusters = [cluster_ids[row] for row in rows]
    return _heatmap(
        shares,
        [[f"{share:.0f}%" if share else "" for share in row] for row in shares],
        colour_map="Blues",
        limits=(0, shares.max() or 100),
        clusters=clusters,
        row_names=[name_of(cluster, names) for cluster in clusters],
        column_names=[values[each] for each in columns],
        column_title=fit(column, LEAST_TABLE_WIDTH, SMALL_SIZE),
        row_title="Cluster",
        key_title="Share of the cluster, %",
        title=f"Clusters by {column}",
        notes=notes,
    )


def _heatmap(
    values: Floats,
    cells: Sequence[Sequence[str]],
    *,
    colour_map: str,
    limits: tuple[float, float],
    clusters: Sequence[int],
    row_names: Sequence[str],
    column_names: Sequence[str],
    column_title: str,
    row_title: str,
    key_title: str,
    title: str,
    notes: Sequence[str],
) -> Figure:
    """Colour a cell by each value, and write `cells` in them if all the texts fit."""
    n_rows, n_columns = values.shape
    headings = [fit(name, COLUMN_NAME_WIDTH, SMALL_SIZE) for name in column_names]
    widest = max(width_of(heading, SMALL_SIZE) for heading in headings)
    is_level = widest + 6 <= LEAST_TABLE_WIDTH / n_columns
    angle = 0 if is_level else 45 if n_columns <= 25 else 90
    table_height = float(np.clip(44 * n_rows, KEY_HEIGHT, max(360, 14 * n_rows)))
    figure = page(title, notes, height=table_height + widest * np.sin(np.radians(angle)) + 60)

    grid = figure.add_gridspec(1, 2, width_ratios=(45, 1), wspace=0)
    axes = figure.add_subplot(grid[0])
    mesh = axes.pcolormesh(
        np.arange(n_columns + 1) - 0.5,
        np.arange(n_rows + 1) - 0.5,
        values,
        cmap=colour_map,
        vmin=limits[0],
        vmax=limits[1],
        edgecolors="white",
        linewidth=0.8,
    )
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.set(xlabel=column_title, ylabel=row_title)
    axes.set_xticks(
        range(n_columns),
        headings,
        rotation=angle,
        rotation_mode="anchor",
        ha="center" if is_level else "right",
        va="top" if is_level else "center",
    )
    axes.tick_params(axis="x", length=0, pad=6)
    name_rows(axes, range(n_rows), clusters, row_names)

    key = figure.add_subplot(grid[1])
    Colorbar(key, mesh).set_label(key_title, size=SMALL_SIZE)
    key.spines[:].set_visible(False)
    lay_out(figure)
    # A key as high as a long table would be hard to read.
    position = key.get_position()
    height = position.height * min(1, 1.5 * KEY_HEIGHT / table_height)
    key.set_position((position.x0, position.y1 - height, position.width, height))
    _write_cells(axes, cells, mesh.to_rgba(values))
    return figure


def _write_cells(axes: Axes, cells: Sequence[Sequence[str]], fills: Floats) -> None:
    cell_width = axes.bbox.width * POINTS_PER_INCH / DPI / fills.shape[1] - 2
    written = [text for row in cells for text in row if text]
    longest = max(written, key=len, default="0")
    size = min(9.5, SMALL_SIZE * cell_width / width_of(longest, SMALL_SIZE))
    if size < LEAST_CELL_TEXT or len(written) > MAX_CELL_TEXTS:
        return
    is_dark = fills[..., :3] @ (0.299, 0.587, 0.114) < 0.5
    for row, texts in enumerate(cells):
        for column, text in enumerate(texts):
            colour = "white" if is_dark[row, column] else INK
            if text:
                axes.text(column, row, text, size=size, color=colour, ha="center", va="center")
