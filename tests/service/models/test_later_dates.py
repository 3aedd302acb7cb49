"""Next month's rows have next month's dates, which is no news."""

import numpy as np
import pytest


def orders(seed, first_day, n_days=31, visits=0):
    rng = np.random.default_rng(seed)
    old = np.arange(1_000) % 2
    days = np.datetime64(first_day) + rng.integers(0, n_days, 1_000)
    columns = rng.normal(25 + 40 * old, 4), rng.normal(20 - 15 * old + visits, 2), days.astype(str)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return {"data": [*map(list, rows)], "columns": ["age", "visits", "day"]}


@pytest.mark.parametrize("fields", [{"n_clusters": 2}, {"n_clusters": 4}, {"method": "hdbscan"}])
@pytest.mark.parametrize("first_day", ["2025-04-01", "2025-03-20", "2027-01-01", "2025-01-01"])
def test_another_period_makes_no_outliers_and_no_drift(direct, name, fields, first_day):
    direct.cluster(**orders(0, "2025-03-01"), prepare="auto", **fields, save_as=name)
    later = orders(1, first_day)
    found = direct.predict(name, **later)
    assert np.mean(found["outliers"]) < 0.03
    young, old = (set(found["labels"][start::2]) - {-1} for start in (0, 1))
    assert young
    assert young.isdisjoint(old)
    assert not direct.result(f"/models/{name}/drift", **later)["drifted"]


def test_what_else_has_changed_still_shows(direct, name):
    direct.cluster(**orders(0, "2025-03-01"), prepare="auto", n_clusters=2, save_as=name)
    for rows, moved in (
        (orders(1, "2025-04-01", visits=20), "visits"),
        (orders(1, "2025-03-20", 9), "day"),
    ):
        drift = direct.result(f"/models/{name}/drift", **rows)
        assert [each["feature"] for each in drift["feature_drift"] if each["drifted"]] == [moved]
        assert (drift["outlier_share"] > 0.5) == (moved == "visits")


def test_a_later_date_is_in_the_latest_cluster(direct, name):
    days = [[f"{year}-06-0{day}"] for year in (2020, 2022, 2024) for day in (1, 2)]
    direct.cluster(
        data=days, columns=["joined"], types={"joined": "date"}, n_clusters=3, save_as=name
    )
    found = direct.predict(name, data=[{"joined": "2026-01-01"}, {"joined": "2019-01-01"}])
    assert found["labels"] == [2, 0]
