import numpy as np
import pytest
from sklearn import mixture
from sklearn.metrics import adjusted_rand_score

from app.core.cluster.gaussian_mixture import GaussianMixture
from app.core.cluster.kmeans import KMeans
from tests.support.core import centroids, fit, labels_of
from tests.support.samples import blobs, in_order_of_appearance


@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag", "spherical"])
def test_the_fit_is_scikit_learns(covariance_type):
    rows = blobs(3, 600, 3, 3, spread=2.5)[0] * [1, 1.5, 0.7]
    options = {"covariance_type": covariance_type, "tol": 1e-10, "max_iter": 1_000}
    theirs = mixture.GaussianMixture(3, n_init=3, random_state=0, **options).fit(rows)
    ours = fit(GaussianMixture(3, **options), rows)
    labels = theirs.predict(rows)
    order = list(dict.fromkeys(labels))
    assert ours.labels.tolist() == in_order_of_appearance(labels)
    assert ours.bic == pytest.approx(theirs.bic(rows), rel=1e-6)
    np.testing.assert_allclose(centroids(ours, rows), theirs.means_[order], atol=1e-3)
    np.testing.assert_allclose(
        ours.probabilities(), theirs.predict_proba(rows)[:, order], atol=1e-3
    )


def test_tilted_groups_that_k_means_cuts_across_are_found():
    rng = np.random.default_rng(0)
    groups = np.arange(600) % 2
    rows = rng.standard_normal((600, 2)) * [3, 0.3] + groups[:, None] * [4, 3]

    def agreement(method):
        return adjusted_rand_score(groups, labels_of(method, rows))

    assert agreement(KMeans(2)) < 0.7 < 0.99 < agreement(GaussianMixture(2))


@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("far", [1e4, 1e10])
def test_an_outlier_or_a_far_family_does_not_blur_the_groups(covariance_type, far):
    groups = np.arange(150) // 25
    near = np.random.default_rng(0).standard_normal((150, 2)) + 20 * (groups[:, None] % 3)

    families = fit(GaussianMixture(6, covariance_type), near + far * (groups[:, None] // 3))
    assert families.labels.tolist() == groups.tolist()
    # Once groups are well apart, moving them further changes no row's likelihood.
    closer = mixture.GaussianMixture(6, covariance_type=covariance_type, random_state=0)
    rows = near + 100 * (groups[:, None] // 3)
    assert families.bic == pytest.approx(closer.fit(rows).bic(rows), rel=1e-4)

    outlier = fit(GaussianMixture(4, covariance_type), np.vstack([near, [far, far]]))
    assert outlier.labels.tolist() == [*(groups % 3), 3]
