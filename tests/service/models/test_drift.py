import numpy as np
import pytest

from tests.support.models import heaps, rename, use
from tests.support.samples import blobs, texts


def customers(seed, n_rows, *, raised=0, channels=("app", "web")):
    rng = np.random.default_rng(seed)
    pay = rng.normal(raised + 30 + 40 * rng.integers(2, size=n_rows), 5)
    cells = zip(pay, rng.normal(40, 9, n_rows), rng.choice(channels, n_rows).tolist(), strict=True)
    return {"columns": ["pay", "age", "channel"], "data": [list(row) for row in cells]}


@pytest.fixture(scope="module")
def model(direct):
    fields = {"features": ["pay", "age", "channel"], "n_clusters": 2, "save_as": "drifting"}
    return direct.cluster(**customers(0, 800), **fields)


def test_rows_from_the_same_source_have_not_drifted(direct, model):
    new = customers(1, 500)
    found, predicted = (use(direct, "drifting", route, **new) for route in ("drift", "predict"))
    assert (found["drifted"], found["summary"][:9]) == (False, "No drift:")
    assert found["outlier_share"] == np.mean(predicted["outliers"])
    assert found["clusters"] == [
        {"cluster": n, "fitted_share": size / 800, "share": predicted["labels"].count(n) / 500}
        for n, size in enumerate(model["sizes"])
    ]


@pytest.mark.parametrize(
    ("change", "column", "words"),
    [
        ({"raised": 10}, "pay", '"pay" is higher (mean '),
        ({"channels": ("app", "web", "web", "web")}, "channel", '"channel" is "web" in 7'),
        ({"channels": ("app", "web", "post")}, "channel", "a value that the fit never saw in 3"),
    ],
)
def test_the_summary_says_what_moved(direct, model, change, column, words):
    found = use(direct, "drifting", "drift", **customers(2, 1_000, **change))
    assert [each["drifted"] for each in found["feature_drift"]] == [True, False, False]
    assert (found["drifted"], found["feature_drift"][0]["feature"]) == (True, column)
    assert words in found["summary"]


def test_columns_that_change_only_together_show_in_the_clusters(direct, name, rng):
    rows = 10 * rng.integers(2, size=(1_000, 1)) + rng.standard_normal((1_000, 2))
    direct.cluster(data=rows, n_clusters=2, save_as=name)
    found = use(direct, name, "drift", data=rng.permuted(rows, axis=0))
    assert not any(each["drifted"] for each in found["feature_drift"])
    assert found["drifted"]
    assert "are outliers" in found["summary"]


def test_the_summary_is_one_line_whatever_the_names(covey, name):
    rows = np.tile(heaps(0, 50, 100), (10, 1))
    covey.cluster(data=rows, columns=["two\nlines"], n_clusters=3, save_as=name)
    rename(covey, name, {"0": "A\nB"})
    summary = use(covey, name, "drift", data=rows[rows[:, 0] < 9], columns=["two\nlines"])[
        "summary"
    ]
    assert "holds 100% of the rows (was 33%)" in summary
    assert "\n" not in summary


def test_texts_drift_by_their_words(direct, name):
    def notes(made):
        return [{"note": text} for text in made]

    direct.cluster(data=notes(texts(0, 300)[0]), types={"note": "text"}, n_clusters=3, save_as=name)
    fresh = texts(1, 600)[0]
    assert not use(direct, name, "drift", data=notes(fresh))["drifted"]
    assert "has the word" in use(direct, name, "drift", data=notes(fresh[::3]))["summary"]


def test_a_reduction_has_drift_in_its_columns_alone(direct, name):
    rows = blobs(0, 400, 3, 1)[0]
    direct.reduce(data=rows, save_as=name)
    found = use(direct, name, "drift", data=rows + np.array([0, 1, 0]))
    assert (found["drifted"], found["clusters"], found["outlier_share"]) == (True, [], None)


def test_the_outlier_radius_heeds_weights_and_the_fitted_rows_are_still_no_drift(direct, name, rng):
    rows = np.vstack([rng.standard_normal((200, 2)), 100 + rng.standard_normal((100, 2))])
    direct.cluster(data=rows, sample_weight=[1] * 200 + [0] * 100, n_clusters=1, save_as=name)
    assert use(direct, name, "predict", data=[[0, 0], [50, 50]])["outliers"] == [False, True]
    assert not use(direct, name, "drift", data=rows)["drifted"]
