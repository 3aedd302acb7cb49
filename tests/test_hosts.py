"""Hosts that share PostgreSQL and S3, and no folder. `make test-hosts` runs many more tests so."""

import pytest

from tests.support.harness import COVEY, SIX, TWO_TRIOS

pytestmark = pytest.mark.hosts


def test_hosts_share_datasets_jobs_and_models(start):
    first, second = start(COVEY, "serve", "--no-worker"), start()
    dataset = first.upload("x,y\n" + "".join(f"{x},{y}\n" for x, y in SIX))
    job_id = first.submit("/cluster", dataset=dataset, n_clusters=2, save_as="six")
    assert second.http.delete(f"/datasets/{dataset}").status_code == 204
    assert first.http.get(f"/jobs/{job_id}/result?wait=30").json()["labels"] == TWO_TRIOS
    assert not (first.data_dir / "store").exists()

    # S3's times are whole seconds, which must not make a new model pass for a cached one.
    rows = [{"x": x, "y": y} for x, y in SIX.tolist()]
    for k in (2, 3, 4, 5):
        second.http.delete("/models/six")
        labels = second.cluster(data=rows, n_clusters=k, save_as="six")["labels"]
        assert first.post("/models/six/predict", data=rows).json()["labels"] == labels
