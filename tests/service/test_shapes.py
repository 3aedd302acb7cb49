"""Profiles of clusters that were made without regard to each row's own level."""

import numpy as np
import pytest
from scipy.stats import zscore

WEEKS = [f"week{number}" for number in range(6)]


def stores(rng):
    """The small ones have a peak in the last week, and the large ones in the first."""
    shapes = 1 + np.repeat(np.eye(6)[[5, 0]], 20, axis=0) + rng.normal(0, 0.02, (40, 6))
    return shapes * np.repeat([10, 1_000], 20)[:, None] * rng.uniform(1, 2, (40, 1))


@pytest.mark.parametrize("fields", [{"scale": "rows"}, {"metric": "cosine"}])
@pytest.mark.parametrize("pca", [None, 3])
def test_a_profile_names_the_peak_and_not_the_level(direct, rng, fields, pca):
    body = {"data": stores(rng), "columns": WEEKS, "n_clusters": 2, "include": ["profiles"]}
    small, large = direct.cluster(**body, **fields, pca=pca)["profiles"]
    for profile, peak, other in (small, "week5", "week0"), (large, "week0", "week5"):
        assert f"high {peak} " in profile["summary"]
        assert f"low {other} " in profile["summary"]


def test_its_means_are_of_the_standardised_rows_and_the_centroids_of_the_amounts(direct, rng):
    rows = stores(rng)
    table = {"data": np.column_stack([rows, rows.sum(axis=1)]), "columns": [*WEEKS, "total"]}
    result = direct.cluster(
        **table, scale="rows", describe=["total"], n_clusters=2, include=["profiles"]
    )
    *weeks, total = result["profiles"][0]["features"]
    for each in weeks:
        shapes = zscore(rows, axis=1)[:, WEEKS.index(each["feature"])]
        assert [each["mean"], each["overall_mean"], each["effect"]] == pytest.approx(
            [shapes[:20].mean(), shapes.mean(), zscore(shapes)[:20].mean()]
        )
    assert total["mean"] == pytest.approx(rows[:20].sum(axis=1).mean())
    assert result["centroids"][0] == pytest.approx(rows[:20].mean(axis=0))
