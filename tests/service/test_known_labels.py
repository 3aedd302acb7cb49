"""`known_labels`, and a caller's own labels saved as a model."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from tests.support.harness import SIX, pointers
from tests.support.samples import blobs


def few(classes, count, names=str):
    ranks = np.array([np.count_nonzero(classes[:row] == each) for row, each in enumerate(classes)])
    return [
        names(each) if rank < count else None
        for each, rank in zip(classes.tolist(), ranks, strict=True)
    ]


def named(result):
    return [result["cluster_names"].get(str(label)) for label in result["labels"]]


@pytest.mark.parametrize("method", [{"method": "auto"}, {"n_clusters": 3}, {"n_clusters": 5}])
def test_even_labels_against_the_data_are_honoured(direct, name, rng, method):
    rows, known = blobs(0, 120, 3, 4)[0], [None] * 120
    for row in rng.choice(120, 18, replace=False):
        known[row] = "abc"[row % 3]
    result = direct.cluster(data=rows, known_labels=known, save_as=name, **method)
    assert all(given in (None, found) for given, found in zip(known, named(result), strict=True))
    assert result["n_clusters"] == method.get("n_clusters", result["n_clusters"])
    predicted = direct.predict(name, data=rows)
    assert (predicted["labels"], named(predicted)) == (result["labels"], named(result))


def test_they_teach_which_columns_matter_to_new_rows_too(direct, name, rng):
    def table():
        classes, other = rng.integers(2, size=(2, 400))
        rows = rng.normal(size=(400, 8))
        rows[:, 0] += 6 * classes
        rows[:, 1:4] += 4 * other[:, None]
        return rows, classes

    (rows, classes), (new, of_new) = table(), table()
    assert adjusted_rand_score(classes, direct.cluster(data=rows, n_clusters=2)["labels"]) < 0.1
    result = direct.cluster(data=rows, n_clusters=2, known_labels=few(classes, 6), save_as=name)
    assert adjusted_rand_score(classes, result["labels"]) > 0.9
    assert adjusted_rand_score(of_new, direct.predict(name, data=new)["labels"]) > 0.9


def test_new_groups_still_appear(direct):
    rows, groups = blobs(0, 300, 4, 5)
    known = few(groups, 3, lambda group: {0: "a", 1: "a", 2: "b"}.get(group))
    result = direct.cluster(data=rows, method="auto", known_labels=known)
    assert adjusted_rand_score(np.array([0, 0, 2, 3, 4])[groups], result["labels"]) == 1
    assert sorted(result["cluster_names"].values()) == ["a", "b"]


def test_one_row_names_a_whole_shape(direct):
    rows, classes = make_moons(400, noise=0.04, random_state=0)
    result = direct.cluster(data=rows, method="auto", known_labels=few(classes, 1))
    assert named(result) == list(map(str, classes))


def test_a_column_of_labels_is_no_feature(direct):
    cells = ["x", None, None, None, "y", None]
    data = [[*row, cell] for row, cell in zip(SIX.tolist(), cells, strict=True)]
    result = direct.cluster(data=data, columns=["a", "b", "kind"], known_labels="kind")
    assert (result["features"], named(result)) == (["a", "b"], list("xxxyyy"))


def test_contradictions_are_refused_with_their_rows(direct):
    body = {"data": [*SIX.tolist(), [0, 1]], "index": list("ABCDEFG"), "method": "auto"}
    refusal = direct.refusal("/cluster", **body, known_labels=[None, "x", *[None] * 4, "y"])
    assert pointers(refusal) == ["#/known_labels"]
    assert 'Rows "B" and "G"' in refusal["detail"]
    too_few = direct.refusal("/cluster", data=SIX, n_clusters=2, known_labels=[*"abc", *[None] * 3])
    assert "3 known labels" in too_few["detail"]
    too_many = direct.refusal("/cluster", data=SIX, n_clusters=3, known_labels=list("aaabbb"))
    assert "at least 3" in too_many["detail"]


def test_a_callers_own_numbers_and_names_become_a_model(direct, name):
    direct.evaluate(data=SIX, labels=[7, 7, None, 3, 3, 3], save_as=name)
    assert direct.predict(name, data=SIX + 0.2)["labels"] == [7, 7, 7, 3, 3, 3]
    assert (direct.model(name)["sizes"], direct.model(name)["n_samples"]) == ([2, 3], 5)
    saved = direct.evaluate(
        data=SIX, labels=["low", "low", -1, "high", "high", "high"], save_as=name
    )
    assert saved["model"] == {"name": name, "version": 2}
    assert named(direct.predict(name, data=SIX)) == ["low", "low", None, "high", "high", "high"]
    assert direct.model(name, 1)["cluster_names"] == {}
    assert direct.edit(name, merge=[direct.model(name)["cluster_ids"]])["sizes"] == [5]


def test_labels_of_any_shape_carry_over_to_new_rows(direct, name):
    (rows, classes), (new, of_new) = (make_moons(300, noise=0.05, random_state=n) for n in (0, 1))
    direct.evaluate(data=rows, labels=classes, save_as=name)
    assert direct.predict(name, data=new)["labels"] == of_new.tolist()
