import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from tests.support.harness import SIX, pointers
from tests.support.samples import blobs, in_order_of_appearance


@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag", "spherical"])
def test_the_fit_is_scikit_learns(covey, covariance_type):
    rows = blobs(3, 600, 3, 3, spread=2.5)[0] * [1, 1.5, 0.7]
    options = {"covariance_type": covariance_type, "tol": 1e-10, "max_iter": 1_000}
    theirs = GaussianMixture(3, n_init=3, random_state=0, **options).fit(rows)
    ours = covey.cluster(
        data=rows, method="gaussian_mixture", n_clusters=3, include=["probabilities"], **options
    )
    labels = theirs.predict(rows)
    order = list(dict.fromkeys(labels))
    assert ours["labels"] == in_order_of_appearance(labels)
    assert ours["bic"] == pytest.approx(theirs.bic(rows), rel=1e-6)
    np.testing.assert_allclose(ours["centroids"], theirs.means_[order], atol=1e-3)
    np.testing.assert_allclose(
        ours["probabilities"], theirs.predict_proba(rows)[:, order], atol=1e-3
    )


def test_tilted_groups_that_k_means_cuts_across_are_found(covey):
    rng = np.random.default_rng(0)
    groups = np.arange(600) % 2
    rows = rng.standard_normal((600, 2)) * [3, 0.3] + groups[:, None] * [4, 3]

    def agreement(method):
        found = covey.cluster(data=rows, method=method, n_clusters=2)["labels"]
        return adjusted_rand_score(groups, found)

    assert agreement("kmeans") < 0.7 < 0.99 < agreement("gaussian_mixture")


def test_only_a_mixture_has_probabilities(covey):
    refusal = covey.refusal("/cluster", data=SIX, n_clusters=2, include=["probabilities"])
    assert pointers(refusal) == ["#/include"]


@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("far", [1e4, 1e10])
def test_an_outlier_or_a_far_family_does_not_blur_the_groups(covey, covariance_type, far):
    groups = np.arange(150) // 25
    near = np.random.default_rng(0).standard_normal((150, 2)) + 20 * (groups[:, None] % 3)
    options = {"method": "gaussian_mixture", "covariance_type": covariance_type}

    families = covey.cluster(data=near + far * (groups[:, None] // 3), n_clusters=6, **options)
    assert families["labels"] == groups.tolist()
    # Once groups are well apart, moving them further changes no row's likelihood.
    closer = GaussianMixture(6, covariance_type=covariance_type, random_state=0)
    rows = near + 100 * (groups[:, None] // 3)
    assert families["bic"] == pytest.approx(closer.fit(rows).bic(rows), rel=1e-4)

    outlier = covey.cluster(data=np.vstack([near, [far, far]]), n_clusters=4, **options)
    assert outlier["labels"] == [*(groups % 3), 3]
