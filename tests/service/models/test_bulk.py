"""Tables of several parts, scored as jobs."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.spatial.distance import cdist

from app.formats.parts import rows_in_a_part
from tests.support.harness import SIX, TWO_TRIOS, problem, warning
from tests.support.models import use
from tests.support.samples import blobs
from tests.support.uploads import parquet

N_ROWS = 2 * rows_in_a_part(3) + 7
ROWS = blobs(0, N_ROWS, 2, 3)[0]


def uploaded(covey, rows):
    columns = {
        "customer_id": [f"c{n}" for n in range(len(rows))],
        "x0": rows[:, 0],
        "x1": rows[:, 1],
    }
    return covey.upload(parquet(pa.table(columns)))


def result_of(covey, job_id):
    return covey.http.get(f"/jobs/{job_id}/result?wait=60")


def test_every_part_is_scored_in_order_and_exported_with_its_ids(covey, name):
    centroids = covey.cluster(data=ROWS[:300], n_clusters=3, save_as=name)["centroids"]
    rows = ROWS.copy()
    rows[[5, -1], 0] = np.nan
    job_id = covey.submit(f"/models/{name}/predict", dataset=uploaded(covey, rows))
    result = result_of(covey, job_id).json()
    filled = np.nan_to_num(rows, nan=ROWS[:300, 0].mean())
    assert result["labels"] == cdist(filled, centroids).argmin(axis=1).tolist()
    assert "2 " in warning(result, "gaps_filled")
    for cells in "parsed", "original":
        file = covey.http.get(f"/jobs/{job_id}/export?format=parquet&cells={cells}").content
        table = pq.read_table(io.BytesIO(file)).to_pydict()
        assert list(table) == ["customer_id", "x0", "x1", "cluster", "distance", "outlier"]
        assert (table["cluster"], table["customer_id"]) == (result["labels"], result["index"])


def test_a_bad_row_in_a_late_part_is_named_by_its_place_in_the_whole(covey, name):
    covey.cluster(data=ROWS[:300], n_clusters=3, save_as=name)
    rows = ROWS.copy()
    rows[-2] = 1e200
    refusal = covey.refusal(f"/models/{name}/predict", dataset=uploaded(covey, rows))
    assert str(N_ROWS - 2) in refusal["detail"].replace(",", "")


@pytest.mark.parametrize("route", ["transform", "drift"])
def test_a_job_gives_what_the_direct_call_does(covey, name, route):
    covey.reduce(data=ROWS[:50], save_as=name)
    job_id = covey.submit(f"/models/{name}/{route}", data=ROWS[50:90])
    assert result_of(covey, job_id).json() == use(covey, name, route, data=ROWS[50:90])


def test_a_job_keeps_the_version_that_it_was_given(covey, name):
    covey.cluster(data=SIX, n_clusters=2, save_as=name)
    job_id = covey.submit(f"/models/{name}/predict", data=SIX)
    covey.http.delete(f"/models/{name}").raise_for_status()
    covey.cluster(data=SIX, n_clusters=6, save_as=name)
    assert result_of(covey, job_id).json()["labels"] == TWO_TRIOS
    assert covey.http.get(f"/jobs/{job_id}/export").text.splitlines()[-1].startswith("10,9,1,")
    problem(covey.post("/models/none/predict?mode=async", data=SIX), 404)


@pytest.mark.parametrize("method", ["gaussian_mixture", "latent_class"])
def test_a_mixture_gives_its_own_rows_the_probabilities_of_the_fit(covey, name, method):
    asked = {"data": blobs(0, 90, 2, 3, spread=4)[0], "include": ["probabilities"]}
    fit = covey.cluster(**asked, method=method, n_clusters=3, save_as=name)
    found = use(covey, name, "predict", **asked)
    np.testing.assert_allclose(found["probabilities"], fit["probabilities"], atol=1e-9)
    covey.cluster(data=SIX, n_clusters=2, save_as=name)
    assert "no mixture" in covey.refusal(f"/models/{name}/predict", **asked)["detail"]
