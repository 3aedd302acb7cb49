import numpy as np
import pytest
from scipy import stats

from app.core.drift import shifts
from app.core.drift.histograms import Baseline
from app.core.drift.two_sample import g_test, kolmogorov_smirnov, rank_sum
from app.core.preprocessing.column_types.category import Category
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder

OLD, NEW = np.array([30, 50, 80, 40, 20]), np.array([10, 30, 50, 45, 25])
NAMES = ["normal", "skewed", "count", "mostly zero", "with gaps"]


def sample(rng, n_rows, shift=0.0):
    normal = rng.standard_normal((n_rows, len(NAMES)))
    normal[:, 0] += shift
    normal[:, 1] = np.exp(normal[:, 1])
    normal[:, 2] = rng.poisson(3, n_rows)
    normal[:, 3] *= rng.random(n_rows) < 0.1
    normal[rng.random(n_rows) < 0.2, 4] = np.nan
    return Columns(normal, NAMES, NAMES)


def baseline_of(table):
    return Baseline.of(table, Encoder([Number(name) for name in NAMES]))


def moved(baseline, table):
    found = shifts.of_columns(baseline, baseline.count(table))
    return [(each.column.name, each.aspect) for each in found if each.drifted]


def test_the_tests_on_counts_are_scipys_on_the_values():
    old, new = (np.repeat(np.arange(5), counts) for counts in (OLD, NEW))
    distance, p_value = kolmogorov_smirnov(OLD, NEW)
    theirs = stats.ks_2samp(old, new)
    assert distance == pytest.approx(theirs.statistic)
    assert theirs.pvalue <= p_value < 1.5 * theirs.pvalue
    ranked = stats.mannwhitneyu(old, new, use_continuity=False)
    assert rank_sum(OLD, NEW) == pytest.approx(ranked.pvalue)
    table = stats.chi2_contingency([OLD, NEW], lambda_="log-likelihood")
    assert g_test(OLD, NEW).p_value == pytest.approx(table.pvalue)


@pytest.mark.parametrize(("n_rows", "n_trials"), [(100, 200), (3_000, 100), (100_000, 3)])
def test_fresh_rows_seldom_raise_an_alarm(rng, n_rows, n_trials):
    alarms = [moved(baseline_of(sample(rng, 1_000)), sample(rng, n_rows)) for _ in range(n_trials)]
    assert sum(map(bool, alarms)) <= 0.05 * n_trials


def test_half_a_deviation_in_one_column_is_caught(rng):
    found = [moved(baseline_of(sample(rng, 500)), sample(rng, 1_000, 0.5)) for _ in range(40)]
    assert sum(each[:1] == [("normal", "values")] for each in found) >= 38


def test_a_wider_spread_and_more_gaps_are_drift_too(rng):
    new = sample(rng, 1_000)
    new.numbers[:, 0] *= 1.6
    new.numbers[:300, 4] = np.nan
    found = moved(baseline_of(sample(rng, 2_000)), new)
    assert sorted(found) == [("normal", "values"), ("with gaps", "gaps")]


def test_a_sure_difference_that_is_too_small_to_matter_is_no_drift(rng):
    baseline = baseline_of(sample(rng, 20_000))
    worst = shifts.of_columns(baseline, baseline.count(sample(rng, 100_000, 0.05)))[0]
    assert (worst.column.name, worst.p_value < 0.001, worst.drifted) == ("normal", True, False)


def test_the_counts_of_parts_add_up_to_those_of_the_whole(rng):
    baseline, table = baseline_of(sample(rng, 300)), sample(rng, 500)
    first, rest = (baseline.count(table.take(rows)) for rows in (slice(77), slice(77, 500)))
    for name, whole in vars(baseline.count(table)).items():
        np.testing.assert_allclose(getattr(first + rest, name), whole)


def test_a_small_fit_of_a_column_that_is_mostly_zero_raises_no_more_alarms(rng):
    def amounts(n_rows):
        shape = n_rows, len(NAMES)
        return Columns(rng.lognormal(size=shape) * (rng.random(shape) < 0.4), NAMES, NAMES)

    assert sum(bool(moved(baseline_of(amounts(200)), amounts(5_000))) for _ in range(100)) <= 5


def column(values):
    return Columns(np.array(values, float)[:, None], ["x"], ["x"])


@pytest.mark.parametrize("value", ["c7", "new"])
def test_few_rows_that_all_have_one_value_of_a_wide_category_are_drift(rng, value):
    def table(cells):
        return Columns(np.empty((len(cells), 0)), [], ["c"], texts={"c": cells})

    values = [f"c{number}" for number in range(50)]
    baseline = Baseline.of(table(values * 400), Encoder([Category("c", values)]))
    assert moved(baseline, table([value] * 200))
    fresh = (table(rng.choice(values, 200).tolist()) for _ in range(100))
    assert sum(bool(moved(baseline, each)) for each in fresh) <= 5


def test_one_huge_value_does_not_hide_a_change_among_the_small_ones(rng):
    old = column([0] * 4_900 + [*rng.uniform(10, 500, 99), 100_000])
    baseline = Baseline.of(old, Encoder([Number("x")]))
    assert moved(baseline, column(rng.uniform(10, 500, 1_000))) == [("x", "values")]


def test_rounding_is_no_drift():
    values = np.array([0.1, 0.2, 0.3, 0.1 + 0.2, 0.7] * 400)
    baseline = Baseline.of(column(values), Encoder([Number("x")]))
    assert not moved(baseline, column(values.astype(np.float32)))
