"""Types, transforms and weights: those that a caller gives, and those that `prepare` chooses."""

import numpy as np
import pytest
from scipy.stats import rankdata, skew
from sklearn.datasets import load_digits

from app.core.errors import CoreError
from tests.support.core import features, prepared
from tests.support.core import report as report_of

N = 200
RNG = np.random.default_rng(0)
BASE = {"a": RNG.normal(size=N).tolist(), "b": RNG.normal(size=N).tolist()}


def cycle(*values):
    return (list(values) * N)[:N]


def report(name, cells, **fields):
    return report_of(prepared(BASE | {name: cells}, prepare="auto", **fields))[-1]


@pytest.mark.parametrize(
    ("name", "cells", "kind", "transform"),
    [
        ("age", RNG.integers(18, 80, N).tolist(), "number", "none"),
        ("spend", RNG.lognormal(5, 1.5, N).tolist(), "number", "log"),
        ("balance", (-RNG.lognormal(5, 1.5, N)).tolist(), "number", "log"),
        ("score", (1_000 + RNG.lognormal(0, 1.5, N)).tolist(), "number", "quantile"),
        ("height", [1e6, *RNG.normal(170, 9, N - 1).tolist()], "number", "none"),
        ("price", cycle("1.5", "20", "7.25"), "number", "none"),
        ("member", cycle(True, False), "category", "none"),
        ("flag", cycle(0, 1), "category", "none"),
        ("StoreType", cycle(1, 2, 3), "category", "none"),
        ("lot", cycle("1001-1", "1002-2", "1003-3"), "category", "none"),
        ("area", cycle("01", "02", "10"), "category", "none"),
        ("mood", cycle("Agree", "Strongly disagree", "Neutral"), "ordinal", "none"),
        ("joined", cycle("2020-01-31", "2021-05-01T10:00:00Z", None), "date", "none"),
        ("joined", cycle("31/01/2020", "01/05/2021"), "date", "none"),
        ("joined", cycle("Jan 5, 2020", "Mar 17, 2021"), "date", "none"),
    ],
)
def test_a_column_gets_its_type_and_its_transform(name, cells, kind, transform):
    found = report(name, cells)
    assert (found.used, found.type, found.transform) == (True, kind, transform)


@pytest.mark.parametrize(
    ("name", "cells", "words"),
    [
        ("customer_id", RNG.permutation(N).tolist(), "ids"),
        ("mail", [f"u{n}@example.org" for n in range(N)], "Names or ids"),
        ("note", [f"called about order {n}" for n in range(N)], "Free text"),
        ("country", cycle("NO", None), "only one value"),
        ("fee", cycle(0.3, 0.1 + 0.2), "only one value"),
        ("fax", cycle(None), "no values"),
        ("refund", [*range(10), *[None] * (N - 10)], "empty in 95%"),
        ("paid", [*(f"{n}.5" for n in range(N - 1)), "N/A"], '"N/A" is not one'),
        ("left", cycle(*(f"2020-01-{n}" for n in range(10, 30)), "never"), '"never" is not one'),
        ("seen", cycle("01/02/2020", "03/04/2021"), "day or the month first"),
    ],
)
def test_a_column_that_says_nothing_is_left_out_with_the_reason(name, cells, words):
    found = report(name, cells)
    assert not found.used
    assert words in found.reason


def test_a_batch_that_only_names_a_period_is_left_out_and_the_date_counts_for_less():
    columns = BASE | {
        "day": cycle("2020-01-05", "2020-01-09", "2021-02-01"),
        "batch": cycle(*"aab"),
    }
    *_, day, batch = report_of(prepared(columns, prepare="auto"))
    assert (day.used, day.weight, batch.used) == (True, 0.5, False)


def test_the_callers_word_overrides_each_choice(rng):
    cells = rng.lognormal(5, 1.5, N).tolist()
    found = report("spend", cells, transforms={"spend": "none"}, column_weights={"spend": 3})
    assert (found.transform, found.weight) == ("none", 3)
    assert report("flag", cycle(0, 1), types={"flag": "number"}).type == "number"
    assert report("customer_id", list(range(N)), types={"customer_id": "number"}).used
    assert not report("spend", cells, column_weights={"spend": 0}).used


def test_numbers_categories_and_a_vector_get_an_equal_say(rng):
    columns = BASE | {
        "city": cycle(*"abcd"),
        "sex": cycle(*"fmm"),
        "v": rng.normal(0, [1, 5, 9], (N, 3)).tolist(),
    }
    found = prepared(columns, features=list(columns), scale="balanced").features
    variances = found.values.var(axis=0)
    assert np.bincount(found.preprocessor.encoder.column_numbers, variances) == pytest.approx(
        [1] * 5, abs=0.08
    )
    assert variances[-3:] / variances[-3] == pytest.approx(
        np.var(columns["v"], axis=0) / np.var(columns["v"], axis=0)[0]
    )


def test_pixels_keep_their_geometry():
    pixels = load_digits().data[:N]
    found = prepared(
        {f"px{n}": column for n, column in enumerate(pixels.T.tolist())}, prepare="auto"
    ).features
    assert found.values.tolist() == pixels[:, np.ptp(pixels, axis=0) > 0].tolist()


def test_rows_that_are_mostly_gaps_are_set_aside_and_their_columns_kept(rng):
    columns = {f"c{name}": [*rng.normal(size=50).tolist(), *[None] * 150] for name in "uvwxyz"}
    found = prepared({"a": BASE["a"]} | columns, prepare="auto").features
    assert (found.kept.tolist(), len(found.names)) == (list(range(50)), 7)


def test_dates_are_days_and_ordinals_are_ranks():
    columns = {"day": ["1970-01-02", "1970-01-31T12:00"], "size": ["L", "S"], "stars": [3, 1]}
    types = {"day": "date", "size": {"ordinal": ["S", "M", "L"]}, "stars": {"ordinal": [3, 2, 1]}}
    assert prepared(columns, types=types).features.raw.tolist() == [[1, 2, 0], [30.5, 0, 2]]


@pytest.mark.parametrize(
    ("cells", "kind", "words"),
    [
        (["2020-01-01", "soon"], "date", 'Row 1, column "c" holds "soon", which is not a date'),
        (["2020-01-01", "today"], "date", 'holds "today", which is not a date'),
        (["01/02/2020", "03/04/2020"], "date", "day or the month first"),
        (["1", "many"], "number", 'Row 1, column "c" holds "many", which is not a number'),
        (["S", "XL"], {"ordinal": ["S", "M"]}, 'Row 1, column "c" holds "XL"'),
        ([[1], [2]], "number", "holds lists"),
    ],
)
def test_a_cell_that_is_not_of_its_type_is_named(cells, kind, words):
    with pytest.raises(CoreError, match=words):
        prepared({"c": cells}, types={"c": kind})


@pytest.mark.parametrize("transform", ["log", "quantile"])
def test_a_transform_tames_skew_keeps_the_order_and_can_be_undone(rng, transform):
    column = np.append(rng.lognormal(5, 2, N), [0, 0, -3])[:, None]
    found = features(column, "standard", transforms={"x0": transform}, column_weights={"x0": 2})
    assert abs(skew(found.values[:, 0])) < 1 < skew(column[:, 0])
    assert found.values.std() == pytest.approx(2)
    assert rankdata(found.values).tolist() == rankdata(column).tolist()
    np.testing.assert_allclose(
        found.preprocessor.inverse_transform(found.values), column, atol=1e-8
    )


def test_rows_are_standardised_each_by_itself():
    found = features([[1, 2, 3], [100, 300, 500], [7, 7, 7]], "rows")
    rising = [-(1.5**0.5), 0, 1.5**0.5]
    np.testing.assert_allclose(found.values, [rising, rising, [0, 0, 0]], atol=1e-12)
    np.testing.assert_allclose(
        found.preprocessor.inverse_transform(found.values, found.raw), found.raw
    )


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust", "balanced"])
@pytest.mark.parametrize("missing", ["mean", "median"])
def test_whole_weights_scale_and_fill_as_repeated_rows_do(rng, scale, missing):
    rows, weights = rng.lognormal(size=(40, 2)), rng.integers(0, 4, 40)
    rows[::7, 0] = np.nan
    steps = {"missing": missing, "transforms": {"x1": "quantile"}}
    weighed = features(rows, scale, sample_weight=weights * 1.0, **steps).values
    repeated = features(np.repeat(rows, weights, axis=0), scale, **steps).values
    np.testing.assert_allclose(np.repeat(weighed, weights, axis=0), repeated, atol=1e-12)


def test_a_vector_is_one_column_among_a_rows_gaps():
    vectors = cycle([0.0] * 50, [1.0] * 50, None)
    assert prepared(BASE | {"v": vectors}, prepare="auto").features.kept is None


def test_prepare_decides_as_on_repeated_rows(rng):
    rows, weights = rng.lognormal(size=(2, 60)), np.where(np.arange(60) < 3, 50, 1)
    ours = prepared(
        dict(zip("ab", rows.tolist(), strict=True)), prepare="auto", sample_weight=weights.tolist()
    )
    theirs = prepared(
        dict(zip("ab", np.repeat(rows, weights, axis=1).tolist(), strict=True)), prepare="auto"
    )
    np.testing.assert_allclose(np.repeat(ours[1].values, weights, axis=0), theirs[1].values)
