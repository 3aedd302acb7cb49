"""UMAP over HTTP."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness

from tests.support.harness import SIX, pointers
from tests.support.samples import blobs


def test_a_job_maps_groups_apart_and_its_model_places_new_rows(covey):
    rows, groups = blobs(0, 400, 10, 4)
    rows[1], groups[1] = rows[0], groups[0]
    accepted = covey.post("/reduce", data=rows[:300] + 1e9, method="umap", save_as="umap-map")
    assert accepted.status_code == 202
    job = accepted.headers["location"]
    while (answer := covey.http.get(f"{job}/result?wait=60")).status_code == 409:
        pass
    result = answer.raise_for_status().json()

    places = np.array(result["embedding"])
    assert result["parameters"]["n_neighbors"] == 15
    assert places[0].tolist() == places[1].tolist()
    assert result["trustworthiness"] == pytest.approx(trustworthiness(rows[:300], places), abs=2e-3)
    assert result["trustworthiness"] > 0.93
    new = covey.post("/models/umap-map/transform", data=rows[300:] + 1e9).json()["embedding"]
    assert groups[cdist(new, places).argmin(axis=1)].tolist() == groups[300:].tolist()
    assert covey.http.get(f"{job}/export?format=png").content.startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("body", "pointer"),
    [({"data": SIX, "n_neighbors": 6}, "#/n_neighbors"), ({"data": [[1, 1]] * 50}, "#/data")],
)
def test_too_few_distinct_rows_are_refused_before_a_job_is_made(direct, body, pointer):
    assert pointers(direct.refusal("/reduce", method="umap", **body)) == [pointer]
