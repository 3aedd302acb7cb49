"""Keep what this release stores, and its answers: `python -m tests.storage.write format-N`.

Run it once for each new stored format. The folders of earlier formats are never written again.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from tests.support.harness import COVEY, ENDLESS, ROOT, Service
from tests.support.samples import texts
from tests.support.uploads import parquet

FOREVER_S = 1e10

_PREPARATION = {
    "features": ["age", "income", "visits", "channel", "satisfaction"],
    "missing": "median",
    "scale": "standard",
}
_CLUSTERINGS = {
    "kmeans": {"n_clusters": 4},
    "minibatch_kmeans": {"n_clusters": 4, "metric": "cosine", "pca": 3},
    "affinity_propagation": {},
    "spectral": {"n_clusters": 4},
    "agglomerative": {"n_clusters": 4, "linkage": "average", "metric": "manhattan"},
    "gaussian_mixture": {"n_clusters": 4},
    "dbscan": {},
    "hdbscan": {},
    "leiden": {"neighbors": "approximate"},
    "kmedoids": {"n_clusters": 4, "metric": "gower", "scale": "none", "missing": "keep"},
    "latent_class": {"n_clusters": 4, "missing": "keep", "column_weights": {"channel": 2}},
    "auto": {
        "prepare": "auto",
        "scale": "balanced",
        "transforms": {"income": "log", "visits": "quantile"},
    },
}
_REDUCTIONS = {"pca": {"whiten": True}, "tsne": {}, "umap": {"neighbors": "approximate"}}
_NEW_ROWS = {
    "columns": _PREPARATION["features"],
    "data": [
        [69, 38_843, 12, "store", 7.6],
        [24, 17_000, 21, "app", None],
        [40, 64_000, 33, "post", 8],
        [35, 900_000, 90, "web", 1],
    ],
}


def store_models(service, rows):
    """Yield the calls that show them."""
    for path, route, fits in (
        ("/cluster", "predict", _CLUSTERINGS),
        ("/reduce", "transform", _REDUCTIONS),
    ):
        for method, parameters in fits.items():
            service.result(path, **rows | parameters, method=method, save_as=method)
            yield f"/models/{method}", None
            yield f"/models/{method}/{route}", _NEW_ROWS
    visits = {
        "columns": ["day", "size", "lat", "lon"],
        "data": [
            ["31/01/2024", "S", 60, 179],
            ["02/03/2024", "L", 61, -179],
            ["05/05/2023", "M", 5, 9],
        ],
    }
    for name, fields in {
        "typed": {"types": {"day": "date", "size": {"ordinal": ["S", "M", "L"]}}, "scale": "rows"},
        "places": {"features": ["lat", "lon"], "metric": "haversine"},
    }.items():
        service.cluster(**visits, **fields, n_clusters=2, save_as=name)
        yield f"/models/{name}/predict", visits | {"data": [["01/02/2024", "M", 58, 180]]}
    notes = {"data": [{"note": text} for text in texts(0, 30)[0]], "types": {"note": "text"}}
    service.cluster(**notes, n_clusters=3, save_as="topics")
    yield "/models/topics/predict", {"data": [{"note": "my parcel is late"}, {"note": None}]}
    for n_clusters in (5, 6):
        service.cluster(**rows, n_clusters=n_clusters, save_as="rolled-back")
    service.http.delete("/models/rolled-back?version=2").raise_for_status()
    service.http.patch("/models/rolled-back", json={"cluster_names": {"1": "Kept"}})
    yield "/models/rolled-back", None
    yield "/models/kmeans/drift", _NEW_ROWS
    yield "/models/topics/drift", {"data": [{"note": "my parcel is late"}]}


def store_datasets(service, customers):
    table = pa.table({"name": ["a", "b", "c"], "vector": [[0.1, 2], [3, 4.5], [7, 1]]})
    vectors = service.upload(parquet(table), "vectors.parquet")
    for dataset in (customers, vectors):
        yield f"/datasets/{dataset}", None
        yield "/reduce", {"dataset": dataset, "missing": "mean"}

    # A code, a unit and an odd cell, and a later file that only its own bytes can explain.
    header = b"Order No,region,weight,calls\n"
    orders = service.upload(header + b"7,NA,1 kg,2\n7,EU,2 kg,soon\n9,EU,3 kg,4\n")
    later = service.upload(header + b"3,NA,1 kg,2\n")
    yield f"/datasets/{orders}", None
    yield "/reduce", {"dataset": orders, "exclude": ["calls"]}
    service.cluster(dataset=orders, features=["region"], n_clusters=2, save_as="regions")
    yield "/models/regions/predict", {"dataset": later}


def store_jobs(service, rows):
    succeeded = service.submit("/cluster", {"Idempotency-Key": "kept"}, **rows, n_clusters=4)
    service.job(succeeded, wait=60)
    failed, cancelled = (service.submit("/reduce", **ENDLESS) for _ in range(2))
    service.http.post(f"/jobs/{cancelled}/cancel").raise_for_status()
    service.job(failed, wait=60)
    for job_id in (succeeded, failed, cancelled):
        yield f"/jobs/{job_id}", None
    yield f"/jobs/{succeeded}/result", None
    yield f"/jobs/{succeeded}/export", None
    scored = service.submit("/models/rolled-back/predict", dataset=rows["dataset"])
    yield f"/jobs/{scored}/export?wait=60&cells=original", None


def answer(service, path, body):
    response = service.http.get(path) if body is None else service.post(path, **body)
    is_json = response.raise_for_status().headers["content-type"] == "application/json"
    return response.json() if is_json else response.text


def write(target, data_dir):
    with Service(data_dir, job_ttl_s=FOREVER_S, job_timeout_s=3, sync_timeout_s=600) as service:
        customers = service.upload((ROOT / "samples" / "customers.csv").read_bytes())
        rows = {"dataset": customers, **_PREPARATION}
        calls = [
            *store_datasets(service, customers),
            *store_models(service, rows),
            *store_jobs(service, rows),
        ]
        answers = [[path, body, answer(service, path, body)] for path, body in calls]
        result = service.reduce(**rows)
    with Service(data_dir, (COVEY, "serve", "--no-worker"), job_ttl_s=FOREVER_S) as service:
        queued = service.submit("/reduce", **rows)
    answers.append([f"/jobs/{queued}/result?wait=60", None, result])

    shutil.copytree(data_dir / "store", target / "store")
    with closing(sqlite3.connect(data_dir / "covey.sqlite")) as database:
        (target / "covey.sql").write_text("\n".join(database.iterdump()) + "\n")
    (target / "answers.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in answers))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(__file__).with_name(sys.argv[1]), Path(folder) / "data")
