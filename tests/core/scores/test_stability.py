import numpy as np
import pytest

from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.gaussian_mixture import GaussianMixture
from app.core.cluster.hdbscan import Hdbscan
from app.core.cluster.kmeans import KMeans
from app.core.scores.stability import stability
from app.core.types import silent
from tests.support.core import fit
from tests.support.samples import blobs


def stability_of(method, rows):
    fitted = fit(method, rows)
    return stability(method, fitted.points, fitted.labels, 0, silent)


@pytest.mark.parametrize("method", [KMeans(3), GaussianMixture(3), Agglomerative(3), Hdbscan(15)])
def test_groups_far_apart_come_back_whole_in_every_resample(method):
    assert stability_of(method, blobs(0, 120, 6, 3, 0.3)[0]) == [1, 1, 1]


def test_slices_of_one_cloud_are_unstable_beside_a_real_group():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.standard_normal((30, 8)) * 0.1 + 50, rng.standard_normal((200, 8))])
    real, *slices = stability_of(KMeans(5), rows)
    assert real == 1
    assert max(slices) < 0.75
