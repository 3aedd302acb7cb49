"""Fonts, and users' text made fit to draw."""

import bisect
import functools
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from matplotlib import font_manager
from matplotlib.textpath import text_to_path

# Fonts for Chinese, Japanese and Korean, by the start of their file names, best first.
CJK_FILES = ("NotoSansCJK-Regular", "wqy-microhei", "wqy-zenhei", "Hiragino Sans GB", "msyh.")
# No line holds more, and measuring takes time for each character.
MAX_CHARACTERS = 240
# Controls, lone surrogates and unassigned code points include all that XML forbids.
UNPRINTABLE = {"Cc", "Cs", "Cn"}
# These would reverse the words that follow a name, such as its size.
DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
# Accents stack, so a letter with hundreds would be taller than the page.
ACCENTS = {"Mn", "Me"}
MAX_ACCENTS = 4


@functools.cache
def font_families() -> tuple[str, ...]:
    """Return the families in which to look for each character, in order.

    The system is searched afresh, since Matplotlib's cached list misses a font installed later.
    """
    installed = sorted(font_manager.findSystemFonts())
    for prefix in CJK_FILES:
        for path in installed:
            if Path(path).name.startswith(prefix):
                font_manager.fontManager.addfont(path)
                return "DejaVu Sans", font_manager.get_font(path).family_name, "sans-serif"
    return "DejaVu Sans", "sans-serif"


def width_of(text: str, size: float) -> float:
    """Return the width of one line, in points."""
    font = font_manager.FontProperties(size=size)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def fit(text: str, width: float, size: float) -> str:
    """Return the text as one printable line, at most `width` points wide.

    A long text loses its middle, because names that start alike tend to differ at the end.
    """
    if len(text) > MAX_CHARACTERS:
        text = _elide(text, MAX_CHARACTERS)
    line = " ".join("".join(_printable(text)).split()) or "(blank)"
    if width_of(line, size) <= width:
        return line
    kept = bisect.bisect(range(1, len(line)), width, key=lambda n: width_of(_elide(line, n), size))
    return _elide(line, kept)


def _printable(text: str) -> Iterator[str]:
    n_accents = 0
    for character in text:
        category = unicodedata.category(character)
        if category in ACCENTS:
            n_accents += 1
            if n_accents <= MAX_ACCENTS:
                yield character
        elif unicodedata.bidirectional(character) not in DIRECTION_CONTROLS:
            n_accents = 0
            yield " " if category in UNPRINTABLE else character


def _elide(text: str, kept: int) -> str:
    tail = kept // 3
    return f"{text[: kept - tail]}…{text[len(text) - tail :]}"
