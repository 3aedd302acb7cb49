"""Covey's folder or bucket may hold other programs' files."""

import hashlib

import numpy as np
import pytest

from tests.support.harness import SIX, TWO_TRIOS, eventually, problem
from tests.support.uploads import npy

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
    "models/resnet/1.npz",
]
HALF_WRITTEN_BY_OTHERS = ["notes#1", "jobs/issue#12", "models/ours/draft#2"]


@pytest.mark.parametrize("layout", ["folder", pytest.param("bucket", marks=pytest.mark.hosts)])
def test_only_coveys_own_files_are_read_and_removed(start, request, layout):
    service = start(orphan_age_s=1)
    service.cluster(data=SIX, n_clusters=2, save_as="ours")
    for key in FOREIGN:
        service.store.put(key, npy(np.ones(3)))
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
        refusal = problem(service.http.request(method, "/models/resnet"), 404)
        assert "not a model that Covey wrote" in refusal["detail"]
    assert service.http.delete("/models/ours").status_code == 204

    # Once this is gone, a sweep has seen all the older files and found them old enough.
    service.store.put(f"jobs/{HASH}.{HASH}.request.json", b"{}")
    eventually(lambda: set(service.stored_files()) <= theirs)
    assert set(map(str, service.stored_files())) >= set(FOREIGN)
    assert set(service.stored_files()) == theirs
    assert service.places.storage_url or (service.data_dir / "processes" / "others").exists()
    assert {line["level"] for line in service.log_lines()} == {"info"}
