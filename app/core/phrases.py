"""Numbers and texts as they are written in a sentence."""

import math

# A number in this range may be a year, which has no separator.
_FIRST_YEAR, _LAST_YEAR = 1_800, 2_200


def percent(share: float) -> str:
    """A half is rounded up, as a browser and a spreadsheet do."""
    return "under 1%" if 0 < share < 0.01 else f"{math.floor(100 * share + 0.5)}%"


def format_pair(first: float, second: float) -> tuple[str, str]:
    """Show two digits of the difference, so that years or timestamps do not read as equal."""
    decimals = 1 - math.floor(math.log10(abs(first - second) or 1))
    comma = "" if all(_FIRST_YEAR <= each <= _LAST_YEAR for each in (first, second)) else ","
    spec = f"z{comma}.{max(decimals, 0)}f" if -12 < decimals < 7 else ".4g"
    return format(first, spec), format(second, spec)


def cut(text: str, most: int) -> str:
    """Return the start of a text, on one line."""
    line = " ".join(text[: 10 * most].split())
    return line if len(line) <= most else f"{line[: most - 1]}…"
