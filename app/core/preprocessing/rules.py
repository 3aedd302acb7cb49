"""The rules by which `prepare` leaves columns out and sees what kind of table it has, in order."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.errors import Notice, quote
from app.core.preprocessing.balancing import as_a_place, balanced, in_one_unit
from app.core.preprocessing.choices import Choice, encoders_of
from app.core.preprocessing.column_types.base import FEWEST_NAMES
from app.core.preprocessing.column_types.date import Date
from app.core.preprocessing.column_types.flag import Flag
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.column_types.tags import Tags
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.counts import FEWEST_COUNTS, look_like_counts
from app.core.preprocessing.draft import Draft
from app.core.preprocessing.missing import MOSTLY
from app.core.preprocessing.sampling import rows_to_decide_by
from app.core.types import Floats, Ints, silent

# A period has more rows than this.
_FEWEST_ROWS_IN_A_PERIOD = 10
_FEW_COLUMNS = 3
_CELLS_READ = 2_000_000
_NAME_OF_AN_ID = re.compile("(?i:id|no|nr|number|key|customer|user|account)")
_EARLIER_RESULT = re.compile(r"(?i:(kmeans[\W_]?)?cluster([\W_]?(id|label|name|number|\d+))?)")
_PHONE = re.compile(r"(?i:(.*[\W_])?(tele|cell)?(phone|mobile|fax|tel)([\W_].*)?)")
_SMALLEST_PHONE_NUMBER = 1e6
# In a log, there are this many rows for each id, or more.
_ROWS_FOR_AN_ID = 1.5


def _without_non_measures(draft: Draft) -> Draft:
    table, used, left_out = draft.table, encoders_of(draft.choices), {}
    for name in (each for each in used if not draft.options.is_forced(each) and len(used) > 1):
        if _EARLIER_RESULT.fullmatch(name):
            left_out[name] = Choice(None, "By its name, it is the result of an earlier clustering.")
        elif _are_phone_numbers(table, name):
            left_out[name] = Choice(None, "Phone numbers, which measure nothing.")
    return draft.changed(left_out) if len(left_out) < len(used) else draft


def _are_phone_numbers(table: Columns, name: str) -> bool:
    if not _PHONE.fullmatch(name[-100:]) or name not in table.number_positions:
        return False
    return bool(
        np.nanmedian(table.numbers[:, table.number_positions[name]]) > _SMALLEST_PHONE_NUMBER
    )


def _noting_a_log(draft: Draft) -> Draft:
    """A log has an id that repeats, or one row for each of a category's values on each date."""
    table, options, used = draft.table, draft.options, encoders_of(draft.choices)
    dates = [table.factorized(name)[1] for name, each in used.items() if each.is_time][:1]
    categories = (name for name, each in used.items() if each.layout == "indicators")
    others = [*categories, *[table.names[0]] * (table.names[0] not in table.vectors)]
    for name in () if options.derived else [*options.ids, *(others if dates else ())]:
        values, codes = table.factorized(name)
        if FEWEST_NAMES <= len(values) <= np.count_nonzero(codes >= 0) / _ROWS_FOR_AN_ID:
            is_an_id = name in options.ids and _NAME_OF_AN_ID.search(name)
            if is_an_id or (dates and _is_a_panel(codes, dates[0])):
                notice = Notice(
                    "looks_like_a_log",
                    f"The {table.n_rows:,} rows belong to {len(values):,} values of {quote(name)}, "
                    "and each row was clustered by itself.",
                    "To cluster those values instead, name the column in `group_by`.",
                    column=name,
                    remedy={"group_by": name},
                )
                return replace(draft, notices=[*draft.notices, notice])
    return draft


def _is_a_panel(codes: Ints, dates: Ints) -> bool:
    n_cells = (codes.max() + 1) * (dates.max() + 1)
    is_full = dates.max() > 1 and 2 * len(codes) >= n_cells >= len(codes)
    return bool(is_full and len(np.unique(codes * (dates.max() + 2) + dates)) == len(codes))


def _beside_text(draft: Draft) -> Draft:
    """Two categories lie further apart than any two topics, so a few would be the whole answer."""
    used = encoders_of(draft.choices)
    others = [each for each in used.values() if not each.is_opaque]
    are_labels = all(
        each.layout == "indicators" or isinstance(each, Flag | Date) for each in others
    )
    if not are_labels or len(others) == len(used) or len(others) > _FEW_COLUMNS:
        return draft
    free = [each for each in others if not draft.options.is_forced(each.name)]
    free = [each for each in free if each.name not in draft.options.column_weights]
    choice = Choice(None, "Beside free text it would hide the topics, so it is only in profiles.")
    return replace(draft.changed({each.name: choice for each in free}), described=free)


def _by_row(draft: Draft) -> Draft:
    """Series are compared by their shapes, and counts by their proportions."""
    table, options, used = draft.table, draft.options, encoders_of(draft.choices)
    if options.metric.is_series:
        draft = replace(draft, scale="rows")
    elif (
        options.scale is None and not options.metric.inapplicable and _are_counts(table, list(used))
    ):
        draft = replace(draft, scale="counts")
    if (options.scale or draft.scale) != "counts" and not options.metric.is_series:
        return draft
    # A step or a gene with two values is no category.
    numbers = (n for n in used if n in table.number_positions and n not in options.types)
    reason = (
        "A step of a series." if options.metric.is_series else "A count, as a share of its row."
    )
    return draft.changed({name: Choice(Number.of(table, name), reason) for name in numbers})


def _are_counts(table: Columns, names: list[str]) -> bool:
    if len(names) == 1 and table.is_sparse(names[0]):
        matrix: Any = table.vectors[names[0]]
        some = matrix.data[:: matrix.nnz // _CELLS_READ + 1]
        return matrix.min() >= 0 and look_like_counts(some, matrix.sum(axis=1), matrix.shape[1])
    positions = [table.number_positions[n] for n in names if n in table.number_positions]
    if len(positions) < max(len(names), FEWEST_COUNTS):
        return False
    sampled = rows_to_decide_by(table, names, None)
    rows = table.numbers[sampled[:: len(sampled) * len(names) // _CELLS_READ + 1]][:, positions]
    return look_like_counts(rows[rows != 0], rows.sum(axis=1), len(names))


def _without_emptiest(draft: Draft) -> Draft:
    """Leave out the columns that are mostly gaps, in the rows that are not so themselves."""
    gaps = {
        name: draft.table.gaps(name)
        for name, each in encoders_of(draft.choices).items()
        if not isinstance(each, Flag | Tags)
    }
    has_values = np.mean(list(gaps.values()), axis=0) <= MOSTLY if gaps else np.False_
    rows = has_values if has_values.any() else slice(None)
    return draft.changed(
        {
            name: Choice(None, f"It is empty in {is_gap.mean():.0%} of the rows.")
            for name, is_gap in gaps.items()
            if is_gap[rows].mean() > MOSTLY and not draft.options.is_forced(name)
        }
    )


def _without_periods(draft: Draft) -> Draft:
    """Leave out the categories that only name a stretch of time, such as a batch or a season."""
    table, encoders, periods = draft.table, encoders_of(draft.choices).values(), {}
    for date in (each for each in encoders if each.is_time):
        days = date.encode(table, silent)[:, 0]
        for name in (each.name for each in encoders if each.layout == "indicators"):
            if _are_periods(table.factorized(name)[1], days) and not draft.options.is_forced(name):
                periods[name] = Choice(None, f"It only names periods of {quote(date.name)}.")
    return draft.changed(periods)


def _are_periods(codes: Ints, days: Floats) -> bool:
    """Say if each value has a stretch of time to itself. Two that share a date do not."""
    known = (codes >= 0) & ~np.isnan(days)
    firsts, lasts = np.full(codes.max() + 1, np.inf), np.full(codes.max() + 1, -np.inf)
    np.minimum.at(firsts, codes[known], days[known])
    np.maximum.at(lasts, codes[known], days[known])
    order = np.argsort(firsts)[: np.count_nonzero(firsts <= lasts)]
    are_apart = (lasts[order[:-1]] < firsts[order[1:]]).all()
    return bool(are_apart and 1 < len(order) < np.count_nonzero(known) / _FEWEST_ROWS_IN_A_PERIOD)


def _for_the_metric(draft: Draft) -> Draft:
    metric, used = draft.options.metric, list(encoders_of(draft.choices))
    if draft.options.features or (taken := metric.choose_features(used)) == used:
        return draft
    unused = Choice(None, f"Metric {metric.name} takes only {' and '.join(map(quote, taken))}.")
    rest = draft.changed(dict.fromkeys(used, unused)).choices
    first = {name: draft.choices[name] for name in taken}
    return replace(draft, choices=first | {n: c for n, c in rest.items() if n not in first})


RULES: Sequence[Callable[[Draft], Draft]] = (
    _without_non_measures,
    _noting_a_log,
    _without_emptiest,
    _without_periods,
    _beside_text,
    _for_the_metric,
    in_one_unit,
    as_a_place,
    _by_row,
    balanced,
)
