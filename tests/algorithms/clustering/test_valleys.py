import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.support.groups import shapes
from tests.support.harness import SIX, pointers


@pytest.mark.parametrize("name", ["moons", "ring about a cloud", "stripes"])
def test_shapes_are_parted_in_any_unit(covey, name):
    rows, groups = shapes()[name]
    result = covey.cluster(data=rows * 1e-6 + 1, method="valleys")
    assert adjusted_rand_score(groups, result["labels"]) > 0.98
    assert result["labels"] == covey.cluster(data=rows, method="valleys")["labels"]
    assert result["parameters"]["n_neighbors"] == 16


def test_scattered_noise_does_not_join_shapes(covey):
    rows, groups = shapes()["moons"]
    noise = np.random.default_rng(0).uniform([-1, -1], [2, 1.5], (40, 2))
    labels = covey.cluster(data=np.vstack([rows, noise]), method="valleys")["labels"]
    assert adjusted_rand_score(groups, labels[: len(rows)]) > 0.99


def test_an_even_cloud_is_one_cluster(covey):
    rows = np.random.default_rng(0).random((1_000, 2))
    assert covey.cluster(data=rows, method="valleys")["n_clusters"] == 1


def test_too_few_rows_for_the_scale_are_refused(covey):
    assert pointers(covey.refusal("/cluster", data=SIX, method="valleys")) == ["#/data"]
    refusal = covey.refusal("/cluster", dataset="iris", method="valleys", n_neighbors=26)
    assert pointers(refusal) == ["#/n_neighbors"]
