import numpy as np
import pytest

from tests.support.harness import SIX, TWO_TRIOS, pointers, warning, warning_codes
from tests.support.samples import blobs, in_order_of_appearance

PEOPLE = [
    {"name": "Ada", "age": 20, "pay": 1_000, "city": "Oslo", "at": [0, 1]},
    {"name": "Ben", "age": 22, "pay": None, "city": "Oslo", "at": [0, 2]},
    {"name": "Cho", "age": 24, "pay": 2_000, "city": None, "at": [1, 1]},
    {"name": "Dev", "age": 60, "pay": 9_000, "city": "Rome", "at": [9, 8]},
    {"name": "Eve", "age": 62, "pay": 9_600, "city": "Rome", "at": [9, 9]},
]
WITH_GAP = [[0, None], *SIX.tolist()]


def test_the_default_features_are_numbers_and_vectors(direct):
    result = direct.cluster(data=PEOPLE, id_column="name", exclude=["pay"], n_clusters=2)
    assert result["features"] == ["age", "at[0]", "at[1]"]
    assert result["index"] == ["Ada", "Ben", "Cho", "Dev", "Eve"]
    assert result["centroids"][1] == [61, 9, 8.5]
    assert ': "city".' in warning(result, "columns_left_out")


def test_a_numeric_id_column_names_the_rows_and_is_no_feature(direct):
    result = direct.reduce(data=[[7, 0], [3, 1]], columns=[0, 1], id_column=0)
    assert (result["index"], result["features"]) == ([7, 3], ["1"])


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust"])
def test_text_becomes_indicators_that_are_never_scaled(direct, scale):
    result = direct.reduce(
        data=PEOPLE, features=["city", "age"], scale=scale, include=["covariance"]
    )
    assert result["features"] == ["city=Oslo", "city=Rome", "city=(missing)", "age"]
    assert result["mean"] == pytest.approx([0.4, 0.4, 0.2, 37.6])
    assert np.diag(result["covariance"])[:3] == pytest.approx([0.3, 0.3, 0.2])


@pytest.mark.parametrize(("missing", "filled"), [("mean", 5_400), ("median", 5_500)])
def test_gaps_are_filled(direct, missing, filled):
    result = direct.reduce(
        data=PEOPLE, features=["pay"], missing=missing, include=["reconstruction"]
    )
    assert result["reconstruction"][1] == pytest.approx([filled])
    assert '1 gap in "pay"' in warning(result, "gaps_filled")


def test_a_dropped_row_keeps_its_place_everywhere(direct):
    body = {"data": WITH_GAP, "missing": "drop"}
    include = ["silhouette_samples", "profiles"]
    clustered = direct.cluster(
        **body,
        method="affinity_propagation",
        preference=[9, *[-9] * 6],
        labels_true=[1, *TWO_TRIOS],
        include=include,
    )
    assert (clustered["labels"], clustered["exemplars"]) == ([None, *TWO_TRIOS], [1, 4])
    assert (clustered["n_samples"], clustered["scores"]["v_measure"]) == (6, 1)
    assert [profile["examples"][0] for profile in clustered["profiles"]] == [1, 4]
    assert "1 row" in warning(clustered, "rows_dropped")

    scored = direct.evaluate(**body, labels=clustered["labels"], include=include)
    assert scored["silhouette_samples"][0] is None
    assert scored["silhouette_samples"] == clustered["silhouette_samples"]
    assert scored["profiles"] == clustered["profiles"]
    assert direct.select_k(**body)["labels"] == clustered["labels"]
    reduced = direct.reduce(**body, include=["reconstruction"])
    assert reduced["embedding"] == [None, *direct.reduce(data=SIX)["embedding"]]
    assert reduced["reconstruction"][0] is None
    by_direction = direct.cluster(**body, metric="cosine", n_clusters=2)
    assert [label is None for label in by_direction["labels"]] == [True] * 2 + [False] * 5


def test_a_column_that_decides_every_distance_is_named_until_scaled(direct):
    body = {"data": PEOPLE, "features": ["age", "pay"], "missing": "mean", "n_clusters": 2}
    assert '"pay"' in warning(direct.cluster(**body), "dominant_column")
    assert "dominant_column" not in warning_codes(direct.cluster(**body, scale="standard"))
    assert "dominant_column" not in warning_codes(direct.cluster(**body, exclude=["age"]))


@pytest.mark.parametrize(
    ("body", "pointer", "words"),
    [
        ({}, "#/data/1/pay", "`missing`"),
        ({"features": ["age", "citi"]}, "#/features/1", '"city"'),
        ({"features": ["age", "age"]}, "#/features/1", "twice"),
        ({"features": []}, "#/features", "No column"),
        ({"exclude": ["wage"]}, "#/exclude/0", "wage"),
        ({"id_column": "city"}, "#/data/2/city", "no name"),
        ({"id_column": "at"}, "#/id_column", "lists"),
        ({"labels_true": "at"}, "#/labels_true", "lists"),
        ({"features": ["age"], "pca": 2}, "#/pca", "Lower `pca` to 1"),
        ({"data": [[1, None], [None, 2]], "missing": "drop"}, "#/missing", "Every row"),
        ({"data": [[1, None], [2, None]], "missing": "mean"}, "#/data", '"x1"'),
        ({"data": [{"v": [1, 2]}, {"v": [1]}]}, "#/data/1/v", "one length"),
    ],
)
def test_what_cannot_be_prepared_is_pointed_at(direct, body, pointer, words):
    refusal = direct.refusal("/cluster", **{"data": PEOPLE, "n_clusters": 1} | body)
    assert pointers(refusal) == [pointer]
    assert words in refusal["detail"]


def test_too_many_categories_are_refused_before_they_are_made(direct):
    rows = [{"word": f"w{number}"} for number in range(20_000)]
    assert (
        direct.refusal("/cluster", data=rows, features=["word"], n_clusters=2)["code"]
        == "too_large"
    )


def test_a_profile_gives_the_means_the_typical_rows_and_a_line(direct):
    body = {"data": PEOPLE, "id_column": "name", "features": ["age", "city"], "scale": "standard"}
    young, old = direct.cluster(**body, n_clusters=2, include=["profiles"])["profiles"]
    deviation = np.std([20, 22, 24, 60, 62])
    assert young["features"][1] == pytest.approx(
        {"feature": "age", "mean": 22, "overall_mean": 37.6, "effect": -15.6 / deviation}
    )
    assert young["examples"] == ["Ben", "Ada", "Cho"]
    assert old["summary"] == (
        "2 rows (40%): city=Rome in 100% (overall 40%), high age (61, overall 38)."
    )


def test_pca_under_cosine_ignores_the_lengths_of_rows(direct):
    rows, groups = blobs(0, 90, 12, 3)
    stretched = (rows + 5) * np.geomspace(1e-3, 1e3, 90)[:, None]
    result = direct.cluster(data=stretched, pca=4, metric="cosine", n_clusters=3)
    assert result["labels"] == in_order_of_appearance(groups)


def test_ids_that_were_sent_as_floats_and_may_have_merged_are_refused(direct):
    rows = [{"a": 1, "k": 1234567890123456789.0}, {"a": 5, "k": 1234567890123456790.0}]
    refusal = direct.refusal("/cluster", data=rows, id_column="k", n_clusters=2)
    assert pointers(refusal) == ["#/data/0/k"]


def test_a_profile_is_of_all_the_rows_noise_included(direct):
    rows, labels = [[0]] * 20 + [[10]] * 13 + [[100]] * 17, [0] * 20 + [1] * 13 + [-1] * 17
    [first, _] = direct.evaluate(data=rows, labels=labels, include=["profiles"])["profiles"]
    assert first["summary"].startswith("20 rows (40%)")
    [feature] = first["features"]
    assert feature["overall_mean"] == pytest.approx(np.mean(rows))
    assert feature["effect"] == pytest.approx(-np.mean(rows) / np.std(rows))
