"""`auto` on rows like embeddings."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from app.core.selection.auto import Auto, Ensemble
from tests.support.core import fit, labels_of, sizes
from tests.support.samples import blobs

DIGITS, CLASSES = (part[:900] for part in load_digits(return_X_y=True))


def test_the_graph_finds_the_digits_and_each_level_is_given_again_by_its_parameters():
    found = fit(Auto(), DIGITS)
    assert adjusted_rand_score(CLASSES, found.labels) > 0.8
    levels = found.other_levels()
    counts = [len(sizes(level)) for level in levels]
    assert len(counts) > 1
    assert counts == sorted({*counts} - {len(sizes(found))})
    for each in found, *levels:
        assert labels_of(Ensemble(len(sizes(each))), DIGITS) == each.labels.tolist()


@pytest.mark.parametrize("seed", range(2))
def test_a_few_rows_show_their_groups_as_principal_components_too(seed):
    rows = np.random.default_rng(seed).permutation(len(DIGITS))[:100]
    components = np.ascontiguousarray(PCA(50).fit_transform(DIGITS[rows]))
    assert adjusted_rand_score(CLASSES[rows], labels_of(Auto(), components)) > 0.5


def test_the_range_of_k_is_kept():
    assert len(sizes(fit(Auto(k_max=5), DIGITS[:400]))) <= 5
    assert len(sizes(fit(Auto(n_clusters=6), DIGITS[:400]))) == 6


@pytest.mark.slow
def test_many_small_groups_are_all_found():
    rows, groups = blobs(0, 2_400, 64, 200, spread=4)
    found = fit(Auto(), rows)
    assert found.structure != "none"
    assert adjusted_rand_score(groups, found.labels) > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(80, 3_000), (600, 128)])
def test_wide_noise_has_no_clusters(rng, shape):
    normal = rng.standard_normal(shape)
    directions = normal / np.linalg.norm(normal, axis=1, keepdims=True)
    unequal = normal / np.arange(1, shape[1] + 1) ** 0.7
    for rows in normal, directions, unequal, rng.standard_t(3, shape), rng.poisson(0.2, shape):
        found = fit(Auto(), rows)
        assert (found.structure, sizes(found)) == ("none", [shape[0]])
