"""New rows are read as the model knows their columns."""

import pytest

from tests.support.harness import SIX, TWO_TRIOS, warning, warning_codes


def predict(covey, name, **body):
    return covey.result(f"/models/{name}/predict", **body)


def test_the_fits_id_column_names_new_rows_that_have_it(covey):
    people = [{"mail": f"{n}@", "respondent": 50 - 7 * n, "x": x} for n, x in enumerate(SIX[:, 0])]
    ids = [row["respondent"] for row in people]
    text = "mail,respondent,x\n" + "".join("{mail},{respondent},{x}\n".format(**p) for p in people)
    uploaded = covey.upload(text)
    covey.cluster(dataset=uploaded, id_column="respondent", n_clusters=2, save_as="survey")
    arrays = {"data": [list(row.values()) for row in people], "columns": list(people[0])}
    for rows in ({"dataset": uploaded}, {"data": people}, arrays):
        result = predict(covey, "survey", **rows)
        assert (result["index"], result["labels"], result["warnings"]) == (ids, TWO_TRIOS, [])

    assert predict(covey, "survey", data=people, id_column="mail")["index"][0] == "0@"
    assert predict(covey, "survey", data=people[:1], index=["me"])["index"] == ["me"]
    without = predict(covey, "survey", data=[{"x": 1}])
    assert ("index" in without, without["warnings"]) == (False, [])
    for unusable in (None, "a", {"a": 1}):
        result = predict(covey, "survey", data=[people[0], {"respondent": unusable, "x": 9}])
        assert (result["labels"], warning_codes(result)) == ([0, 1], ["id_guessed"])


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
def test_a_category_is_itself_in_a_file_where_it_looks_like_something_else(covey, fitted, new):
    def rows(cells):
        return covey.upload("x,kind\n" + "".join(f"0.5,{cell}\n" for cell in cells))

    fit = covey.cluster(
        dataset=rows(fitted), features=["kind"], n_clusters=len(fitted), save_as="kinds"
    )
    result = predict(covey, "kinds", dataset=rows(new))
    assert result["labels"] == [fit["labels"][fitted.index(cell)] for cell in new]
    assert (result["distances"], result["warnings"]) == (pytest.approx([0, 0]), [])


def test_numbers_are_numbers_in_a_file_where_they_look_like_something_else(covey):
    covey.cluster(data=SIX, columns=["a", "b"], n_clusters=2, save_as="amounts")
    as_ids = covey.upload("a,b\n" + "".join(f"{n:03},9\n" for n in range(6, 16)))
    assert predict(covey, "amounts", dataset=as_ids)["labels"] == [1] * 10
    words = covey.upload("a,b\n1,1\n2,soon\n")
    detail = covey.refusal("/models/amounts/predict", dataset=words)["detail"]
    assert 'Line 3, column "b" holds "soon"' in detail


def test_an_empty_column_in_a_file_is_as_nulls_in_json(covey):
    covey.cluster(data=SIX, columns=["a", "b"], n_clusters=2, save_as="gaps")
    in_json = predict(covey, "gaps", data=[[0.5, None], [22, None]], columns=["a", "b"])
    assert predict(covey, "gaps", dataset=covey.upload("a,b\n0.5,\n22,\n")) == in_json


def test_an_unnamed_column_too_many_gets_a_warning(covey):
    covey.cluster(data=SIX, n_clusters=2, save_as="unnamed")
    for rows in ({"data": [[777, 1, 100]]}, {"dataset": covey.upload("777,1,100\n")}):
        assert '"x2"' in warning(predict(covey, "unnamed", **rows), "columns_left_out")
    assert predict(covey, "unnamed", data=[[777, 1]])["warnings"] == []


def test_a_column_in_another_unit_than_the_fits_gets_a_warning(covey):
    fitted = covey.upload("weight,share\n150 lbs,10%\n200 lbs,90%\n")
    covey.cluster(dataset=fitted, n_clusters=2, save_as="units")
    for row, codes in (
        ("160,20%", []),
        ("68 kg,20%", ["units_removed"]),
        ("160lbs,0.9", ["units_removed"]),
    ):
        uploaded = covey.upload(f"weight,share\n{row}\n")
        assert warning_codes(predict(covey, "units", dataset=uploaded)) == codes
