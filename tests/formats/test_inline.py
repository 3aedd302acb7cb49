import numpy as np
import pytest
from hypothesis import given
from sklearn import preprocessing

from tests.support.harness import SIX, TWO_TRIOS, pointers, problem, warning
from tests.support.samples import tables

SCALERS = {
    "standard": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
}


def test_names_come_back(direct):
    index = ["a", "b", "c", 4, 5, "<六>"]
    result = direct.cluster(data=SIX, columns=["größe", 7], index=index, n_clusters=2)
    assert (result["features"], result["index"], result["n_samples"]) == (["größe", "7"], index, 6)


def test_unnamed_columns_are_numbered(direct):
    result = direct.cluster(data=SIX, n_clusters=2)
    assert result["features"] == ["x0", "x1"]
    assert "index" not in result


def test_objects_are_matched_by_key(direct):
    rows = [{"a": a, "b": b} if a else {"b": b, "a": a} for a, b in (SIX * [1, 2]).tolist()]
    expected = direct.cluster(data=SIX[:, ::-1] * [2, 1], columns=["b", "a"], n_clusters=2)
    assert direct.cluster(data=rows, n_clusters=2) == expected


def test_objects_with_few_keys_each_mean_what_they_would_with_nulls(direct):
    sparse = [{"abcd"[n % 4]: n} for n in range(12)] + [{"word": "w"}, {"v": [1, 2]}]
    names = ["a", "b", "c", "d", "word", "v"]
    full = [dict.fromkeys(names) | row for row in sparse]
    options = {"features": names, "missing": "mean"}
    assert direct.reduce(data=sparse, **options) == direct.reduce(data=full, **options)
    assert pointers(direct.refusal("/reduce", data=[*sparse, {"b": "x"}])) == ["#/data/14/b"]


def test_label_columns_are_no_features_and_other_text_is_named(direct):
    rows = [
        [*row, group, "ab"[group], "note", True]
        for row, group in zip(SIX.tolist(), TWO_TRIOS, strict=True)
    ]
    columns = ["x", "y", "found", "kind", "remark", "seen"]
    result = direct.evaluate(data=rows, columns=columns, labels="found", labels_true="kind")
    assert result["features"] == ["x", "y"]
    assert result["scores"]["v_measure"] == 1
    assert '"remark", "seen".' in warning(result, "columns_left_out")


def test_a_table_of_labels_alone_can_be_scored(direct):
    rows = [{"found": 0, "kind": True}, {"found": 1, "kind": False}]
    assert (
        direct.evaluate(data=rows, labels="found", labels_true="kind")["scores"]["rand_index"] == 1
    )


@pytest.mark.parametrize(
    ("cells", "advice"),
    [([True, False, "true"], "Send true or false"), (["true", "maybe", True], "Put it in quotes")],
)
@pytest.mark.parametrize("use", [{"labels": "c"}, {"features": ["c"]}, {"id_column": "c"}])
def test_a_boolean_is_never_taken_for_its_spelling(direct, cells, advice, use):
    rows = [{"x": x, "c": cell} for x, cell in enumerate(cells)]
    refusal = direct.refusal("/evaluate", data=rows, **{"labels": [0, 0, 1]} | use)
    assert pointers(refusal) == ["#/data/2/c"]
    assert advice in refusal["detail"]


@pytest.mark.parametrize(("name", "shape"), [("iris", (150, 4)), ("digits", (1797, 64))])
def test_a_built_in_sets_target_is_no_feature(direct, name, shape):
    result = direct.reduce(dataset=name)
    assert (result["n_samples"], len(result["features"])) == shape


def test_an_unknown_dataset_is_not_found(covey):
    assert "iris" in problem(covey.post("/reduce", dataset="../irs"), 404, "not_found")["detail"]


@pytest.mark.parametrize("scale", SCALERS)
@given(rows=tables(min_columns=2))
def test_scaling_is_scikit_learns(direct, scale, rows):
    rows = rows * np.geomspace(1e-3, 1e6, rows.shape[1])
    expected = direct.reduce(data=SCALERS[scale]().fit_transform(rows))["explained_variance"]
    assert direct.reduce(data=rows, scale=scale)["explained_variance"] == pytest.approx(expected)


@pytest.mark.parametrize("scale", SCALERS)
def test_scaling_rescues_tiny_values(direct, scale):
    assert direct.cluster(data=SIX * 1e-250, scale=scale, n_clusters=2)["labels"] == TWO_TRIOS


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({}, "#/data"),
        ({"data": []}, "#/data"),
        ({"data": [[], []]}, "#/data/0"),
        ({"data": [1, 2]}, "#/data/0"),
        ({"data": {"a": [1, 2]}}, "#/data"),
        ({"data": [[1], {"a": 1}]}, "#/data/1"),
        ({"data": [[1, 2], [3, None]]}, "#/data/1/1"),
        ({"data": [["a", 2], ["b", 3]]}, "#/data/0/0"),
        ({"data": [[1], ["x"], [3]], "columns": ["a"]}, "#/data/1/0"),
        ({"data": [["x"], ["y"], [3]], "columns": ["a"]}, "#/data/2/0"),
        ({"data": [["x"], ["y"]], "columns": ["a"]}, "#/data"),
        ({"data": [{"a/b": 1, "c": 1}, {"c": 2}]}, "#/data/1/a~1b"),
        ({"data": [{"a": 1}, {"a": [2]}]}, "#/data/1/a"),
        ({"data": [{"a": 1}], "columns": ["a"]}, "#/columns"),
        ({"data": SIX, "columns": ["a"]}, "#/columns"),
        ({"data": SIX, "columns": [1, "1"]}, "#/columns/1"),
        ({"data": SIX, "index": [1, 2]}, "#/index"),
        ({"data": SIX, "dataset": "iris"}, "#/dataset"),
        ({"dataset": "iris", "index": [1]}, "#/index"),
    ],
)
def test_a_bad_table_is_pointed_at(direct, body, pointer):
    assert pointers(direct.refusal("/cluster", n_clusters=1, **body)) == [pointer]


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({"data": [[0, 1, 2], [1, 0, 3]]}, "#/data"),
        ({"data": [[0, 1], [2, 0]]}, "#/data/0/1"),
        ({"data": [[0, -1], [-1, 0]]}, "#/data/0/1"),
        ({"data": [[0, 1], [1, 1]]}, "#/data/1/1"),
        ({"data": [[0, 1], [1, 0]], "scale": "standard"}, "#/scale"),
    ],
)
def test_what_is_no_matrix_of_distances_is_pointed_at(direct, body, pointer):
    refusal = direct.refusal("/evaluate", labels=[0, 1], metric="precomputed", **body)
    assert pointers(refusal) == [pointer]
