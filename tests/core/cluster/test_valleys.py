import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from app.core.cluster.valleys import Valleys
from tests.support.core import fit, labels_of, sizes
from tests.support.groups import shapes


@pytest.mark.parametrize("name", ["moons", "ring about a cloud", "stripes"])
def test_shapes_are_parted_in_any_unit(name):
    rows, groups = shapes()[name]
    result = fit(Valleys(), rows * 1e-6 + 1)
    assert adjusted_rand_score(groups, result.labels.tolist()) > 0.98
    assert result.labels.tolist() == labels_of(Valleys(), rows)
    assert result.method.n_neighbors == 16


def test_scattered_noise_does_not_join_shapes():
    rows, groups = shapes()["moons"]
    noise = np.random.default_rng(0).uniform([-1, -1], [2, 1.5], (40, 2))
    labels = labels_of(Valleys(), np.vstack([rows, noise]))
    assert adjusted_rand_score(groups, labels[: len(rows)]) > 0.99


def test_an_even_cloud_is_one_cluster():
    rows = np.random.default_rng(0).random((1_000, 2))
    assert sizes(fit(Valleys(), rows)) == [1_000]
