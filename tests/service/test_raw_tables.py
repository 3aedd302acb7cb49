"""A raw table over HTTP: `prepare`, the fields that override it, and where they reach."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from tests.support.harness import SIX, pointers, warning, warning_codes
from tests.support.samples import in_order_of_appearance

N = 150
RNG = np.random.default_rng(0)
GROUPS = np.arange(N) % 3
FRAME = pd.DataFrame(
    {
        "customer_id": 1_000 + np.arange(N),
        "plan": np.array(["free", "team", "firm"])[GROUPS],
        "size": np.array(["small", "medium", "large"])[GROUPS],
        "spend": RNG.lognormal(3 + 2 * GROUPS, 0.6).round(2),
        "age": np.where(np.arange(N) % 20, RNG.normal(25 + 15 * GROUPS, 3).round(), np.nan),
        "joined": (np.datetime64("2020-01-01") + RNG.integers(900, size=N)).astype(str),
        "note": [f"rang about order {number}" for number in range(N)],
        "churned": RNG.random(N) < 0.1 + 0.4 * GROUPS,
        "visits": RNG.integers(1, 4, N),
    }
)
INLINE = {"data": FRAME.astype(object).where(FRAME.notna(), None).to_dict("records")}
AUTO = {"method": "auto", "prepare": "auto", "describe": ["churned"]}
MIXED = {"features": ["plan", "spend", "age"], "n_clusters": 3}


@pytest.fixture(scope="module")
def uploaded(covey):
    return {"dataset": covey.upload(FRAME.to_csv(index=False))}


def test_one_word_gives_the_segments_and_the_account_of_each_column(covey, uploaded):
    result = covey.cluster(**uploaded, **AUTO, include=["profiles", "outliers"])
    assert (result["labels"], result["outliers"]) == (GROUPS.tolist(), [False] * N)
    done = {
        each["column"]: (each["type"], each["transform"])
        for each in result["preparation"]
        if each["used"]
    }
    assert done == {
        "plan": ("category", "none"),
        "size": ("ordinal", "none"),
        "spend": ("number", "log"),
        "age": ("number", "none"),
        "joined": ("date", "none"),
        "visits": ("number", "none"),
    }
    assert [each["column"] for each in result["preparation"] if each["reason"]] == list(FRAME)
    last = dict(zip(result["features"], result["centroids"][2], strict=True))
    assert (last["plan=firm"], last["size"]) == (1, 2)
    assert last["spend"] == pytest.approx(FRAME.spend[GROUPS == 2].mean())
    profile = result["profiles"][2]
    assert "plan=firm in 100% (overall 33%)" in profile["summary"]
    assert "high size (about large, overall medium)" in profile["summary"]
    churned = profile["features"][-1]
    assert (churned["feature"], churned["mean"]) == (
        "churned=true",
        pytest.approx(FRAME.churned[GROUPS == 2].mean()),
    )
    assert covey.cluster(**INLINE, **AUTO)["centroids"] == result["centroids"]


@pytest.mark.parametrize("path", ["/cluster", "/reduce", "/select-k", "/evaluate"])
def test_the_parameters_give_the_same_again_with_or_without_prepare_and_as_a_job(
    covey, uploaded, path
):
    own = {"/cluster": {"n_clusters": 5}, "/evaluate": {"labels": "plan"}}.get(path, {})
    first = covey.result(path, **uploaded, **own, prepare="auto")
    again = own | first["parameters"] | uploaded
    job = covey.http.get(f"/jobs/{covey.submit(path, **again)}/result?wait=60").json()
    for result in job, covey.result(path, **again | {"prepare": "none"}):
        for field in first.keys() & {"labels", "embedding", "scores", "curve", "features"}:
            assert result[field] == first[field]


def test_a_request_that_prepares_nothing_gets_no_account(direct):
    assert "preparation" not in direct.cluster(data=SIX, n_clusters=2, scale="standard")


@pytest.mark.parametrize(
    "fields",
    [
        AUTO,
        {"method": "latent_class", **MIXED},
        {"method": "kmedoids", "metric": "gower", **MIXED},
        {"method": "hdbscan", "metric": "gower", "prepare": "auto"},
        {
            "prepare": "auto",
            "transforms": {"spend": "quantile"},
            "sample_weight": "visits",
            "n_clusters": 3,
        },
    ],
    ids=["auto", "latent_class", "kmedoids", "hdbscan", "weighed"],
)
def test_a_model_an_export_and_the_pictures_follow_the_preparation(covey, uploaded, fields):
    body = uploaded | fields | {"include": ["outliers"]}
    result = covey.cluster(**body, save_as="raw")
    labels = result["labels"]
    for rows in uploaded, INLINE:
        assert covey.result("/models/raw/predict", **rows)["labels"] == labels
    new = INLINE["data"][2] | {"plan": "trial", "spend": None}
    predicted = covey.result("/models/raw/predict", data=[new])
    covey.http.delete("/models/raw").raise_for_status()
    assert "unseen_category" in warning_codes(predicted)
    job_id = covey.submit("/cluster", **body)
    exported = covey.http.get(f"/jobs/{job_id}/export?wait=60").text
    rows = list(csv.DictReader(io.StringIO(exported)))
    assert [int(row["cluster"]) for row in rows] == labels
    assert [row["outlier"] == "true" for row in rows] == result["outliers"]
    plot = "scatter" if "metric" in fields else "profiles"
    picture = covey.http.get(f"/jobs/{job_id}/export?format=svg&plot={plot}").raise_for_status()
    assert ("Component 1" if "metric" in fields else "plan=firm") in picture.text


def test_each_level_is_what_its_method_gives(rng, direct):
    rows = np.repeat([[0, 0], [8, 0], [100, 0], [108, 0]], 30, axis=0) + rng.normal(size=(120, 2))
    result = direct.cluster(data=rows, method="auto", include=["levels"])
    [level] = result["levels"]
    assert (result["n_clusters"], level["n_clusters"]) == (4, 2)
    again = direct.cluster(data=rows, method=level["method"], **level["parameters"])
    assert again["labels"] == level["labels"] == [0] * 60 + [1] * 60


def test_a_weight_counts_in_the_scores_the_profiles_and_the_choice_of_k(rng, direct):
    rows, weights = FRAME[["spend", "visits"]].to_numpy()[:40], rng.integers(1, 4, 40)
    labels = GROUPS[:40]
    weighed = {"data": rows, "sample_weight": weights.tolist(), "scale": "standard"}
    repeated = {"data": np.repeat(rows, weights, axis=0), "scale": "standard"}
    ours = direct.evaluate(**weighed, labels=labels, include=["profiles"])
    theirs = direct.evaluate(**repeated, labels=np.repeat(labels, weights), include=["profiles"])
    assert ours["scores"] == pytest.approx(theirs["scores"])
    assert ours["profiles"][0]["features"][0] == pytest.approx(theirs["profiles"][0]["features"][0])
    ours, theirs = (
        direct.select_k(**b, criterion="silhouette", k_max=5) for b in (weighed, repeated)
    )
    assert in_order_of_appearance(np.repeat(ours["labels"], weights)) == theirs["labels"]


def test_places_are_found_by_name_and_profiled_across_the_date_line(direct):
    places = [
        {"sales": n, "lng": lng, "lat": 5.0 * (n > 1)}
        for n, lng in enumerate([179.5, -178.5, 10, 12])
    ]
    body = {"data": places, "metric": "haversine", "prepare": "auto", "n_clusters": 2}
    result = direct.cluster(**body, include=["profiles"])
    assert result["features"] == ["lat", "lng"]
    assert result["centroids"][0] == pytest.approx([0, -179.5])
    means = {each["feature"]: each["mean"] for each in result["profiles"][0]["features"]}
    assert means["lng"] == pytest.approx(-179.5)


@pytest.mark.parametrize("column", ["joined", "note"])
def test_dates_or_free_text_as_categories_get_a_warning_that_names_types(direct, column):
    result = direct.cluster(**INLINE, features=["spend", column], n_clusters=2, scores=False)
    assert "`types`" in warning(result, "many_categories")
    alone = direct.refusal("/cluster", **INLINE, features=[column], n_clusters=2)
    assert "seldom repeat" in alone["detail"]


def test_a_column_that_robust_cannot_scale_gets_a_warning(rng, direct):
    rows = np.column_stack([rng.normal(size=N), 1_000 * (np.arange(N) % 5 == 0)])
    assert '"x1"' in warning(
        direct.cluster(data=rows, scale="robust", n_clusters=2), "dominant_column"
    )


def test_rows_that_are_mostly_gaps_or_have_no_direction_are_counted(rng, direct):
    rows = rng.normal(size=(20, 4)).tolist() + [[1, None, None, None]] * 30
    assert "30 rows" in warning(
        direct.cluster(data=rows, missing="mean", n_clusters=2), "gaps_filled"
    )
    assert direct.cluster(data=rows, prepare="auto", n_clusters=2)["labels"][20:] == [None] * 30
    zeros = {"data": rows[:20] + [[0] * 4] * 7, "metric": "cosine", "n_clusters": 2}
    assert "7 rows" in warning(direct.cluster(**zeros, missing="drop"), "zero_rows_dropped")
    assert "7 rows in all" in direct.refusal("/cluster", **zeros)["detail"]


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"types": {"plam": "category"}}, "#/types/plam"),
        ({"types": {"plan": "word"}}, "#/types/plan"),
        ({"types": {"plan": {"ordinal": ["free", "free"]}}}, "#/types/plan"),
        ({"types": {"plan": "number"}}, "#/data/0/plan"),
        ({"transforms": {"plan": "log"}}, "#/transforms/plan"),
        ({"column_weights": {"age": -1}}, "#/column_weights/age"),
        ({"sample_weight": "age"}, "#/sample_weight"),
        ({"sample_weight": "plan"}, "#/sample_weight"),
        ({"sample_weight": [1, 2]}, "#/sample_weight"),
        ({"sample_weight": [1] * (N - 1) + [-1]}, f"#/sample_weight/{N - 1}"),
        ({"sample_weight": "visits", "method": "spectral"}, "#/sample_weight"),
        (
            {"describe": ["who"], "data": [{"who": f"n{n}", "x": n % 7} for n in range(20)]},
            "#/describe/0",
        ),
        ({"missing": "keep"}, "#/missing"),
        ({"metric": "gower"}, "#/metric"),
        ({"method": "kmedoids", "metric": "gower", "scale": "standard"}, "#/scale"),
        ({"metric": "haversine"}, "#/data"),
        ({"min_size": 76}, "#/min_size"),
        ({"method": "auto", "k_max": 5}, "#/k_max"),
        ({"include": ["levels"]}, "#/include"),
    ],
)
def test_a_field_that_cannot_be_honoured_is_pointed_at(covey, fields, pointer):
    body = INLINE | {"prepare": "auto", "n_clusters": 2} | fields
    assert pointers(covey.refusal("/cluster?mode=async", **body)) == [pointer]


def test_codes_that_pandas_wrote_as_floats_are_known_to_their_model(direct):
    dataset = direct.upload("x,flag\n" + "1.1,0.0\n1.2,1.0\n1.3,0.0\n1.1,1.0\n1.2,0.0\n1.3,1.0\n")
    fitted = direct.cluster(
        dataset=dataset, types={"flag": "category"}, n_clusters=2, save_as="flags"
    )
    predicted = direct.result("/models/flags/predict", dataset=dataset)
    assert (predicted["labels"], predicted["warnings"]) == (fitted["labels"], [])


def test_the_pca_step_does_not_make_evidence_of_categories(direct, rng):
    letters = {"data": rng.choice(list("abcd"), (500, 2)), "columns": ["a", "b"]}
    assert direct.cluster(**letters, method="auto", prepare="auto", pca=0.95)["structure"] == "none"


def test_a_heavy_row_is_no_outlier_and_its_cluster_is_told_by_weight(direct, rng):
    body = {
        "data": [*rng.normal(size=(60, 2)).tolist(), [60, 60]],
        "sample_weight": [1] * 60 + [540],
    }
    result = direct.cluster(**body, n_clusters=2, trim="outliers", include=["profiles"])
    assert result["profiles"][1]["summary"].startswith("1 row (90% of the weight)")


def test_each_rows_silhouette_comes_under_cosine_too(direct):
    body = {"data": SIX + 1, "metric": "cosine", "include": ["silhouette_samples"]}
    assert len(direct.cluster(**body, n_clusters=2)["silhouette_samples"]) == 6
