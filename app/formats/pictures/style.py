"""What all pictures share: the look, the titled page, and the encoding."""

import functools
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, ParamSpec

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from app.formats.pictures.colours import FAINT, INK, MUTED
from app.formats.pictures.text import fit, font_families

# Lengths are in points. As SVG the page is 960 pixels wide, and as PNG 1,500.
POINTS_PER_INCH = 72
PAGE_WIDTH = 720
MARGIN = 14
DPI = 150
# For an SVG's dense layers: at this, even a page of random colours stays under 2 MB.
SVG_DPI = 110

TITLE_SIZE = 15
TEXT_SIZE = 10
SMALL_SIZE = 8.5

LOOK: dict[str, Any] = {
    "font.size": TEXT_SIZE,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.formatter.limits": (-4, 7),
    "axes.labelcolor": INK,
    "axes.labelpad": 7,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": FAINT,
    "legend.fontsize": SMALL_SIZE,
    "legend.frameon": False,
    "xtick.color": MUTED,
    "xtick.labelcolor": INK,
    "xtick.labelsize": SMALL_SIZE,
    "ytick.color": MUTED,
    "ytick.labelcolor": INK,
    "ytick.labelsize": SMALL_SIZE,
    "svg.fonttype": "none",
    # Without a salt, an SVG's ids are random.
    "svg.hashsalt": "covey",
}

Arguments = ParamSpec("Arguments")


@contextmanager
def _look() -> Iterator[None]:
    """Set Matplotlib's settings, which are global: draw on one thread at a time."""
    fonts = {"font.family": list(font_families())}
    with matplotlib.style.context(["default", LOOK | fonts]), warnings.catch_warnings():
        # A character that no font has is drawn as a box, and in SVG by the viewer's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def picture(plot: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Make a plot draw in the shared look, and return its figure laid out."""

    @functools.wraps(plot)
    def draw(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with _look():
            figure = plot(*args, **kwargs)
            lay_out(figure)
        return figure

    return draw


def page(title: str, notes: Sequence[str], *, height: float) -> Figure:
    """Return a figure with a title, a line for each note, and `height` points below them."""
    note_height = 14
    header = MARGIN + TITLE_SIZE + note_height * len(notes) + 6
    total = round(header + height)
    pad = MARGIN / POINTS_PER_INCH
    figure = Figure(
        figsize=(PAGE_WIDTH / POINTS_PER_INCH, total / POINTS_PER_INCH),
        dpi=DPI,
        layout=ConstrainedLayoutEngine(w_pad=pad, h_pad=pad * 0.7, rect=(0, 0, 1, height / total)),
    )
    FigureCanvasAgg(figure)
    left, baseline = MARGIN / PAGE_WIDTH, total - MARGIN - TITLE_SIZE
    heading = fit(title, PAGE_WIDTH - 3 * MARGIN, TITLE_SIZE)
    figure.text(left, baseline / total, heading, size=TITLE_SIZE)
    for line, note in enumerate(notes, start=1):
        figure.text(left, (baseline - 3 - line * note_height) / total, note, size=9, color=MUTED)
    return figure


def lay_out(figure: Figure) -> None:
    """Place the axes for good. Left on, the layout would shift a little at every encoding."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)


def mark(axes: Axes, x: float, text: str = "") -> None:
    """Draw a dashed upright line, with the text above it."""
    axes.axvline(x, color=INK, linestyle="--", linewidth=1.1)
    top = axes.get_xaxis_transform()
    axes.annotate(text, (x, 1), (0, 5), xycoords=top, textcoords="offset points", ha="center")


def write_margin(axes: Axes, positions: Sequence[float], texts: Sequence[str]) -> None:
    """Write each text to the right of the axes, level with its position."""
    margin = axes.secondary_yaxis("right")
    margin.set_ticks(positions, texts)
    margin.tick_params(length=0, pad=6)
    margin.spines["right"].set_visible(False)


def encode(figure: Figure, image_format: Literal["png", "svg"]) -> bytes:
    """Return the figure as a file. The same figure always gives the same bytes."""
    file = io.BytesIO()
    with _look(), warnings.catch_warnings(action="ignore"):
        if image_format == "png":
            figure.savefig(file, format="png", metadata={"Software": None})
        else:
            figure.savefig(
                file, format="svg", dpi=SVG_DPI, metadata={"Creator": None, "Date": None}
            )
    return file.getvalue()
