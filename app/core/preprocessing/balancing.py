"""The rules of `prepare` that give each feature a fair say."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from app.core.dependence import MOST_COLUMNS, binned, is_dependent, is_tied
from app.core.errors import quote
from app.core.points import LARGEST_VALUE
from app.core.preprocessing.choices import Choice, Choices, Step, encoders_of
from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.preprocessing.column_types.date import Date
from app.core.preprocessing.column_types.flag import Flag
from app.core.preprocessing.column_types.longitude import place_in
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.column_types.tags import Tags
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.draft import Draft
from app.core.preprocessing.sampling import rows_to_decide_by
from app.core.preprocessing.scaler import winsorized
from app.core.preprocessing.transforms import Log
from app.core.types import Floats, Ints, silent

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


def in_one_unit(draft: Draft) -> Draft:
    table, options, used = draft.table, draft.options, list(encoders_of(draft.choices))
    rows = rows_to_decide_by(table, used, options.sample_weight)
    free = [name for name in used if name in table.number_positions and name not in options.types]
    free = [name for name in free if not isinstance(draft.choices[name].encoder, Flag | Date)]
    by_stem: dict[str, list[str]] = {}
    for name in free:
        stem = options.derived[name].source if name in options.derived else name
        by_stem.setdefault(re.sub(r"[\d\W_]+", "", stem), []).append(name)
    families = [names for names in by_stem.values() if _are_alike(table, rows, names)]
    choices = {
        name: Choice(
            Number.of(table, name),
            f"One of {len(names):,} columns in one unit, which keep their geometry.",
        )
        for names in families
        for name in names
    }
    units = [dict.fromkeys(names, 1.0) for names in families]
    return replace(draft.changed(choices), sampled=rows, in_one_unit=units)


def as_a_place(draft: Draft) -> Draft:
    """A degree of longitude is shorter than one of latitude, the more so near a pole."""
    table, place = draft.table, place_in(draft.table)
    if place is None or not set(place) <= encoders_of(draft.choices).keys():
        return draft
    north = np.nanmedian(np.abs(table.numbers[:, table.number_positions[place[0]]]))
    units = dict(zip(place, (1.0, max(math.cos(math.radians(north)), 0.01)), strict=True))
    reason = f"{' and '.join(map(quote, place))} are one place, measured on the ground."
    choices = {name: replace(draft.choices[name], reason=reason) for name in place}
    return replace(draft.changed(choices), in_one_unit=[*draft.in_one_unit, units])


def _are_alike(table: Columns, sampled: Ints, same_unit: list[str]) -> bool:
    """Say if numeric columns plainly measure one thing, as pixels or a day's hours do."""
    if len(same_unit) < _FEWEST_IN_ONE_UNIT:
        return False
    rows = table.numbers[sampled][:, [table.number_positions[name] for name in same_unit]]
    rows = rows[:, ~np.isnan(rows).all(axis=0)].clip(-LARGEST_VALUE, LARGEST_VALUE)
    if rows.shape[1] < _FEWEST_IN_ONE_UNIT:
        return False
    low, high = np.nanmin(rows, axis=0), np.nanmax(rows, axis=0)
    has_one_range = np.mean((low == low.min()) & (high == high.max())) >= _SHARE_WITH_ONE_RANGE
    narrow, wide = np.quantile(np.nanstd(rows, axis=0), [0.1, 0.9])
    extents = high - low
    is_alike = wide <= _LIKE_SPREADS * narrow and extents.max() <= 10 * np.median(extents)
    return bool(has_one_range or (is_alike and not _are_amounts(rows)))


def _are_amounts(rows: Floats) -> bool:
    """Spending in each month is in one unit too, but its long tails matter more."""
    skews = [_skew(column[~np.isnan(column)]) for column in rows.T[:MOST_COLUMNS]]
    return bool(np.median(skews) > _MOST_SKEW)


def balanced(draft: Draft) -> Draft:
    """Set each feature's transform and weight, unless the features are on one scale already."""
    options, encoders = draft.options, encoders_of(draft.choices)
    is_one_vector = [each.layout for each in encoders.values()] == ["vector"]
    is_one_family = list(draft.in_one_unit) == [dict.fromkeys(encoders, 1.0)]
    is_by_row = (options.scale or draft.scale) in ("rows", "counts")
    if is_one_vector or is_one_family or is_by_row or "transforms" in options.metric.inapplicable:
        return draft
    assert draft.sampled is not None
    choices = _balance(draft.table, draft.sampled, draft.choices, draft.in_one_unit)
    for name, derived in options.derived.items():
        if name in encoders and derived.weight != 1:
            weight = round(derived.weight * choices[name].weight.value, 3)
            choices[name] = replace(choices[name], weight=Step(weight, choices[name].weight.reason))
    if options.metric.scale:
        return draft.changed(choices)
    if options.scale not in (None, "balanced"):
        # Those weights undo only this scale.
        choices |= {n: replace(choices[n], weight=Choice.weight) for n in chain(*draft.in_one_unit)}
    return replace(draft, choices=choices, scale="balanced")


def _balance(
    table: Columns, rows: Ints, given: Choices, families: Sequence[Mapping[str, float]]
) -> dict[str, Choice]:
    choices, encoders = dict(given), encoders_of(given)
    n_plain = sum(not _is_an_embedding(encoder) for encoder in encoders.values())
    same_unit = set(chain(*families))
    codes: dict[str, Ints] = {}
    deviations, discrete = {}, set()
    for name, encoder in encoders.items():
        if _is_an_embedding(encoder) and n_plain > 1:
            reason = "It counts as much as the other columns together."
            choices[name] = replace(choices[name], weight=Step(round(n_plain**0.5, 3), reason))
        elif encoder.layout == "indicators":
            codes[name] = table.factorized(name)[1][rows]
            discrete.add(name)
        elif encoder.layout == "scalar":
            column = encoder.encode(table, silent)[rows, 0]
            codes[name] = binned(column)
            present = column[~np.isnan(column)].clip(-LARGEST_VALUE, LARGEST_VALUE)
            if len(present) and name in same_unit:
                deviations[name] = float(winsorized(present).std())
            elif len(present):
                choices[name] = _with_transform(choices[name], present)
                discrete |= {name} if is_tied(present) else set()

    for family in families:
        own = {name: deviations[name] * unit for name, unit in family.items() if name in deviations}
        usual = math.sqrt(np.mean(np.square([*own.values()] or [1]))) or 1
        for name, deviation in own.items():
            choices[name] = replace(
                choices[name], weight=Step(max(round(deviation / usual, 6), 1e-6))
            )
    # Where a number with many values can show groups by itself, a discrete column only has gaps.
    unrelated = "It goes with no other column, so it counts for less."
    reasons = dict.fromkeys(discrete & _unrelated(codes), unrelated)
    for name, encoder in encoders.items() if n_plain > 2 else ():
        if encoder.is_time or (name in discrete and _NAME_OF_A_PERIOD.fullmatch(name)):
            reasons[name] = "It says when, and not what a row is like, so it counts for less."
    for name, reason in reasons.items():
        weight = round(_LESSER_WEIGHT * choices[name].weight.value, 3)
        choices[name] = replace(choices[name], weight=Step(weight, reason))
    return choices


def _is_an_embedding(encoder: ColumnEncoder) -> bool:
    return encoder.layout == "vector" and not isinstance(encoder, Tags)


def _unrelated(codes: dict[str, Ints]) -> set[str]:
    """Return the columns that go with no other, if some do."""
    if not 2 < len(codes) <= MOST_COLUMNS:
        return set()
    is_related = is_dependent(list(codes.values()))
    return set(np.compress(~is_related, list(codes)).tolist()) if is_related.any() else set()


def _with_transform(choice: Choice, column: Floats) -> Choice:
    counts = np.unique(column, return_counts=True)[1]
    share, skew = float(counts.max() / len(column)), _skew(column)
    is_amount = choice.encoder is not None and choice.encoder.is_amount
    if is_amount and len(counts) > _FEW_VALUES and abs(skew) > _MOST_SKEW:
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
