import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import norm

from tests.support.harness import SIX
from tests.support.samples import blobs

COSTLY = ["gap", "bic", "stability"]
METHODS = ["kmeans", "minibatch_kmeans", "agglomerative", "spectral", "gaussian_mixture"]
ROWS = blobs(2, 200, 6, 4, spread=0.4)[0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("criterion", COSTLY)
def test_each_counts_clear_groups_with_each_method(covey, criterion, method):
    result = covey.select_k(data=ROWS, method=method, criterion=criterion, k_max=6)
    assert result["best_k"] == result["votes"][criterion] == 4
    assert set(result["curve"][0]) == {"k", "inertia", *result["votes"]}
    assert len(result["votes"]) == 5
    assert "structure" not in result


@pytest.mark.parametrize("criterion", COSTLY)
def test_each_takes_distances_and_directions(covey, criterion):
    body = {"method": "agglomerative", "linkage": "average", "criterion": criterion, "k_max": 5}
    assert covey.select_k(data=squareform(pdist(ROWS)), metric="precomputed", **body)["best_k"] == 4
    rng = np.random.default_rng(0)
    directions = np.eye(6)[np.arange(200) % 4] + 0.03 * rng.standard_normal((200, 6))
    rows = directions * np.geomspace(1, 1000, 200)[:, None]
    assert covey.select_k(data=rows, metric="cosine", criterion=criterion, k_max=5)["best_k"] == 4


@pytest.mark.parametrize("criterion", COSTLY)
@pytest.mark.parametrize("rows", [SIX, [[1, 1]] * 5, [[1, 2]], [[0], [0], [5], [5]]])
def test_each_survives_too_few_rows(covey, criterion, rows):
    result = covey.select_k(data=rows, criterion=criterion)
    assert len(set(result["labels"])) == result["best_k"]


def test_the_gap_of_an_even_box_is_about_zero_in_any_unit(covey):
    rows = np.random.default_rng(0).random((500, 2)) * [3e4, 1e4]
    result = covey.select_k(data=rows, criterion="gap", k_max=5)
    assert result["best_k"] == 1
    assert [point["gap"] for point in result["curve"]] == pytest.approx([0] * 5, abs=0.15)


def test_the_bic_of_k_means_is_that_of_round_gaussians(covey):
    result = covey.select_k(data=ROWS, criterion="bic", k_min=4, k_max=4)
    offsets = ROWS - np.array(result["centroids"])[result["labels"]]
    likelihood = norm.logpdf(offsets, scale=offsets.std()).sum() + 200 * np.log(1 / 4)
    assert result["curve"][0]["bic"] == pytest.approx(-2 * likelihood + 28 * np.log(200))


def test_the_bic_of_a_mixture_is_its_own(covey):
    body = {"data": ROWS, "method": "gaussian_mixture"}
    curve = covey.select_k(criterion="bic", k_max=3, **body)["curve"]
    assert curve[2]["bic"] == covey.cluster(n_clusters=3, **body)["bic"]


@pytest.mark.parametrize("criterion", ["calinski_harabasz", "gap", "bic"])
def test_a_perfect_fit_wins_though_it_has_no_value(covey, criterion):
    result = covey.select_k(data=[[1]] * 5 + [[5]] * 5 + [[9]] * 5, criterion=criterion)
    assert (result["best_k"], result["curve"][2][criterion]) == (3, None)
