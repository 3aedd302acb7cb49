"""Rows of counts, dense and sparse."""

import io

import numpy as np
import pytest
import scipy.io
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

from app.errors import CoveyError
from tests.support.direct import Direct

GROUPS = np.arange(300) % 3
RNG = np.random.default_rng(0)
RATES = RNG.lognormal(-1, 1.5, 400) * RNG.lognormal(0, 0.6, (3, 400))
COUNTS = RNG.poisson(RATES[GROUPS] * RNG.lognormal(0, 0.9, (300, 1)))


def as_file(matrix, kind="npz"):
    file = io.BytesIO()
    (sparse.save_npz if kind == "npz" else scipy.io.mmwrite)(file, matrix)
    return file.getvalue()


def test_counts_are_clustered_by_their_proportions_and_pixels_are_no_counts(direct):
    result = direct.cluster(data=COUNTS, save_as="cells")
    assert (result["parameters"]["scale"], result["parameters"]["pca"]) == ("counts", 30)
    assert adjusted_rand_score(GROUPS, result["labels"]) > 0.9
    assert direct.predict("cells", data=COUNTS * 5)["labels"] == result["labels"]
    pixels = direct.cluster(data=load_digits().data[:300], n_clusters=2, prepare="auto")
    assert pixels["parameters"]["scale"] != "counts"


@pytest.mark.parametrize(("is_sparse", "depth"), [(False, 3), (True, 3), (True, 0.05)])
def test_counts_that_differ_only_in_their_totals_have_no_clusters(direct, rng, is_sparse, depth):
    counts = rng.poisson(depth * rng.lognormal(0, 0.6, (500, 1)) * rng.lognormal(0, 1, 2_000))
    if is_sparse:
        result = direct.cluster(dataset=direct.dataset(as_file(sparse.csr_array(counts)))["id"])
    else:
        result = direct.cluster(data=counts)
    assert result["parameters"]["scale"] == "counts"
    assert (result["structure"], result["n_clusters"]) == ("none", 1)


def test_rows_of_the_same_proportions_are_one_cluster(direct):
    counts = np.outer(np.arange(1, 61), np.arange(1, 61))
    assert direct.cluster(data=counts, scale="counts")["n_clusters"] == 1


def test_each_row_is_brought_to_the_median_total_and_logged(direct):
    result = direct.reduce(data=[[1, 3], [6, 2], [12, 4]], scale="counts", n_components=1)
    distance = np.linalg.norm(np.log1p([2, 6]) - np.log1p([6, 2]))
    assert np.abs(np.diff(np.ravel(result["embedding"]))) == pytest.approx([distance, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("form", "kind"), [("csr", "npz"), ("csc", "npz"), ("coo", "npz"), ("coo", "mtx")]
)
def test_a_sparse_file_is_clustered_saved_and_exported(direct, form, kind):
    matrix = sparse.coo_array(COUNTS).asformat(form)
    dataset = direct.dataset(as_file(matrix, kind))
    assert (dataset["detected"]["format"], dataset["n_rows"]) == (kind, 300)
    assert dataset["preview"][0]["matrix"] == COUNTS[0].tolist()
    body = {"dataset": dataset["id"]}
    result = direct.cluster(**body, save_as="sparse", include=["profiles"])
    assert adjusted_rand_score(GROUPS, result["labels"]) > 0.9
    assert "columns" in result["profiles"][0]["traits"]
    assert direct.predict("sparse", **body)["labels"] == result["labels"]
    assert not direct.result("/models/sparse/drift", **body)["drifted"]
    assert direct.export("/cluster", "csv", "original", **body, n_clusters=3).count(b"\n") == 301


def test_the_limit_on_cells_counts_the_stored_values(tmp_path, rng):
    """Dense, it would be 160 GB."""
    columns = rng.integers(50, size=(20_000, 5)) + 900_000 * (np.arange(20_000) % 2)[:, None]
    starts = np.arange(20_001) * 5
    matrix = sparse.csr_array((np.ones(100_000), columns.ravel(), starts), (20_000, 1_000_000))
    small = Direct(tmp_path, max_cells=3_000_000, memory_limit_mb=600)
    result = small.cluster(
        dataset=small.upload(as_file(matrix)), n_clusters=2, scale="counts", scores=False
    )
    assert result["labels"] == [0, 1] * 10_000


def test_a_negative_count_is_refused_with_its_place(direct):
    rows = COUNTS.copy()
    rows[7, 5] = -2
    for body in {"data": rows}, {"dataset": direct.upload(as_file(sparse.csr_array(rows)))}:
        fault = direct.refusal("/cluster", **body, scale="counts")
        assert (fault["row"], fault["remedy"]) == (7, {"scale": "none"})


def test_a_damaged_matrix_is_refused(direct):
    outside = sparse.csr_array(np.eye(3))
    outside.indices[2] = 70
    endless = b"%%MatrixMarket matrix coordinate real general\n999999999999 5 1\n1 1 1\n"
    with_a_gap = as_file(sparse.csr_array([[1, np.nan]]))
    for file in (
        as_file(outside),
        endless,
        with_a_gap,
        as_file(sparse.coo_array(COUNTS), "mtx")[:200],
    ):
        with pytest.raises(CoveyError) as refusal:
            direct.upload(file)
        assert refusal.value.status in (413, 422)
