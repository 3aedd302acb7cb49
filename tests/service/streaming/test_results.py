"""A source that is streamed, held against the same rows as an upload."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from tests.support.harness import problem, warning, warning_codes
from tests.support.models import rename
from tests.support.sources import N_ROWS, customers, exported, finished, registered, written

pytestmark = pytest.mark.slow

FRAME = customers().assign(share=lambda frame: frame["weight"] / frame["weight"].sum())
MEASURES = [f"m{number}" for number in range(12)]
FEW = {"features": MEASURES[1:5]}


@pytest.fixture(scope="module")
def source(streaming):
    folder = written(
        FRAME, streaming.data_dir.with_name("sources") / "customers", row_group_size=20_000
    )
    return {"dataset": registered(streaming, folder)}


@pytest.fixture(scope="module")
def upload(covey):
    return {"dataset": covey.upload(FRAME.to_parquet())}


def assert_close(ours, theirs, *fields, rel=1e-6):
    for field in fields:
        np.testing.assert_allclose(ours[field], theirs[field], rel, 1e-8, err_msg=field)


def but_silhouette(scores):
    return {name: value for name, value in scores.items() if not name.startswith("silhouette")}


@pytest.mark.parametrize(
    "fields",
    [
        {"features": [*MEASURES, "spend", "channel"], "scale": "standard", "missing": "mean"},
        {"features": [*MEASURES, "spend"], "scale": "minmax", "missing": "drop", "pca": 3},
        {**FEW, "sample_weight": "weight", "describe": ["channel", "spend"]},
        {**FEW, "metric": "cosine"},
        {**FEW, "method": "gaussian_mixture", "tol": 1e-9},
        {**FEW, "method": "gaussian_mixture", "covariance_type": "diag", "sample_weight": "weight"},
    ],
    ids=["standard", "pca", "weights", "cosine", "mixture", "weighted mixture"],
)
def test_a_streamed_fit_is_that_of_all_the_rows(streaming, covey, source, upload, fields):
    asked = fields | {"n_clusters": 4, "labels_true": "segment", "include": ["profiles"]}
    (job_id, ours), theirs = (
        finished(streaming, "/cluster", **source, **asked),
        covey.cluster(**upload, **asked),
    )
    assert (ours["labels"], ours["fit_rows"]) == (None, theirs["n_samples"])
    for field in "n_samples", "features", "sizes", "warnings":
        assert ours[field] == theirs[field]
    assert_close(ours, theirs, "centroids", "bic" if "bic" in theirs else "inertia")
    # An upload's scores count weighted rows through a sample of them.
    rel = 0.01 if "sample_weight" in fields else 1e-4
    for name, value in but_silhouette(theirs["scores"]).items():
        if not (name == "calinski_harabasz" and "sample_weight" in fields):
            assert ours["scores"][name] == pytest.approx(value, rel), name
    assert [p["summary"] for p in ours["profiles"]] == [p["summary"] for p in theirs["profiles"]]
    table = exported(streaming, job_id).to_pydict()
    assert table == {"customer_id": theirs["index"], "cluster": theirs["labels"]}


def test_from_given_centres_the_passes_are_lloyds(streaming, source):
    rows = FRAME[FEW["features"]].to_numpy()
    theirs = KMeans(7, init=rows[:7], max_iter=4, tol=0).fit(rows)
    ours = streaming.cluster(**source, **FEW, n_clusters=7, init=rows[:7], max_iter=4, tol=0)
    assert (ours["n_iter"], warning_codes(ours)) == (4, ["not_converged"])
    assert ours["inertia"] == pytest.approx(theirs.inertia_, 1e-9)


@pytest.mark.parametrize(
    "fields",
    [
        {"features": MEASURES, "whiten": True, "include": ["covariance"]},
        {"features": MEASURES, "scale": "standard", "sample_weight": "weight", "n_components": 0.9},
        {**FEW, "scale": "rows"},
        {**FEW, "sample_weight": "share"},
    ],
)
def test_streamed_pca_is_exact(streaming, covey, source, upload, fields):
    (job_id, ours), theirs = (
        finished(streaming, "/reduce", **source, **fields),
        covey.reduce(**upload, **fields),
    )
    assert (ours["embedding"], ours["n_samples"], ours["fit_rows"]) == (None, N_ROWS, N_ROWS)
    same = ["components", "explained_variance", "mean", "reconstruction_error"]
    assert_close(ours, theirs, *same, *fields.get("include", ()))
    assert pd.DataFrame(ours["feature_variances"])["variance"].tolist() == pytest.approx(
        [each["variance"] for each in theirs["feature_variances"]]
    )
    placed = exported(streaming, job_id).to_pandas().filter(like="pc")
    np.testing.assert_allclose(placed, theirs["embedding"], atol=1e-6)


@pytest.mark.parametrize("fields", [FEW, {"features": ["m1"], "noise_label": "post"}])
def test_scores_and_profiles_of_given_labels_are_of_all_the_rows(
    streaming, covey, source, upload, fields
):
    asked = fields | {
        "labels": "channel",
        "labels_true": "segment",
        "include": ["profiles", "contingency"],
    }
    ours, theirs = streaming.evaluate(**source, **asked), covey.evaluate(**upload, **asked)
    assert but_silhouette(ours["scores"]) == pytest.approx(but_silhouette(theirs["scores"]))
    for field in "contingency", "warnings", "n_samples":
        assert ours[field] == theirs[field]
    assert [p["summary"] for p in ours["profiles"]] == [p["summary"] for p in theirs["profiles"]]


@pytest.mark.parametrize(
    "fields",
    [
        {"method": "auto", "prepare": "auto", "exclude": ["segment", "weight", "share"]},
        {**FEW, "method": "hdbscan", "min_cluster_size": 500},
        {**FEW, "method": "kmedoids", "n_clusters": 4},
    ],
    ids=lambda fields: fields["method"],
)
def test_other_methods_fit_a_sample_of_a_sorted_source_and_label_every_row(
    streaming, source, fields
):
    job_id, result = finished(streaming, "/cluster", **source, **fields)
    assert f"{result['fit_rows']:,} of the {N_ROWS:,}" in warning(result, "fitted_on_sample")
    labels = exported(streaming, job_id)["cluster"].to_numpy()
    assert adjusted_rand_score(labels, FRAME["segment"]) > 0.97
    assert np.bincount(labels + 1)[1:].tolist() == result["sizes"]
    assert (
        labels[result.get("medoids", [])].tolist()
        == result["cluster_ids"][: len(result.get("medoids", []))]
    )
    if "prepare" in fields:
        assert "channel=post" in result["features"]
        assert {each["column"]: each["reason"] for each in result["preparation"]}["spend"].endswith(
            "2 gaps."
        )


def test_k_is_chosen_on_a_sample(streaming, source):
    result = streaming.select_k(**source, **FEW, k_max=6, criterion="calinski_harabasz")
    assert (result["best_k"], result["labels"], result["n_samples"]) == (4, None, N_ROWS)
    assert result["fit_rows"] < N_ROWS
    np.testing.assert_allclose(
        result["centroids"], FRAME.groupby("segment")[FEW["features"]].mean(), atol=0.01
    )


def test_a_model_is_saved_named_and_applied(streaming, covey, source, upload, name):
    fit = {**FEW, "method": "gaussian_mixture", "n_clusters": 4, "include": ["probabilities"]}
    fit_id, result = finished(streaming, "/cluster", **source, **fit, save_as=name)
    model = rename(streaming, name, {"3": "=Few"}).json()
    assert (model["sizes"], model["n_samples"]) == (result["sizes"], N_ROWS)
    covey.http.put(
        f"/models/{name}/archive", content=streaming.http.get(f"/models/{name}/archive").content
    )

    job_id, ours = finished(
        streaming, f"/models/{name}/predict", **source, include=["probabilities"]
    )
    assert (ours["labels"], ours["distances"], ours["n_samples"]) == (None, None, N_ROWS)
    whole = covey.post(
        f"/models/{name}/predict/export?format=parquet", **upload, include=["probabilities"]
    )
    theirs, table = (
        pd.read_parquet(io.BytesIO(whole.content)),
        exported(streaming, job_id).to_pandas(),
    )
    pd.testing.assert_frame_equal(table, theirs[table.columns])
    fitted = exported(streaming, fit_id).to_pandas()
    pd.testing.assert_frame_equal(fitted, table.drop(columns=["distance", "outlier"]))
    assert (
        streaming.http.get(f"/jobs/{fit_id}/export")
        .text.splitlines()[-1]
        .startswith(f'"c{N_ROWS - 1}",3,"\'=Few"')
    )

    drift = f"/models/{name}/drift"
    assert streaming.result(drift, **source) == covey.result(drift, **upload)


def test_pictures_and_the_report_draw_a_sample_and_count_all_the_rows(streaming, source):
    job_id, result = finished(streaming, "/cluster", **source, **FEW, n_clusters=4, sample_size=500)
    assert "profiles" not in result
    report = streaming.http.get(f"/jobs/{job_id}/export?format=html").raise_for_status().text
    assert all(f"{size:,}" in report for size in [N_ROWS, *result["sizes"]])
    assert (
        "in a sample"
        in streaming.http.get(f"/jobs/{job_id}/export?plot=silhouette&format=svg").text
    )
    everything = exported(streaming, job_id, "&cells=original").to_pandas()
    pd.testing.assert_frame_equal(everything.drop(columns="cluster"), FRAME)
    direct = streaming.post("/cluster/export", **source, **FEW, n_clusters=4, scores=False)
    assert direct.content == streaming.http.get(f"/jobs/{job_id}/export").content

    streaming.http.delete(f"/jobs/{job_id}").raise_for_status()
    assert not [key for key in streaming.stored_files() if job_id in str(key)]


@pytest.mark.parametrize(
    "fields",
    [{"method": "auto", "include": ["outliers"]}, {"method": "agglomerative", "n_clusters": 3}],
)
def test_a_source_that_fits_gives_exactly_the_uploads_result(streaming, direct, folder, fields):
    frame, asked = FRAME[::400], fields | {"prepare": "auto"}
    job_id, ours = finished(
        streaming, "/cluster", dataset=registered(streaming, written(frame, folder)), **asked
    )
    theirs = direct.cluster(dataset=direct.upload(frame.to_parquet(index=False)), **asked)
    per_row = dict.fromkeys(theirs.keys() & {"labels", "index", "outliers"})
    assert ours == theirs | per_row | {"fit_rows": len(frame)}
    book = openpyxl.load_workbook(
        io.BytesIO(streaming.http.get(f"/jobs/{job_id}/export?format=xlsx").content)
    )
    assert [row[:2] for row in book["Rows"].values][1:] == list(
        zip(theirs["index"], theirs["labels"], strict=True)
    )


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"features": ["spend"]}, f'Row {N_ROWS - 9}, column "spend" has no value'),
        (
            {
                "types": {"channel": {"ordinal": ["app", "web", "shop"]}},
                **FEW,
                "features": ["channel"],
            },
            f'Row {N_ROWS - 1}, column "channel" holds "post"',
        ),
        ({**FEW, "sample_weight": "spend"}, f"Row {N_ROWS - 9} has no weight"),
        ({"features": ["m99"]}, 'no column "m99"'),
        ({**FEW, "max_size": N_ROWS}, "`max_size` needs all the rows"),
        ({**FEW, "labels_true": [0, 1]}, "name of a column"),
    ],
)
def test_a_refusal_names_its_row_in_the_whole_source(streaming, source, fields, words):
    assert (
        words
        in problem(streaming.post("/cluster", **source, **fields, n_clusters=2), 422)["detail"]
    )


@pytest.fixture(scope="module")
def rarities(streaming):
    """Ratings with one wild value, and a few far rows that each have a class of their own."""
    rng, n_rows = np.random.default_rng(0), 600_000
    frame = pd.DataFrame({"rating": rng.choice([1.0, 2, 8, 9], n_rows), "kind": 0})
    frame["noise"], frame["lone"] = rng.standard_normal(n_rows), np.nan
    frame.loc[5, ["rating", "lone"]] = 99_999
    frame.loc[10:2_000, "kind"] = np.arange(1, 1_992)
    folder = written(frame, streaming.data_dir.with_name("sources") / "rarities")
    return {"dataset": registered(streaming, folder), "features": ["rating", "noise"]}


def test_a_wild_value_outside_the_sample_does_not_shrink_its_column(streaming, rarities):
    result = streaming.cluster(**rarities, n_clusters=2, scale="balanced", scores=False)
    assert sorted(rating for rating, _ in result["centroids"]) == pytest.approx([1.5, 8.8], abs=0.1)


def test_known_classes_that_are_rare_do_not_change_the_fit(streaming, rarities):
    asked = rarities | {"method": "kmedoids", "n_clusters": 2, "sample_size": 500}
    plain, scored = streaming.cluster(**asked), streaming.cluster(**asked, labels_true="kind")
    assert (scored["fit_rows"], scored["medoids"]) == (plain["fit_rows"], plain["medoids"])
    assert scored["scores"]["adjusted_rand_index"] == pytest.approx(0, abs=0.01)


def test_a_refusal_says_when_it_is_of_the_sample(streaming, rarities):
    refused = streaming.post(
        "/cluster", **rarities | {"features": ["lone"]}, n_clusters=2, missing="mean"
    )
    assert "random sample of" in problem(refused, 422)["detail"]


def test_a_refused_picture_saves_no_model(streaming, source, name):
    path = "/cluster/export?format=png&plot=scree"
    problem(streaming.post(path, **source, **FEW, n_clusters=4, save_as=name), 422)
    problem(streaming.http.get(f"/models/{name}"), 404)


def test_a_report_counts_all_the_rows_of_given_labels_or_none(streaming, source):
    def report(path, **fields):
        asked = source | FEW | {"labels": "segment"} | fields
        return streaming.post(f"{path}/export?format=html", **asked).raise_for_status().text

    scored = report("/evaluate", noise_label="d", sample_size=500)
    assert all(f"{size:,}" in scored for size in FRAME["segment"].value_counts())
    assert "What sets it apart" in scored
    assert "What sets it apart" not in report("/reduce")


def test_the_sample_is_of_the_rows_that_have_a_weight(streaming, folder, rng):
    frame = pd.DataFrame({"x": rng.uniform(0, 300, 900_000), "weight": 0, "none": 0})
    chosen = np.arange(7, len(frame), 150_000)
    frame.loc[chosen, "x"], frame.loc[chosen, "weight"] = [0, 2, 100, 102, 290, 292], 1
    fit = {"dataset": registered(streaming, written(frame, folder)), "features": ["x"]}
    result = streaming.cluster(**fit, n_clusters=3, sample_weight="weight")
    assert sorted(x for [x] in result["centroids"]) == pytest.approx([1, 101, 291])
    assert sum(result["sizes"]) == len(frame)
    refusal = streaming.refusal("/cluster", **fit, n_clusters=3, sample_weight="none")
    assert refusal["detail"] == "Every weight is 0. Give some rows a weight."
