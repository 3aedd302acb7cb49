import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support.harness import SIX, TWO_TRIOS, problem

NAMES = ["$x^2$", "<b>&", "客户", "_hidden", "=1+1", "-2"]
NAMED = {"data": SIX, "index": NAMES, "columns": ["k$ (a$)", "宽 <cm>"]}
CLUSTERED = NAMED | {"method": "agglomerative", "n_clusters": 2, "labels_true": NAMES}


def export(covey, path, query, **body):
    response = covey.post(f"{path}/export?{query}", **body)
    assert response.status_code == 200, (response.text, covey.log.read_text()[-2000:])
    return response


def rows_of(response):
    assert response.headers["content-type"].startswith("text/csv")
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


def words_in(response):
    assert response.headers["content-type"] == "image/svg+xml"
    return " ".join(ElementTree.fromstring(response.content).itertext())


def test_the_csv_is_the_callers_rows_with_no_live_formula(covey):
    rows = [
        {"=id": "@a", "x": -1.5, "cluster": 'say "hi",\nthen', "ok": True, "big": 17e14},
        {"=id": "é", "x": None, "cluster": " +1", "ok": None, "big": 1},
        {"=id": "007", "x": 0.1, "cluster": None, "ok": False, "big": 2},
    ]
    response = export(
        covey, "/cluster", "", data=rows, id_column="=id", missing="drop", n_clusters=2
    )
    assert response.content.startswith(b"\xef\xbb\xbf")
    assert rows_of(response) == [
        ["'=id", "x", "cluster", "ok", "big", "cluster_2"],
        ["'@a", "-1.5", 'say "hi",\nthen', "true", "1700000000000000", "0"],
        ["é", "", "' +1", "", "1", ""],
        ["007", "0.1", "", "false", "2", "1"],
    ]


def test_each_endpoint_has_its_table(covey):
    header, *rows = rows_of(export(covey, "/reduce", "format=csv", **NAMED))
    assert header == ["index", *NAMED["columns"], "pc1", "pc2"]
    assert np.array(rows)[:, 3:].astype(float).tolist() == covey.reduce(data=SIX)["embedding"]

    header, *rows = rows_of(export(covey, "/evaluate", "", data=SIX, labels=TWO_TRIOS))
    assert {name: float(value) for name, value in rows} == covey.evaluate(
        data=SIX, labels=TWO_TRIOS
    )["scores"]

    header, *rows = rows_of(export(covey, "/select-k", "", data=SIX))
    curve = [dict(zip(header, (float(c) if c else None for c in row), strict=True)) for row in rows]
    assert curve == covey.select_k(data=SIX)["curve"]


@pytest.mark.parametrize(
    ("path", "plot", "body", "shown"),
    [
        ("/cluster", "", CLUSTERED, NAMED["columns"]),
        ("/cluster", "&plot=dendrogram", CLUSTERED, NAMES),
        ("/cluster", "&plot=silhouette", CLUSTERED, ["Silhouettes", "0.91"]),
        ("/cluster", "&plot=profiles", CLUSTERED, NAMED["columns"]),
        ("/cluster", "&plot=contingency", CLUSTERED, NAMES),
        (
            "/cluster",
            "",
            {"dataset": "iris", "n_clusters": 3},
            ["Component 1 (92% of the variance)"],
        ),
        ("/reduce", "", NAMED | {"labels": NAMES}, NAMES),
        ("/reduce", "&plot=scree", NAMED, ["Variance explained"]),
        ("/reduce", "", NAMED | {"method": "tsne", "n_components": 1}, ["t-SNE"]),
        ("/evaluate", "", NAMED | {"labels": ["a", "a", None, "b", "b", -1]}, ["Silhouettes"]),
        ("/evaluate", "", {"labels": [0, 1, -1], "labels_true": NAMES[:3]}, NAMES[:3]),
        ("/select-k", "", NAMED, ["chosen by consensus"]),
        ("/select-k", "&plot=scatter", NAMED, NAMED["columns"]),
    ],
    ids=range(13),
)
def test_a_picture_shows_the_callers_names_as_text(covey, path, plot, body, shown):
    words = words_in(export(covey, path, f"format=svg{plot}", **body))
    assert [name for name in shown if name not in words] == []


@pytest.mark.parametrize(
    ("path", "query", "body", "way_out"),
    [
        (
            "/cluster",
            "plot=dendrogram",
            {"data": SIX, "n_clusters": 2},
            "scatter, silhouette, profiles",
        ),
        ("/cluster", "plot=silhouette", {"data": SIX, "n_clusters": 1}, "another plot"),
        ("/cluster", "plot=scatter&format=csv", {"data": SIX, "n_clusters": 1}, "png"),
        ("/reduce", "plot=scree", {"data": SIX, "method": "tsne"}, "scatter"),
        ("/evaluate", "plot=scatter", {"labels": [0], "labels_true": [0]}, "contingency"),
    ],
)
def test_a_plot_that_does_not_fit_names_the_way_out(covey, path, query, body, way_out):
    assert way_out in covey.refusal(f"{path}/export?{query}", **body)["detail"]


def test_a_job_is_exported_from_its_own_copy_of_the_dataset(covey):
    dataset = covey.upload(b"id,x,y\n01,0,0\n02,0,1\n03,9,9\n04,9,8\n")
    body = {"dataset": dataset, "n_clusters": 2}
    direct = [
        export(covey, "/cluster", f"format={form}", **body).content for form in ("csv", "png")
    ]
    job_id = covey.submit("/cluster", **body, save_as="exported")
    assert covey.http.delete(f"/datasets/{dataset}").status_code == 204
    problem(covey.post("/cluster", **body), 404)

    later = [
        covey.http.get(f"/jobs/{job_id}/export?format={form}&wait=30") for form in ("csv", "png")
    ]
    assert [response.content for response in later] == direct
    assert rows_of(later[0])[1] == ["01", "0", "0", "0"]
    assert later[1].headers["content-type"] == "image/png"
    assert covey.http.get("/models/exported").json()["versions"] == [1]
    covey.http.delete(f"/jobs/{job_id}")
    assert not [path for path in covey.stored_files() if job_id in path.name]
