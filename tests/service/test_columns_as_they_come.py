"""Ticks, tags, codes for no value, dates in digits, places, spellings, and breakdowns."""

import io
import json

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import adjusted_rand_score

GROUPS = np.arange(120) % 2


def rows_of(**columns):
    cells = zip(*(np.array(each, object).tolist() for each in columns.values()), strict=True)
    return {"columns": list(columns), "data": [list(row) for row in cells]}


def account(result, name):
    return next(each for each in result["preparation"] if each["column"] == name)


def amounts(rng):
    return (20 + 60 * GROUPS + 3 * rng.standard_normal(120)).round(1)


def two(direct, **body):
    return direct.cluster(n_clusters=2, prepare="auto", **body)


def assert_is_kept(direct, result, body, name):
    """The resolved request and the saved model both give the labels again."""
    assert direct.cluster(**result["parameters"], **body)["labels"] == result["labels"]
    assert direct.predict(name, **body)["labels"] == result["labels"]
    assert not direct.result(f"/models/{name}/drift", **body)["drifted"]


def test_ticks_are_yes_or_no_however_few(direct, rng):
    body = rows_of(
        age=amounts(rng),
        excel=["x" if group else None for group in GROUPS],
        weka=["X" if row % 10 == 0 else "x" if row == 1 else None for row in range(120)],
        country=["NL" if row % 3 else None for row in range(120)],
    )
    result = two(direct, **body, save_as="ticks", include=["profiles"])
    assert [account(result, n)["type"] for n in ("excel", "weka")] == ["flag", "flag"]
    assert not account(result, "country")["used"]
    assert [center[1] for center in result["centroids"]] == [0, 1]
    assert "excel in 100% (overall 50%)" in result["profiles"][1]["traits"]
    assert result["warnings"] == []
    assert_is_kept(direct, result, body, "ticks")


@pytest.mark.parametrize("form", ["|", "; ", ",", "list", "python", "parquet"])
def test_tags_get_an_indicator_each(direct, rng, form):
    pools = ["jazz", "blues", "soul", "swing"], ["rock", "metal", "punk", "indie pop"]
    tags = [rng.choice(pools[g], rng.integers(2, 4), replace=False).tolist() for g in GROUPS]
    written = {"list": list, "parquet": list, "python": str}.get(form, form.join)
    body = {"data": [{"genres": written(each)} for each in tags]}
    if form == "parquet":
        pq.write_table(pa.table({"genres": tags}), file := io.BytesIO())
        body = {"dataset": direct.upload(file.getvalue())}
    result = two(direct, **body, save_as="tags", refit="fresh")
    assert result["features"] == [f"genres={tag}" for tag in sorted(pools[0] + pools[1])]
    assert adjusted_rand_score(GROUPS, result["labels"]) == 1
    new = direct.predict("tags", data=[{"genres": ["Punk", "opera", "rock"]}])
    assert new["labels"] == [result["labels"][1]]


def test_a_town_and_its_country_are_no_tags(direct, rng):
    towns = ["Paris, France", "Lyon, France", "Bonn, Germany", "Ulm, Germany", "Rome, Italy"]
    result = two(direct, **rows_of(spend=amounts(rng), town=rng.choice(towns, 120)))
    assert account(result, "town")["type"] == "category"


@pytest.mark.parametrize(
    ("usual", "codes"),
    [((1, 6), [99]), ((1, 6), [9]), ((0, 11), [98, 99]), ((-5, 30), [-999]), ((600, 2000), [-200])],
)
def test_a_code_for_no_value_is_a_gap(direct, rng, usual, codes):
    answers = rng.integers(*usual, 120).astype(float)
    coded = np.where(np.arange(120) < 8, np.resize(codes, 120), answers)
    body = rows_of(spend=amounts(rng), q=coded)
    result = two(direct, **body, save_as=(name := f"codes{codes[0]}"))
    blank = two(
        direct, **rows_of(spend=[r[0] for r in body["data"]], q=[None] * 8 + [*answers[8:]])
    )
    assert result["parameters"]["na_values"] == {"q": codes}
    assert f"Taken for no value: {codes[0]}" in account(result, "q")["reason"]
    assert sorted(result["centroids"]) == sorted(blank["centroids"])
    assert_is_kept(direct, result, body, name)
    assert two(direct, **body, na_values={})["parameters"]["na_values"] == {}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("price", [5, 12, 30, 999]),
        ("age", [20, 45, 70, 99]),
        ("balance", [5, 12, 30, 25_000]),
        ("sign", [-1, 0, 1, 1]),
    ],
)
def test_a_true_extreme_stays(direct, rng, name, values):
    result = two(direct, **rows_of(spend=amounts(rng), **{name: values * 30}))
    assert result["parameters"]["na_values"] == {}


def test_given_marks_apply_to_text_and_to_a_file_s_odd_cells(direct):
    file = "size,plan\n" + "1,a\n2,a\n8,b\n9,unknown\n" * 30 + "refused,b\n"
    marks = {"size": ["refused"], "plan": ["unknown"]}
    result = two(direct, dataset=direct.upload(file), na_values=marks)
    assert result["features"] == ["size", "plan=a", "plan=b"]
    refusal = direct.refusal("/cluster", data=[[1], [2]], na_values={"y": [1]})
    assert refusal["errors"][0]["pointer"] == "#/na_values/y"


def test_spellings_are_one_category_but_codes_keep_their_case(direct, rng):
    plans = [
        ["Basic", "basic", "BASIC ", "Basic"][row // 2 % 4] if row % 2 else "Gold"
        for row in range(120)
    ]
    body = rows_of(spend=amounts(rng), plan=plans, unit=["mW", "MW", "a", "A"] * 30)
    result = two(direct, **body, save_as="spellings")
    assert result["features"][1:] == [
        "plan=Basic",
        "plan=Gold",
        "unit=A",
        "unit=MW",
        "unit=a",
        "unit=mW",
    ]
    new = direct.predict("spellings", data=[{"spend": 20, "plan": " GOLD", "unit": "a"}])
    assert new["warnings"] == []


def test_dates_in_digits_are_dates_and_other_long_numbers_are_not(direct, rng):
    days = [20221230, 20221231, 20230101, 20230102, 20230103] * 24
    body = rows_of(spend=amounts(rng), joined=days, turnover=rng.integers(19e6, 21e6, 120))
    result = two(direct, **body, save_as="digits")
    assert [account(result, name)["type"] for name in ("joined", "turnover")] == ["date", "number"]
    assert all(19_356 <= center[1] <= 19_360 for center in result["centroids"])
    assert_is_kept(direct, result, body, "digits")


def test_a_place_is_measured_on_the_ground_across_the_date_line(direct, rng):
    """Far north, 3 degrees of longitude are shorter than 1 of latitude."""
    north, east = 80 + GROUPS + 0.05 * rng.standard_normal(120), rng.uniform(178.5, 181.5, 120)
    body = rows_of(lon=(east + 180) % 360 - 180, lat=north)
    result = two(direct, **body, save_as="places")
    assert adjusted_rand_score(GROUPS, result["labels"]) == 1
    assert [abs(center[0]) for center in result["centroids"]] == pytest.approx([180, 180], abs=0.5)
    assert_is_kept(direct, result, body, "places")


def test_each_family_of_columns_keeps_its_unit(direct, rng):
    hours = {f"h{n}": rng.normal(0, 1 + n / 5, 120) for n in range(10)}
    prices = {f"p{n}": rng.normal(0, 100 + 20 * n, 120) for n in range(9)}
    result = two(direct, **rows_of(**hours, **prices))
    for family in hours, prices:
        ratios = [account(result, name)["weight"] / values.std() for name, values in family.items()]
        assert ratios == pytest.approx([np.mean(ratios)] * len(family), rel=0.06)


def test_phones_earlier_results_and_repeated_ids_are_no_features(direct, rng):
    file = "customer_id,phone,cluster,spend\n" + "".join(
        f"{row % 30},{rng.integers(2e9, 9e9)},{row % 5},{spend}\n"
        for row, spend in enumerate(amounts(rng))
    )
    result = two(direct, dataset=direct.upload(file))
    assert result["features"] == ["spend"]
    assert [w["remedy"] for w in result["warnings"]] == [{"group_by": "customer_id"}]


def test_a_random_category_is_not_the_answer_beside_numbers_that_have_groups(direct, rng):
    groups = np.arange(600) % 3
    columns = {
        f"{name}": each
        for name, each in zip(
            "abcd", (3 * np.eye(3, 4)[groups] + rng.standard_normal((600, 4))).T, strict=True
        )
    }
    result = direct.cluster(**rows_of(**columns, branch=rng.choice(list("uvwxyz"), 600)))
    assert adjusted_rand_score(groups, result["labels"]) > 0.75


def test_breakdowns_count_each_cluster_by_value_period_and_quantile(direct, rng):
    body = rows_of(
        spend=amounts(rng),
        region=["North", "South", "North", None] * 30,
        day=[f"2024-{1 + row // 10:02}-{1 + row % 10:02}" for row in range(120)],
        age=np.arange(120) * 0.5,
    ) | {"describe": ["region", "day", "age"], "n_clusters": 2}
    region, day, age = direct.cluster(**body, include=["breakdowns"])["breakdowns"]
    assert region == {
        "column": "region",
        "values": ["North", "South", "(missing)"],
        "counts": [[60, 0, 0], [0, 30, 30]],
    }
    assert (day["values"][::11], day["counts"]) == (["2024-01", "2024-12"], [[5] * 12] * 2)
    assert (age["values"][:2], age["counts"]) == (["0 to 11.5", "12 to 23.5"], [[12] * 5] * 2)
    sheet = openpyxl.load_workbook(io.BytesIO(direct.export("/cluster", "xlsx", **body)))[
        "Breakdowns"
    ]
    assert list(sheet.values)[1] == ("region", "North", 0, 60, 1)
    assert b"How the clusters differ in day." in direct.export("/cluster", "html", **body)
    del body["n_clusters"]
    scored = direct.evaluate(**body, labels=GROUPS.tolist(), include=["breakdowns"])
    assert json.dumps(scored["breakdowns"]) == json.dumps([region, day, age])
