"""A table of coloured cells with a row per cluster."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure

from app.core.arrays import Floats
from app.formats.pictures.clusters import name_rows
from app.formats.pictures.colours import INK
from app.formats.pictures.style import DPI, POINTS_PER_INCH, SMALL_SIZE, lay_out, page
from app.formats.pictures.text import fit, width_of

# In points.
COLUMN_NAME_WIDTH = 150
LEAST_TABLE_WIDTH = 400
KEY_HEIGHT = 150
LEAST_CELL_TEXT = 6

MAX_CELL_TEXTS = 1_000


def heatmap(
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
    room = axes.bbox.width * POINTS_PER_INCH / DPI / fills.shape[1] - 2
    written = [text for row in cells for text in row if text]
    longest = max(written, key=len, default="0")
    size = min(9.5, SMALL_SIZE * room / width_of(longest, SMALL_SIZE))
    if size < LEAST_CELL_TEXT or len(written) > MAX_CELL_TEXTS:
        return
    is_dark = fills[..., :3] @ (0.299, 0.587, 0.114) < 0.5
    for row, texts in enumerate(cells):
        for column, text in enumerate(texts):
            colour = "white" if is_dark[row, column] else INK
            if text:
                axes.text(column, row, text, size=size, color=colour, ha="center", va="center")
