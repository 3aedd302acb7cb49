"""Covey's folder or bucket may hold other programs' files."""

import hashlib
import io

import numpy as np

from tests.support.harness import SIX, TWO_TRIOS, eventually, problem

HASH = hashlib.md5(b"", usedforsecurity=False).hexdigest()
FOREIGN = [
    "jobs/spark/etl.py",
    "jobs/etl.py",
    f"jobs/{HASH}.json",
    f"jobs/old/{HASH}.{HASH}.request.json",
    "probes/run1.csv",
    f"probes/{HASH}",
    "datasets/tables/sales.csv",
    f"datasets/tables/{HASH}",
    f"datasets/originals/{HASH[::-1]}",
    "datasets/descriptions/README",
    "datasets/expiries/README",
    "models/.DS_Store",
    "models/ours/.DS_Store",
    "models/ours/notes.v2.txt",
    "models/ours/old/7.npz",
    "models/ours/2.npz",
    "models/ours/20240101.npz",
    "models/resnet/1.npz",
    "models/README.md",
]
HALF_WRITTEN_BY_OTHERS = ["notes#1", "jobs/issue#12", "models/ours/draft#2"]


def test_only_coveys_own_files_are_read_and_removed(start, request):
    service = start(orphan_age_s=1)
    service.cluster(data=SIX, n_clusters=2, save_as="ours")
    first_array = {"datasets": "table", "models": "header"}
    for key in FOREIGN:
        np.savez(archive := io.BytesIO(), **{first_array.get(key.split("/")[0], "x"): ["a", "b"]})
        service.store.put(key, archive.getvalue())
    if service.places.storage_url:
        for folder in ("models/", "models/ours/", "jobs/"):
            request.getfixturevalue("servers").s3.mark(f"{service.places.storage_url}/{folder}")
    else:
        for name in HALF_WRITTEN_BY_OTHERS:
            (service.data_dir / "store" / name).touch()
        (service.data_dir / "processes" / "others").mkdir()
    theirs = {key for key in service.stored_files() if str(key) != "models/ours/1.npz"}

    assert [item["name"] for item in service.http.get("/models").json()["items"]] == ["ours"]
    assert service.http.get("/datasets").json()["items"] == []
    assert service.post("/models/ours/predict", data=SIX).json()["labels"] == TWO_TRIOS
    for method in ("GET", "DELETE"):
        for name in ("resnet", "README.md"):
            problem(service.http.request(method, f"/models/{name}"), 404)
    assert service.cluster(data=SIX, n_clusters=2, save_as="ours")["model"]["version"] == 3
    assert service.http.delete("/models/ours").status_code == 204

    # Once this is gone, a sweep has seen all the older files and found them old enough.
    service.store.put(f"jobs/{HASH}.{HASH}.request.json", b"{}")
    eventually(lambda: set(service.stored_files()) <= theirs)
    assert set(map(str, service.stored_files())) >= set(FOREIGN)
    assert set(service.stored_files()) == theirs
    assert service.places.storage_url or (service.data_dir / "processes" / "others").exists()
    assert {line["level"] for line in service.log_lines()} == {"info"}
