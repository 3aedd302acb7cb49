"""The colour and the shape that stand for a cluster, which depend on its number alone."""

from matplotlib.colors import to_hex, to_rgb

from app.core.cluster.predictor import NOISE

INK = "#1f2933"
MUTED = "#5c6773"
FAINT = "#e6e9ed"
GREY = "#999999"

# From the palettes of Okabe and Ito and of Paul Tol, both made for colour-blind readers.
HUES = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#332288",
    "#999933",
    "#882255",
    "#44aa99",
)
BLUE, VERMILION = HUES[0], HUES[5]

# Each later round of the hues is mixed with this share of white, or of black if negative.
SHADES = (0.0, 0.4, -0.35, 0.2, -0.18)
# Nine shapes against ten hues, so that clusters of one hue differ in shape.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">")


def colour_of(cluster: int) -> str:
    if cluster == NOISE:
        return GREY
    turn, hue = divmod(cluster, len(HUES))
    shade = SHADES[turn % len(SHADES)]
    red, green, blue = (part * (1 - abs(shade)) + max(shade, 0) for part in to_rgb(HUES[hue]))
    return to_hex((red, green, blue))


def marker_of(cluster: int) -> str:
    return "*" if cluster == NOISE else MARKERS[cluster % len(MARKERS)]
