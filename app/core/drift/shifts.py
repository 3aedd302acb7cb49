"""Testing each column, and the clusters' shares, for a shift.

A shift must be significant, after Bonferroni's correction for all the tests, and also large enough
to matter: among 100,000 rows, nearly any difference is significant.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.core.cluster.gaussians import Gaussians
from app.core.cluster.predictor import Predictor
from app.core.drift.histograms import Baseline, Histograms
from app.core.drift.two_sample import Difference, g_test, kolmogorov_smirnov, rank_sum
from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.types import Ints

_LEVEL_FOR_COLUMNS, _LEVEL_FOR_CLUSTERS = 0.02, 0.001
_LEAST_SHIFT = 0.04
# A fit suits its own rows better than fresh ones, so these two differ a little even with no drift.
_LEAST_SHIFT_OF_CLUSTERS, _LEAST_RISE_OF_OUTLIERS = 0.1, 0.15
_ROWS_PER_PARAMETER = 10

Aspect = Literal["values", "category", "unseen", "gaps"]


@dataclass(frozen=True)
class Shift:
    """The aspect of a column that differs most."""

    column: ColumnEncoder
    position: int
    """Which of the column's own features it is."""
    aspect: Aspect
    before: float
    """A mean for `values`, and a share of the rows otherwise."""
    after: float
    score: float
    """The largest difference in the share of rows: below any value, in any category, or in gaps."""
    p_value: float
    is_large: bool
    is_of_the_center: bool = False
    """Whether the values moved one way, and did not just spread or gather."""

    @property
    def drifted(self) -> bool:
        return self.is_large and self.p_value < _LEVEL_FOR_COLUMNS


def of_columns(baseline: Baseline, new: Histograms) -> list[Shift]:
    """Return one for each column, the worst first, with the p-values corrected."""
    old, encoder = baseline.histograms, baseline.encoder
    shifts, start, n_columns = [], 0, len(encoder.sources)
    bins, moved_on = np.cumsum(~encoder.indicators) - 1, dates_of_another_period(baseline, new)
    for column, stop in zip(
        encoder.sources, np.bincount(encoder.column_numbers).cumsum().tolist(), strict=True
    ):
        if column.layout == "indicators":
            found = [_of_categories(column, start, stop, old, new, n_columns)]
        else:
            n_tests = n_columns * (stop - start + 1)
            found = [_of_gaps(column, start, old, new, n_tests)] + [
                _of_values(column, start, feature, int(bins[feature]), old, new, n_tests)
                for feature in range(start, stop)
                if old.gaps[feature] < old.n_rows
                and new.gaps[feature] < new.n_rows
                and column.name not in moved_on
            ]
        shifts.append(max(found, key=_badness))
        start = stop
    return sorted(shifts, key=_badness, reverse=True)


def dates_of_another_period(baseline: Baseline, new: Histograms) -> set[str]:
    """Return the date columns that reach beyond the fit's. The passing of time is no drift."""
    owners = (each for each in baseline.encoder.owners if each.layout != "indicators")
    return {
        owner.name
        for owner, counts in zip(owners, new.counts, strict=True)
        if owner.is_time and counts[0] + counts[-1] > _LEAST_SHIFT * counts.sum()
    }


def can_judge_clusters(predictor: Predictor, n_rows: int) -> bool:
    """With fewer rows, fresh ones fall in other shares and further out than the fit's own did."""
    n_parameters = (predictor.clusters.max() + 1) * predictor.prototypes.n_columns
    if isinstance(predictor.mixture, Gaussians):
        n_parameters += predictor.mixture.whiteners.size
    return bool(n_rows >= _ROWS_PER_PARAMETER * n_parameters)


def clusters_have_shifted(old_sizes: Ints, new_sizes: Ints) -> bool:
    if not (old_sizes.any() and new_sizes.any()):
        return False
    distance, p_value = g_test(old_sizes, new_sizes)
    return distance >= _LEAST_SHIFT_OF_CLUSTERS and p_value < _LEVEL_FOR_CLUSTERS


def outliers_have_risen(n_old: int, of_old: int, n_new: int, of_new: int) -> bool:
    """Take the number of outliers and of rows, in the fit and now."""
    _, p_value = g_test(np.array([n_old, of_old - n_old]), np.array([n_new, of_new - n_new]))
    rise = n_new / of_new - n_old / of_old
    return rise >= _LEAST_RISE_OF_OUTLIERS and p_value < _LEVEL_FOR_CLUSTERS


def _badness(shift: Shift) -> tuple[bool, float]:
    return shift.drifted, shift.score


def _judged(found: Difference, n_tests: int) -> tuple[float, bool]:
    return min(found.p_value * n_tests, 1), found.distance >= _LEAST_SHIFT


def _of_values(
    column: ColumnEncoder,
    start: int,
    feature: int,
    row: int,
    old: Histograms,
    new: Histograms,
    n_tests: int,
) -> Shift:
    counts = old.counts[row], new.counts[row]
    distance, p_value = kolmogorov_smirnov(*counts)
    # Ranks see a shift of the mean sooner, but their test fails where most rows share one value.
    tie = int(np.add(*counts).argmax())
    if 2 * np.add(*counts)[tie] > np.sum(counts):
        # Finer bins would differ by construction, since the old rows placed their edges.
        sides = [np.array([c[:tie].sum(), c[tie], c[tie + 1 :].sum()]) for c in counts]
        p_value = 2 * min(p_value, g_test(*sides).p_value)
    else:
        p_value = 2 * min(p_value, rank_sum(*counts))
    before, after = (float(each.sums[feature] / each.counts[row].sum()) for each in (old, new))
    judged = _judged(Difference(distance, p_value), n_tests)
    steps = counts[0].cumsum() / counts[0].sum() - counts[1].cumsum() / counts[1].sum()
    is_one_way = min(steps.max(), -steps.min()) < distance / 2 and before != after
    return Shift(column, feature - start, "values", before, after, distance, *judged, is_one_way)


def _of_gaps(
    column: ColumnEncoder, feature: int, old: Histograms, new: Histograms, n_tests: int
) -> Shift:
    counts = [np.array([h.gaps[feature], h.n_rows - h.gaps[feature]]) for h in (old, new)]
    before, after = (float(each[0] / each.sum()) for each in counts)
    judged = _judged(g_test(*counts) if before or after else Difference(0, 1), n_tests)
    return Shift(column, 0, "gaps", before, after, abs(after - before), *judged)


def _of_categories(
    column: ColumnEncoder, start: int, stop: int, old: Histograms, new: Histograms, n_tests: int
) -> Shift:
    counts = []
    for each in old, new:
        known = np.append(np.rint(each.sums[start:stop]).astype(np.int64), each.gaps[start])
        counts.append(np.append(known, each.n_rows - known.sum()))
    before, after = counts[0] / old.n_rows, counts[1] / new.n_rows
    change = after - before
    # Of two that tie, the one that grew says more.
    most = int(np.argmax(np.abs(change) + 1e-9 * (change > 0)))
    aspects: dict[int, Aspect] = {stop - start: "gaps", stop - start + 1: "unseen"}
    return Shift(
        column,
        most,
        aspects.get(most, "category"),
        float(before[most]),
        float(after[most]),
        float(abs(change[most])),
        *_judged(g_test(*counts), n_tests),
    )
