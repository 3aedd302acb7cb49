import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import norm

from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.gaussian_mixture import GaussianMixture
from tests.support.core import SIZED, centroids, estimator, fit, search
from tests.support.harness import SIX
from tests.support.samples import blobs

COSTLY = ["gap", "bic", "stability"]
ROWS = blobs(2, 200, 6, 4, spread=0.4)[0]


@pytest.mark.parametrize("method", SIZED)
@pytest.mark.parametrize("criterion", COSTLY)
def test_each_counts_clear_groups_with_each_method(criterion, method):
    result = search(ROWS, method=estimator(method, 1), criterion=criterion, k_max=6)
    assert result.best_k == result.votes[criterion] == 4
    assert set(result.curve[1]) == {"inertia", *result.votes}
    assert len(result.votes) == 5
    assert result.structure is None


@pytest.mark.parametrize("criterion", COSTLY)
def test_each_takes_distances_and_directions(criterion):
    body = {"method": Agglomerative(linkage="average"), "criterion": criterion, "k_max": 5}
    assert search(squareform(pdist(ROWS)), metric="precomputed", **body).best_k == 4
    rng = np.random.default_rng(0)
    directions = np.eye(6)[np.arange(200) % 4] + 0.03 * rng.standard_normal((200, 6))
    rows = directions * np.geomspace(1, 1000, 200)[:, None]
    assert search(rows, metric="cosine", criterion=criterion, k_max=5).best_k == 4


@pytest.mark.parametrize("criterion", COSTLY)
@pytest.mark.parametrize("rows", [SIX, [[1, 1]] * 5, [[1, 2]], [[0], [0], [5], [5]]])
def test_each_survives_too_few_rows(criterion, rows):
    result = search(rows, criterion=criterion)
    assert len(set(result.clustering.labels.tolist())) == result.best_k


def test_the_gap_of_an_even_box_is_about_zero_in_any_unit():
    rows = np.random.default_rng(0).random((500, 2)) * [3e4, 1e4]
    result = search(rows, criterion="gap", k_max=5)
    assert result.best_k == 1
    assert [point["gap"] for point in result.curve.values()] == pytest.approx([0] * 5, abs=0.15)


def test_the_bic_of_k_means_is_that_of_round_gaussians():
    result = search(ROWS, criterion="bic", k_min=4, k_max=4)
    offsets = ROWS - centroids(result.clustering, ROWS)[result.clustering.labels.tolist()]
    likelihood = norm.logpdf(offsets, scale=offsets.std()).sum() + 200 * np.log(1 / 4)
    assert result.curve[4]["bic"] == pytest.approx(-2 * likelihood + 28 * np.log(200))


def test_the_bic_of_a_mixture_is_its_own():
    curve = search(ROWS, GaussianMixture(1), criterion="bic", k_max=3).curve
    assert curve[3]["bic"] == fit(GaussianMixture(3), ROWS).bic


@pytest.mark.parametrize("criterion", ["calinski_harabasz", "gap", "bic"])
def test_a_perfect_fit_wins_though_it_has_no_value(criterion):
    result = search([[1]] * 5 + [[5]] * 5 + [[9]] * 5, criterion=criterion)
    assert (result.best_k, result.curve[3][criterion]) == (3, None)
