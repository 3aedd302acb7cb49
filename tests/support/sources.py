"""Folders of Parquet, and a service whose memory limit makes it stream them."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.harness import Service

MEMORY_LIMIT_MB = 200
N_ROWS = 240_000
"""Of `customers`, several times what that limit lets a service take whole."""

TABLE_LOGS = [
    ("_delta_log/0.json", "year=2024/month=1", "Delta Lake"),
    (".hoodie/hoodie.properties", "year=2024", "Hudi"),
    ("_spark_metadata/0", "", "Spark"),
    ("_spark_metadata/0", "year=2024", "Spark"),
    ("metadata/v1.metadata.json", "data", "Iceberg"),
    ("metadata/00001-a.gz.metadata.json", "data/year=2024", "Iceberg"),
    ("metadata/v1.metadata.json.gz", "", "Iceberg"),
]
"""A file of a table's log, a folder of its rows, and the name of its format."""


def streaming_service(root, **settings):
    """It may read what is under `root`/sources."""
    (root / "sources").mkdir(exist_ok=True)
    given = {"sources": (root / "sources").as_uri(), "memory_limit_mb": MEMORY_LIMIT_MB}
    return Service(root / "data", **given | settings)


def customers(n_rows=N_ROWS):
    """Four segments, sorted by segment. Only the last rows have gaps, and one channel."""
    rng = np.random.default_rng(0)
    segments = np.sort(rng.choice(4, n_rows, p=[0.4, 0.3, 0.2, 0.1]))
    centers = rng.uniform(-10, 10, (4, 12))
    frame = pd.DataFrame(centers[segments] + rng.standard_normal((n_rows, 12))).add_prefix("m")
    frame["m0"] = 1e6 + 1e3 * frame["m0"]
    frame.insert(0, "customer_id", [f"c{number}" for number in range(n_rows)])
    frame["channel"] = np.array(["app", "web", "shop", "web"])[segments]
    frame["spend"] = np.exp(segments + rng.standard_normal(n_rows))
    frame["weight"] = rng.integers(4, size=n_rows)
    frame["segment"] = np.array(list("abcd"))[segments]
    frame.loc[n_rows - 1, "channel"] = "post"
    frame.loc[n_rows - 9 : n_rows - 8, "spend"] = np.nan
    return frame


def written(frame, folder, n_files=5, **options):
    folder.mkdir(parents=True)
    table, step = pa.Table.from_pandas(frame, preserve_index=False), -(-len(frame) // n_files)
    for number in range(n_files):
        pq.write_table(table.slice(number * step, step), folder / f"{number:05}.parquet", **options)
    return folder


def register(service, place):
    return service.post("/datasets", uri=place if isinstance(place, str) else place.as_uri())


def registered(service, place):
    response = register(service, place)
    assert response.status_code == 201, (response.text, service.log.read_text()[-3000:])
    return response.json()["id"]


def finished(service, path, **body):
    """Return a job's id and its result."""
    job_id = service.submit(path, **body)
    response = service.http.get(f"/jobs/{job_id}/result?wait=60")
    assert response.status_code == 200, (response.text, service.log.read_text()[-3000:])
    return job_id, response.json()


def exported(service, job_id, query=""):
    response = service.http.get(f"/jobs/{job_id}/export?format=parquet{query}")
    assert response.status_code == 200, (response.text, service.log.read_text()[-3000:])
    return pq.read_table(io.BytesIO(response.content))
