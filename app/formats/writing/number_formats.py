"""A workbook's number as its cell shows it, in English (ECMA-376 part 1, 18.8.30 and 18.8.31)."""

import functools
import operator
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

Code = str | int
"""A number format, or the id of a built-in one."""

_BUILT_IN: dict[Code, str] = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    **dict.fromkeys([5, 6], "$#,##0;($#,##0)"),
    **dict.fromkeys([7, 8], "$#,##0.00;($#,##0.00)"),
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    # These follow the reader's locale, which the file does not name.
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd"),
    22: "yyyy-mm-dd hh:mm",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    **dict.fromkeys([20, 32, 34], "h:mm"),
    **dict.fromkeys([21, 33, 35], "h:mm:ss"),
    **dict.fromkeys([37, 38], "#,##0;(#,##0)"),
    **dict.fromkeys([39, 40], "#,##0.00;(#,##0.00)"),
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
}
_LONGEST_CODE = 255
_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^]]*]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+(?:\.0+)?|.', re.I | re.S
)
_OF_TIME = re.compile(r"[ymdhs]|\[(?:h+|m+|s+)]", re.I).match
_CONDITION = re.compile(r"\[([<>=]{1,2})(-?[0-9]+(?:\.[0-9]+)?)]").fullmatch
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_PLACES = {"0": "0", "?": " ", "#": ""}
"""What each digit's place shows when the number has no digit for it."""
_CALENDAR = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_ROUNDING = Context(prec=1_000, rounding=ROUND_HALF_UP)


def shown(number: float, code: Code, *, is_1904: bool = False) -> str:
    """A fraction, or a number that its format hides or cannot show, is given in full."""
    general = _general(number)
    try:
        tokens, sign = _section(_sections(code), number)
        if any(map(_OF_TIME, tokens)):
            text = _as_time(number, tokens, is_1904)
        else:
            text = _as_number(Decimal(general).copy_abs(), tokens, sign)
    except (ArithmeticError, ValueError):
        return general
    return text.strip() or general


def _general(number: float) -> str:
    """A sheet shows 15 digits, but a 16th may be part of an id."""
    return str(int(number)) if number.is_integer() and abs(number) < 2**53 else f"{number:.15G}"


@functools.lru_cache(1_000)
def _sections(code: Code) -> list[list[str]]:
    text = _BUILT_IN.get(code, "General") if isinstance(code, int) else code
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(text[:_LONGEST_CODE]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    # The others are for text.
    return [tokens for tokens in sections[:3] if "@" not in tokens]


def _section(sections: Sequence[list[str]], number: float) -> tuple[list[str], str]:
    """Return the section that applies, and the sign that it does not write itself."""
    usual = [[], [(">=", "0")], [(">", "0"), ("<", "0")]][max(len(sections) - 1, 0)]
    for position, tokens in enumerate(sections):
        own = [found.groups() for found in map(_CONDITION, tokens) if found]
        if all(
            _COMPARISONS.get(relation, operator.ne if relation == "<>" else operator.eq)(
                number, float(bound)
            )
            for relation, bound in own or usual[position : position + 1]
        ):
            return tokens, "-" * (number < 0 and position == 0)
    return ["General"], "-" * (number < 0)


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    # A colour, a condition and padding show nothing.
    return {'"': token[1:-1], "\\": token[1:], "[": "", "_": "", "*": ""}.get(token[0], token)


def _as_number(size: Decimal, tokens: list[str], sign: str) -> str:
    places = [n for n, token in enumerate(tokens) if token in _PLACES]
    if not places:
        words = (_general(float(size)) if t.lower() == "general" else _literal(t) for t in tokens)
        return sign + "".join(words)
    if "/" in tokens and "?" in tokens:
        raise ValueError("A fraction")
    end = next((n for n, t in enumerate(tokens) if t.lower() in ("e+", "e-")), len(tokens))
    point = tokens.index(".") if "." in tokens[:end] else end
    last = max(n for n in places if n < end)
    # A comma among the digits groups them, and one after them divides by a thousand.
    size = size.scaleb(2 * tokens.count("%") - 3 * tokens[last:end].count(","))
    whole, fraction = (
        [t for t in part if t != ","] for part in (tokens[:point], tokens[point:end])
    )
    n_whole, n_decimals = (sum(t in _PLACES for t in part) for part in (whole, fraction))
    power = ""
    if end < len(tokens):
        step = max(n_whole, 1)
        exponent = size and Context(n_decimals + step, ROUND_HALF_UP).plus(size).adjusted()
        exponent = int(exponent) // step * step
        size, letter, plus = size.scaleb(-exponent), tokens[end][0], tokens[end][1]
        power = letter + ("-" if exponent < 0 else plus.strip("-"))
        power += _filled(tokens[end + 1 :], str(abs(exponent)))
    size = _ROUNDING.quantize(size, Decimal(1).scaleb(-n_decimals))
    digits, _, decimals = f"{size:f}".partition(".")
    digits = digits.lstrip("0").zfill(whole.count("0"))
    if "," in tokens[places[0] : min(point, last)]:
        digits = re.sub(r"(?<=.)(?=(?:...)+$)", ",", digits)
    given = iter(decimals.rstrip("0"))
    after = "".join(next(given, _PLACES[t]) if t in _PLACES else _literal(t) for t in fraction)
    return sign * bool(size) + _filled(whole, digits) + after + power


def _filled(tokens: Sequence[str], digits: str) -> str:
    """Digits fill the places from the right, and the first place takes all that are left."""
    first = next((n for n, token in enumerate(tokens) if token in _PLACES), None)
    parts = []
    for position, token in reversed(list(enumerate(tokens))):
        if token in _PLACES:
            cut = 0 if position == first else -1
            parts.append(digits[cut:] or _PLACES[token])
            digits = digits[:cut]
        else:
            parts.append(_literal(token))
    return "".join(reversed(parts)) + digits


def _as_time(days: float, tokens: list[str], is_1904: bool) -> str:
    span = timedelta(milliseconds=round(abs(days) * 86_400_000))
    # Excel counts a 29 February 1900, which never was.
    start = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 31 if 0 < days < 61 else 30)
    keys = [token.lower() for token in tokens]
    units = {n: key.lstrip("[")[0] for n, key in enumerate(keys) if _OF_TIME(key)}
    is_span = any(keys[n][0] == "[" for n in units)
    at = start - span if days < 0 and not is_span else start + span
    has_halves = "am/pm" in keys or "a/p" in keys
    values = {"m": at.month, "d": at.day, "h": (at.hour % 12 or 12) if has_halves else at.hour}
    parts, order = list(map(_literal, tokens)), ["", *units.values(), ""]
    for rank, (position, unit) in enumerate(units.items()):
        key, _, decimals = keys[position].partition(".")
        if key[0] == "[":
            text = str(int(span.total_seconds() // _SECONDS[unit])).zfill(len(key) - 2)
        elif unit == "y" or (len(key) > 2 and unit in "md"):
            name = at.strftime(_CALENDAR.get(key) or _CALENDAR[unit * 4])
            text = name[0] if key == "mmmmm" else name
        elif unit == "s":
            text = str(at.second).zfill(len(key)) + f".{at:%f}"[: len(decimals) + bool(decimals)]
        else:
            is_minute = unit == "m" and (order[rank] == "h" or order[rank + 2] == "s")
            text = str(at.minute if is_minute else values[unit]).zfill(len(key))
        parts[position] = text
    for position, key in enumerate(keys):
        if key in ("am/pm", "a/p"):
            parts[position] = tokens[position].split("/")[at.hour >= 12]
    return "-" * (days < 0 and is_span) + "".join(parts)
