"""The order of the rows never matters to preparation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.core import features, notice_codes, prepared, report


def days(numbers):
    return (np.datetime64("2024-01-01") + np.asarray(numbers)).astype(str).tolist()


def with_gaps(rng, cells, share):
    return [None if rng.random() < share else cell for cell in cells]


def borderline_table(rng, n):
    """A column for each rule of `prepare`, and where it has a threshold, one that is near it."""
    size, when = rng.normal(size=n), np.where(rng.random(n) < 0.99, 5, rng.integers(0, 11, n))
    words = ["late", "parcel", "refund", "broken", "thanks", "again", "never", "came"]
    columns = {
        "size": size,
        "skewed": rng.gamma(1.3, size=n),
        "ranked": 1_000 + rng.lognormal(0, 1.5, n),
        "mostly_zero": (rng.random(n) < 0.25) * rng.lognormal(size=n),
        "flag": size + rng.normal(0, n**0.5 / 3.5, n) > 0,
        "rating": rng.integers(1, 6, n),
        "region": rng.integers(1, 26, n),
        "month": rng.integers(1, 13, n),
        "tier": rng.choice(["gold", "silver", "bronze"], n),
        "batch": np.where(when < 5, "early", "late"),
        "mood": rng.choice(["never", "often", "always"], n),
        "city": np.char.add("c", rng.integers(0, 61, n).astype(str)),
        "price": rng.integers(1, 99, n).astype(str),
    } | {f"hour{each}": rng.normal(0, 1.18**each, n) for each in range(9)}
    return {name: cells.tolist() for name, cells in columns.items()} | {
        "when": days(when),
        "sparse": with_gaps(rng, rng.normal(size=n).tolist(), 2 / 3),
        "odd": ["N/A", *rng.normal(size=n - 1).astype(str).tolist()],
        "note": [" ".join(each) for each in rng.choice(words, (n, 4))[:, : rng.integers(3, 5)]],
        "weight": rng.lognormal(size=n).tolist(),
    }


def decisions(columns, **fields):
    preparation = prepared(columns, prepare="auto", describe=["note"], **fields)
    codes = [notice.code for notice in (*preparation.decisions.notices, *preparation.notices)]
    return (
        report(preparation),
        preparation.decisions.resolved(),
        codes,
        preparation.features.substitutions,
    )


def in_order(columns, order):
    return {name: [cells[row] for row in order] for name, cells in columns.items()}


@pytest.mark.parametrize(("n", "examples"), [(300, 5), (5_600, 1)])
def test_prepare_decides_the_same_for_shuffled_and_sorted_rows(n, examples):
    @settings(max_examples=examples)
    @given(seed=st.integers(0, 1_000), weights=st.sampled_from([None, "weight"]))
    def check(seed, weights):
        rng = np.random.default_rng(seed)
        columns = borderline_table(rng, n)
        fields = {"sample_weight": weights, "types": {"note": "text"}}
        expected = decisions(columns, **fields)
        for order in rng.permutation(n), np.argsort(columns["tier"]), np.argsort(columns["size"]):
            assert decisions(in_order(columns, order), **fields) == expected

    check()


@pytest.mark.parametrize(
    ("when", "is_used"),
    [
        ([0, *[1] * 297, 2, 3], True),
        (np.arange(300) // 7, True),
        (np.arange(300) // 10, False),
    ],
)
def test_a_category_names_periods_only_if_no_date_has_two_of_its_values(when, is_used):
    columns = {"tier": np.repeat(["a", "b", "c"], 100).tolist(), "when": days(when)}
    for order in range(300), np.random.default_rng(0).permutation(300):
        assert report(prepared(in_order(columns, order), prepare="auto"))[0].used == is_used


@pytest.mark.parametrize("scale", ["robust", "balanced"])
@pytest.mark.parametrize("transform", ["log", "quantile"])
def test_uneven_weights_give_the_same_features_in_any_order(rng, scale, transform):
    rows, weights, order = rng.lognormal(size=(80, 2)), rng.random(80), rng.permutation(80)
    steps = {"scale": scale, "transforms": {"x0": transform}}
    expected = features(rows, sample_weight=weights, **steps).values[order]
    found = features(rows[order], sample_weight=weights[order], **steps).values
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_dominant_column_is_seen_wherever_its_large_values_are(rng):
    rows = rng.normal(size=(3_000, 2))
    rows[1::2, 1] *= 100
    assert notice_codes(prepared(dict(zip("abcdefgh", rows.T.tolist(), strict=False)))) == [
        "dominant_column"
    ]
