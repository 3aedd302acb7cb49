import numpy as np
import pytest

from tests.support.samples import blobs


@pytest.mark.parametrize(
    "method",
    [
        {"n_clusters": 3},
        {"method": "gaussian_mixture", "n_clusters": 3},
        {"method": "agglomerative", "n_clusters": 3},
        {"method": "hdbscan", "min_cluster_size": 15},
    ],
)
def test_groups_far_apart_come_back_whole_in_every_resample(covey, method):
    result = covey.cluster(data=blobs(0, 120, 6, 3, 0.3)[0], include=["stability"], **method)
    assert result["stability"] == [1, 1, 1]


def test_slices_of_one_cloud_are_unstable_beside_a_real_group(covey):
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.standard_normal((30, 8)) * 0.1 + 50, rng.standard_normal((200, 8))])
    real, *slices = covey.cluster(data=rows, n_clusters=5, include=["stability"])["stability"]
    assert real == 1
    assert max(slices) < 0.75
