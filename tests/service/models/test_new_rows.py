"""New rows are read as the model knows their columns."""

import pytest

from tests.support.harness import SIX, TWO_TRIOS, warning_codes


def predict(direct, name, **body):
    return direct.result(f"/models/{name}/predict", **body)


def test_the_fits_id_column_names_new_rows_that_have_it(direct):
    people = [{"mail": f"{n}@", "respondent": 50 - 7 * n, "x": x} for n, x in enumerate(SIX[:, 0])]
    ids = [row["respondent"] for row in people]
    text = "mail,respondent,x\n" + "".join("{mail},{respondent},{x}\n".format(**p) for p in people)
    uploaded = direct.upload(text)
    direct.cluster(dataset=uploaded, id_column="respondent", n_clusters=2, save_as="survey")
    arrays = {"data": [list(row.values()) for row in people], "columns": list(people[0])}
    for rows in ({"dataset": uploaded}, {"data": people}, arrays):
        result = predict(direct, "survey", **rows)
        assert (result["index"], result["labels"], result["warnings"]) == (ids, TWO_TRIOS, [])

    assert predict(direct, "survey", data=people, id_column="mail")["index"][0] == "0@"
    assert predict(direct, "survey", data=people[:1], index=["me"])["index"] == ["me"]
    without = predict(direct, "survey", data=[{"x": 1}])
    assert ("index" in without, without["warnings"]) == (False, [])
    for unusable in (None, "a", {"a": 1}):
        result = predict(direct, "survey", data=[people[0], {"respondent": unusable, "x": 9}])
        assert (result["labels"], warning_codes(result)) == ([0, 1], ["ids_unusable"])


@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        (["NA", "EU"], ["NA", "NA"]),
        (["NA", "EU", "Asia Pacific"], ["NA", "Asia Pacific"]),
        (["None", "Some"], ["None", "None"]),
        (["1.50", "1.5", "x", "y", "z"], ["1.50", "1.5"]),
        (["TRUE", "FALSE", "maybe"], ["FALSE", "TRUE"]),
        (["12 kg", "1 lb", "some"], ["12 kg", "12 kg"]),
        (["NA", "UK", "France"], ["NA", "France"]),
    ],
)
def test_a_category_is_itself_in_a_file_where_it_looks_like_something_else(direct, fitted, new):
    def rows(cells):
        return direct.upload("x,kind\n" + "".join(f"0.5,{cell}\n" for cell in cells))

    fit = direct.cluster(
        dataset=rows(fitted), features=["kind"], n_clusters=len(fitted), save_as="kinds"
    )
    result = predict(direct, "kinds", dataset=rows(new))
    assert result["labels"] == [fit["labels"][fitted.index(cell)] for cell in new]
    assert (result["distances"], result["warnings"]) == (pytest.approx([0, 0]), [])


def test_numbers_are_numbers_in_a_file_where_they_look_like_something_else(direct):
    direct.cluster(data=SIX, columns=["a", "b"], n_clusters=2, save_as="amounts")
    as_ids = direct.upload("a,b\n" + "".join(f"{n:03},9\n" for n in range(6, 16)))
    assert predict(direct, "amounts", dataset=as_ids)["labels"] == [1] * 10
    words = direct.upload("a,b\n1,1\n2,soon\n")
    detail = direct.refusal("/models/amounts/predict", dataset=words)["detail"]
    assert 'Line 3, column "b" holds "soon"' in detail


def test_an_empty_column_in_a_file_is_as_nulls_in_json(direct):
    direct.cluster(data=SIX, columns=["a", "b"], n_clusters=2, save_as="gaps")
    in_json = predict(direct, "gaps", data=[[0.5, None], [22, None]], columns=["a", "b"])
    assert predict(direct, "gaps", dataset=direct.upload("a,b\n0.5,\n22,\n")) == in_json
