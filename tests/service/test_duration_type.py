"""The column type `duration`, from a fit to its predictions and drift."""

from datetime import timedelta

import numpy as np
import pytest

from tests.support.core import prepared, report

SECONDS = np.concatenate([np.arange(60, 660, 20), np.arange(5_400, 6_000, 20)])
CALLS = [{"talk": str(timedelta(seconds=each))} for each in SECONDS.tolist()]


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["0:05:22", "1:23:45", "00:00:01.5"], [322, 5_025, 1.5]),
        (["26:00:00", "9:00:00", "12:00:00"], [93_600, 32_400, 43_200]),
        (["1h 30m", "45 min", "2 days"], [5_400, 2_700, 172_800]),
        (["PT5M", "P1DT1H", "PT0.5S"], [300, 90_000, 0.5]),
        (["1 day, 2:00:00", "0 days 00:01:00", "0:00:02"], [93_600, 60, 2]),
    ],
)
def test_durations_are_detected_and_counted_in_seconds(cells, seconds):
    found = prepared({"c": cells}, prepare="auto")
    assert (report(found)[0].type, found.features.raw[:, 0].tolist()) == ("duration", seconds)


@pytest.mark.parametrize(
    "cells", [["09:15:00", "13:00:00", "17:45:10"], ["3D", "4D", "5S"], ["P1", "P2", "P3"]]
)
def test_times_of_day_and_codes_are_no_durations(cells):
    assert report(prepared({"c": cells}, prepare="auto"))[0].type == "category"


def test_a_model_of_durations_profiles_predicts_and_sees_drift(direct, name):
    fit = direct.cluster(
        data=CALLS, prepare="auto", n_clusters=2, save_as=name, include=["profiles"]
    )
    assert fit["labels"] == [0] * 30 + [1] * 30
    assert fit["profiles"][0]["traits"] == "short talk (0:05:50, overall 0:50:20)"
    assert direct.predict(name, data=[{"talk": "95 min"}, {"talk": "PT2M"}])["labels"] == [1, 0]
    assert direct.predict(name, data=[{"talk": 5_500}])["labels"] == [1]
    drift = direct.result(f"/models/{name}/drift", data=CALLS[30:])
    assert drift["feature_drift"][0]["change"] == "is longer (mean 1:34:50, was 0:50:20)"


@pytest.mark.parametrize("cell", ["5:22", "1,5 h", "soon"])
def test_a_cell_that_is_no_duration_is_refused_by_its_place(direct, cell):
    body = {"data": [*CALLS, {"talk": cell}], "types": {"talk": "duration"}, "n_clusters": 2}
    refusal = direct.refusal("/cluster", **body)
    assert (refusal["row"], refusal["column"]) == (60, "talk")
