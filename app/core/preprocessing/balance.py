"""The transform and the weight that give each column a fair say."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from app.core.dependence import MOST_COLUMNS, binned, is_dependent, is_tied
from app.core.errors import quote
from app.core.points import LARGEST_VALUE, draw, replicas
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.detection import Choice, Step, gaps_of
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.missing import MOSTLY
from app.core.preprocessing.scaler import winsorized
from app.core.preprocessing.transforms import Log
from app.core.types import Floats, Ints

_ROWS_LOOKED_AT = 5_000
_MOST_SKEW = 1.5
# A column with no more values than this is a rating or a count, and has no tail to tame.
_FEW_VALUES = 10
# Standardising a column that is one value more often than this blows its other rows up.
_NEARLY_CONSTANT = 0.75
_LESSER_WEIGHT = 0.5
_NAME_OF_A_PERIOD = re.compile("(?i:year|month|quarter|week)")
_FEWEST_IN_ONE_UNIT = 8
# Columns of one stem are in one unit if this share of them span the same range, or if nearly all
# their deviations are within this factor.
_SHARE_WITH_ONE_RANGE, _LIKE_SPREADS = 0.25, 3


def without_emptiest(
    table: Columns, choices: dict[str, Choice], is_forced: Callable[[str], bool]
) -> dict[str, Choice]:
    """Leave out the columns that are mostly gaps, in the rows that are not so themselves."""
    gaps = {name: gaps_of(table, name) for name, choice in choices.items() if choice.encoder}
    has_values = np.mean(list(gaps.values()), axis=0) <= MOSTLY if gaps else np.False_
    rows = has_values if has_values.any() else slice(None)
    return choices | {
        name: Choice(None, f"It is empty in {is_gap.mean():.0%} of the rows.")
        for name, is_gap in gaps.items()
        if is_gap[rows].mean() > MOSTLY and not is_forced(name)
    }


def without_periods(
    table: Columns, choices: dict[str, Choice], is_forced: Callable[[str], bool]
) -> dict[str, Choice]:
    """Leave out the categories that only name a stretch of time, such as a batch or a season."""
    choices, encoders = dict(choices), [each.encoder for each in choices.values() if each.encoder]
    for date in (each for each in encoders if each.type == "date"):
        days = Encoder([date]).transform(table)[0][:, 0]
        order = np.argsort(days)[: np.count_nonzero(~np.isnan(days))]
        for name in (each.name for each in encoders if each.type == "category"):
            codes = table.factorized(name)[1][order]
            runs = codes[codes >= 0][np.flatnonzero(np.diff(codes[codes >= 0], prepend=-1))]
            is_period = len(set(runs)) == len(runs) < len(order) / _FEW_VALUES
            if is_period and not is_forced(name):
                choices[name] = Choice(None, f"It only names periods of {quote(date.name)}.")
    return choices


def in_one_unit(table: Columns, sampled: Ints, names: list[str]) -> list[str]:
    """Return the numeric columns that plainly measure one thing, as pixels or a day's hours do."""
    by_stem: dict[str, list[str]] = {}
    for name in names:
        by_stem.setdefault(re.sub(r"[\d\W_]+", "", name), []).append(name)
    same_unit = max(by_stem.values(), key=len, default=[])
    rows = table.numbers[sampled][:, [table.number_positions[name] for name in same_unit]]
    rows = rows[:, ~np.isnan(rows).all(axis=0)].clip(-LARGEST_VALUE, LARGEST_VALUE)
    if rows.shape[1] < _FEWEST_IN_ONE_UNIT:
        return []
    low, high = np.nanmin(rows, axis=0), np.nanmax(rows, axis=0)
    has_one_range = np.mean((low == low.min()) & (high == high.max())) >= _SHARE_WITH_ONE_RANGE
    narrow, wide = np.quantile(np.nanstd(rows, axis=0), [0.1, 0.9])
    extents = high - low
    is_alike = wide <= _LIKE_SPREADS * narrow and extents.max() <= 10 * np.median(extents)
    return same_unit if has_one_range or (is_alike and not _are_amounts(rows)) else []


def _are_amounts(rows: Floats) -> bool:
    """Spending in each month is in one unit too, but its long tails matter more."""
    skews = [_skew(column[~np.isnan(column)]) for column in rows.T[:MOST_COLUMNS]]
    return bool(np.median(skews) > _MOST_SKEW)


def balance(
    table: Columns, rows: Ints, choices: dict[str, Choice], same_unit: Collection[str]
) -> dict[str, Choice]:
    """Set each feature's transform and weight, for the scale `balanced`."""
    choices = dict(choices)
    encoders = {name: choice.encoder for name, choice in choices.items() if choice.encoder}
    n_plain = sum(not encoder.length for encoder in encoders.values())
    codes: dict[str, Ints] = {}
    deviations, discrete = {}, set()
    for name, encoder in encoders.items():
        if encoder.length and n_plain > 1:
            reason = "It counts as much as the other columns together."
            choices[name] = replace(choices[name], weight=Step(round(n_plain**0.5, 3), reason))
        elif encoder.type == "category":
            codes[name] = table.factorized(name)[1][rows]
            discrete.add(name)
        elif not encoder.length:
            column = Encoder([encoder]).transform(table)[0][rows, 0]
            codes[name] = binned(column)
            present = column[~np.isnan(column)].clip(-LARGEST_VALUE, LARGEST_VALUE)
            if len(present) and name in same_unit:
                deviations[name] = float(winsorized(present).std())
            elif len(present):
                choices[name] = _with_transform(choices[name], present)
                discrete |= {name} if is_tied(present) else set()

    usual = math.sqrt(np.mean(np.square([*deviations.values()] or [1]))) or 1
    for name, deviation in deviations.items():
        choices[name] = replace(choices[name], weight=Step(max(round(deviation / usual, 6), 1e-6)))
    # Where a number with many values can show groups by itself, a discrete column only has gaps.
    unrelated = "It goes with no other column, so it counts for less."
    reasons = dict.fromkeys(discrete & _unrelated(codes), unrelated)
    for name, encoder in encoders.items() if n_plain > 2 else ():
        if encoder.type == "date" or (name in discrete and _NAME_OF_A_PERIOD.fullmatch(name)):
            reasons[name] = "It says when, and not what a row is like, so it counts for less."
    for name, reason in reasons.items():
        weight = round(_LESSER_WEIGHT * choices[name].weight.value, 3)
        choices[name] = replace(choices[name], weight=Step(weight, reason))
    return choices


def sample(n_rows: int, weights: Floats | None) -> Ints:
    """Return the rows to decide by."""
    rows = np.arange(n_rows) if weights is None else replicas(weights, 1)
    return rows[draw(len(rows), _ROWS_LOOKED_AT, np.random.default_rng(0))]


def _unrelated(codes: dict[str, Ints]) -> set[str]:
    """Return the columns that go with no other, if some do."""
    if not 2 < len(codes) <= MOST_COLUMNS:
        return set()
    is_related = is_dependent(list(codes.values()))
    return set(np.compress(~is_related, list(codes)).tolist()) if is_related.any() else set()


def _with_transform(choice: Choice, column: Floats) -> Choice:
    counts = np.unique(column, return_counts=True)[1]
    share, skew = float(counts.max() / len(column)), _skew(column)
    is_number = choice.encoder is not None and choice.encoder.type == "number"
    if is_number and len(counts) > _FEW_VALUES and abs(skew) > _MOST_SKEW:
        # No transform can spread one value that most rows have.
        suits_a_log = share > 0.5 or abs(_skew(Log.of(column).transform(column))) <= _MOST_SKEW
        name, words = ("log", "ratios") if suits_a_log else ("quantile", "rank")
        reason = f"It has a long tail (skew {skew:.1f}), so it is compared by {words}."
        choice = replace(choice, transform=Step(name, reason))
    if share > _NEARLY_CONSTANT:
        reason = f"One value is in {math.floor(100 * share)}% of the rows, so it counts for less."
        weight = round(max(2 * math.sqrt(share * (1 - share)), 0.01), 3)
        choice = replace(choice, weight=Step(weight, reason))
    return choice


def _skew(column: Floats) -> float:
    """A few wild values do not make a tail."""
    offsets = winsorized(column) - winsorized(column).mean()
    offsets /= np.abs(offsets).max() or 1
    return float(np.mean(offsets**3) / (offsets.std() or 1) ** 3)
