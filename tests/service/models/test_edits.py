"""Merges and splits, and all that has to follow them."""

import io

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from app.errors import CoveyError
from app.service.models import catalog, importing

RNG = np.random.default_rng(0)
GROUPS = np.repeat([0, 1, 2, 3], [60, 40, 50, 30])
# Groups 2 and 3 lie close together.
CENTERS = np.array([[0, 0], [60, 0], [0, 60], [12, 72]])
ROWS = CENTERS[GROUPS] + RNG.normal(size=(180, 2)) + 5
THREE = {"n_clusters": 3}
METHODS = {
    "kmeans": THREE,
    "gaussian_mixture": {"method": "gaussian_mixture"} | THREE,
    "kmedoids under gower": {"method": "kmedoids", "metric": "gower"} | THREE,
    "agglomerative": {"method": "agglomerative", "metric": "manhattan", "linkage": "average"}
    | THREE,
    "dbscan": {"method": "dbscan", "eps": 20},
    "auto with pca": {"method": "auto", "pca": 2, "scale": "standard"} | THREE,
    "latent_class": {"method": "latent_class"} | THREE,
    "haversine": {"metric": "haversine", "columns": ["lat", "lon"]} | THREE,
}


def labels_of(direct, name, rows=ROWS, **body):
    return np.array(direct.predict(name, data=rows, **body)["labels"])


def mixed_table():
    plans = np.array(["a", "b", "a", "c"])[GROUPS].tolist()
    ages = [None if n % 7 == 0 else 20.0 + 9 * g + n % 5 for n, g in enumerate(GROUPS.tolist())]
    rows = zip(ROWS.tolist(), plans, ages, strict=True)
    return [{"x": x, "y": y, "plan": plan, "age": age} for (x, y), plan, age in rows]


@pytest.mark.parametrize("method", METHODS)
def test_edits_work_on_any_method_and_on_each_other(direct, name, method):
    rows = {"data": ROWS} | {k: v for k, v in METHODS[method].items() if k == "columns"}
    before = np.array(direct.cluster(**rows | METHODS[method], save_as=name)["labels"])
    assert before.tolist() == GROUPS.clip(0, 2).tolist()

    split = direct.edit(name, split={"cluster": 2, "n_clusters": 2}, **rows)
    labels = np.array(direct.predict(name, **rows)["labels"])
    assert labels.tolist() == np.array([0, 1, 3, 4])[GROUPS].tolist()
    assert (split["version"], split["cluster_ids"], split["sizes"]) == (
        2,
        [0, 1, 3, 4],
        [60, 40, 50, 30],
    )

    merged = direct.edit(name, merge=[[4, 0]])
    assert direct.predict(name, **rows)["labels"] == np.array([4, 1, 3, 4])[GROUPS].tolist()
    assert dict(zip(merged["cluster_ids"], merged["sizes"], strict=True)) == {1: 40, 3: 50, 4: 90}
    assert [each["cluster"] for each in merged["profiles"]] == merged["cluster_ids"]
    assert {rule.cluster for rule in direct.rules(name).rules} == {1, 3, 4}
    assert not direct.result(f"/models/{name}/drift", **rows)["drifted"]

    again = direct.edit(name, split={"cluster": 4}, **rows)
    assert again["cluster_ids"] == [1, 3, 5, 6]
    models = direct.context.models
    importing.add(models, f"{name}-copy", catalog.archive(models, name, None), None)
    assert (
        direct.predict(f"{name}-copy", **rows)["labels"] == np.array([5, 1, 3, 6])[GROUPS].tolist()
    )


@pytest.mark.parametrize("weights", [None, (1.0 + np.arange(180) % 4).tolist()])
def test_a_merged_profile_is_that_of_its_rows(direct, name, weights):
    body = {"data": mixed_table(), "describe": ["plan", "age"], "sample_weight": weights}
    direct.cluster(**body, n_clusters=4, save_as=name)
    merged = direct.edit(name, merge=[[0, 3]])
    labels = np.array([0, 1, 2, 0])[GROUPS]
    measured = direct.evaluate(**body, labels=labels, include=["profiles"])["profiles"]
    for ours, theirs in zip(merged["profiles"], measured, strict=True):
        assert ours["summary"] == theirs["summary"]
        assert ours["features"] == [pytest.approx(each) for each in theirs["features"]]
    own = None if weights is None else np.array(weights)[labels == 0]
    np.testing.assert_allclose(merged["centroids"][0], np.average(ROWS[labels == 0], 0, own))
    assert set(labels[merged["profiles"][0]["examples"]]) == {0}


def test_the_parts_are_described_by_their_rows(direct, name):
    body = {"data": mixed_table(), "describe": ["plan", "age"]}
    direct.cluster(**body, **THREE, save_as=name)
    split = direct.edit(name, split={"cluster": 2}, data=body["data"])
    measured = direct.evaluate(**body, labels=GROUPS, include=["profiles"])["profiles"]
    assert [each["summary"] for each in split["profiles"]] == [each["summary"] for each in measured]
    np.testing.assert_allclose(split["centroids"][3], ROWS[GROUPS == 3].mean(axis=0))


def test_a_split_on_other_rows_keeps_the_fits_total(direct, name):
    direct.cluster(data=mixed_table(), describe=["plan", "age"], **THREE, save_as=name)
    split = direct.edit(name, split={"cluster": 2}, data=ROWS[::2], columns=["x", "y"])
    assert split["sizes"] == [60, 40, 50, 30]


def test_probabilities_follow(direct, name):
    body = {"data": ROWS, "include": ["probabilities"]}
    fit = {"method": "gaussian_mixture", "save_as": name} | THREE
    direct.cluster(**body, **fit)
    direct.edit(name, split={"cluster": 2}, data=ROWS)
    direct.edit(name, merge=[[0, 1]])
    for found in direct.predict(name, **body), direct.cluster(**body, **fit):
        odds = np.array(found["probabilities"])
        np.testing.assert_allclose(odds.sum(axis=1), 1)
        assert np.array(found["cluster_ids"])[odds.argmax(axis=1)].tolist() == found["labels"]
        assert sorted(found["cluster_ids"]) == [0, 3, 4]


def test_names_follow_and_deleting_the_version_undoes_it_all(direct, name):
    models, first = direct.context.models, direct.cluster(data=ROWS, **THREE, save_as=name)
    catalog.rename(models, name, None, {"1": "East", "2": "North"})
    assert direct.edit(name, merge=[[0, 1]])["cluster_names"] == {"0": "East", "2": "North"}
    catalog.rename(models, name, None, {"0": "South"})
    models.delete(name, 2)
    assert direct.model(name)["cluster_names"] == {"1": "East", "2": "North"}
    assert labels_of(direct, name).tolist() == first["labels"]


@pytest.mark.parametrize("method", ["kmeans", "dbscan", "auto with pca"])
def test_a_refit_keeps_the_edits_unless_it_is_fresh(direct, name, method, rng):
    fit = METHODS[method] | {"save_as": name}
    direct.cluster(data=ROWS, **fit)
    direct.edit(name, split={"cluster": 2}, data=ROWS)
    direct.edit(name, merge=[[0, 1]])
    catalog.rename(direct.context.models, name, None, {"0": "South", "4": "Far"})
    for _ in range(2):
        groups = rng.permutation(GROUPS)
        rows = CENTERS[groups] + rng.normal(size=(180, 2)) + 5
        refit = direct.cluster(data=rows, **fit)
        assert refit["labels"] == np.array([0, 0, 3, 4])[groups].tolist()
        assert refit["labels"] == labels_of(direct, name, rows).tolist()
        assert refit["cluster_names"] == {"0": "South", "4": "Far"}
        assert refit["changes"]["moved_share"] == 0
    fresh = direct.cluster(data=ROWS, **fit, refit="fresh")
    assert adjusted_rand_score(GROUPS.clip(0, 2), fresh["labels"]) == 1


def test_a_merge_reads_no_rows(direct, name):
    direct.cluster(data=ROWS, **THREE, save_as=name)
    assert direct.edit(name, merge=[[2, 1]], dataset="0" * 32)["cluster_ids"] == [0, 2]


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({}, "#"),
        ({"merge": []}, "#/merge"),
        ({"merge": [[0]]}, "#/merge/0"),
        ({"merge": [[0, 7]]}, "#/merge/0/1"),
        ({"merge": [[0, 1], [1, 2]]}, "#/merge/1/0"),
        ({"merge": [[0, 1]], "split": {"cluster": 0}, "data": ROWS}, "#/split"),
        ({"split": {"cluster": 0}}, "#/data"),
        ({"split": {}, "data": ROWS}, "#/split"),
        ({"split": {"cluster": -1}, "data": ROWS}, "#/split/cluster"),
        ({"split": {"cluster": 0}, "data": ROWS[:1]}, "#/split"),
        ({"split": {"cluster": 0, "k": 2}, "data": ROWS}, "#/split/k"),
    ],
)
def test_a_bad_edit_is_refused_and_adds_nothing(direct, name, body, pointer):
    direct.cluster(data=ROWS, **THREE, save_as=name)
    with pytest.raises(CoveyError) as refused:
        direct.edit(name, **body)
    assert (refused.value.status, refused.value.faults[0].pointer) == (422, pointer)
    assert direct.model(name)["versions"] == [1]


@pytest.mark.parametrize("kind", ["sparse", "text", "vectors", "series", "log", "places"])
def test_data_of_any_kind_is_saved_and_edited(direct, name, rng, kind):
    groups = np.repeat(range(4), 15)
    numbers = np.eye(4).repeat(5, axis=1)[groups] * 9 + rng.poisson(0.3, (60, 20))
    words = ["river boat fish", "stock bank loan", "goal team match", "piano song choir"]
    sparse.save_npz(file := io.BytesIO(), sparse.csr_array(numbers))
    rows, fields = {
        "sparse": ({"dataset": direct.upload(file.getvalue())}, {}),
        "text": (
            {"data": [{"note": f"the {words[g]} of day {n}"} for n, g in enumerate(groups)]},
            {"types": {"note": "text"}},
        ),
        "vectors": ({"data": [{"embedding": row} for row in numbers.tolist()]}, {}),
        "series": ({"data": numbers + groups[:, None]}, {"metric": "dtw"}),
        "log": (
            {"data": [{"who": f"c{n // 3}", "sum": n // 15 * 50 + n} for n in range(60)]},
            {"group_by": "who"},
        ),
        "places": (
            {"data": groups[:, None] * 9 + rng.random((60, 2)), "columns": ["lat", "lon"]},
            {"metric": "haversine"},
        ),
    }[kind]
    fit = direct.cluster(
        **rows, **fields, method="auto", prepare="auto", n_clusters=4, save_as=name
    )
    assert len(direct.edit(name, merge=[[0, 1]])["profiles"]) == 3
    assert len(direct.edit(name, split={"cluster": 0, "n_clusters": 2}, **rows)["profiles"]) == 4
    pairs = set(zip(fit["labels"], direct.predict(name, **rows)["labels"], strict=True))
    assert {new for old, new in pairs if old < 2} == {4, 5}
    assert {(old, new) for old, new in pairs if old >= 2} == {(2, 2), (3, 3)}
