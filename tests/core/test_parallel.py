"""Input large enough to be cut into pieces: the number of threads must not show in a result."""

import numpy as np
import pytest
from sklearn import cluster, metrics

from app.core.cluster.affinity_propagation import AffinityPropagation
from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.kmeans import KMeans
from app.core.cluster.spectral import Spectral
from app.core.reduction.pca import Pca
from app.core.reduction.tsne import Tsne
from app.core.scores.dispersion import dispersion
from app.core.scores.silhouette import silhouette_samples
from app.core.types import silent
from tests.support.core import digits, fit, points, search, silhouette, threads
from tests.support.samples import blobs, in_order_of_appearance

ROWS, GROUPS = blobs(0, 20_000, 30, 6, spread=6)
ROWS = ROWS.round(3)
WORKS = {
    "k-means": lambda: fit(KMeans(9), ROWS),
    "one start": lambda: fit(KMeans(9, n_init=1), ROWS),
    "affinity propagation": lambda: fit(AffinityPropagation(), ROWS[:900]),
    "spectral": lambda: fit(Spectral(6), ROWS[:3_000]),
    "agglomerative": lambda: fit(Agglomerative(6), ROWS[:2_000]),
    "PCA": lambda: fit(Pca(5), ROWS),
    "t-SNE": lambda: fit(Tsne(max_iter=250), ROWS[:1_500]),
    "choosing k": lambda: search(ROWS[:3_000], k_max=6),
    "silhouette": lambda: silhouette(ROWS, GROUPS, sample_size=3_000),
    "dispersion": lambda: dispersion(ROWS, GROUPS),
}


@pytest.mark.parametrize("name", WORKS)
def test_one_thread_and_five_give_the_same_digits(name):
    one = WORKS[name]()
    with threads(5):
        assert digits(WORKS[name]()) == digits(one)


def test_one_start_over_many_blocks_ends_where_scikit_learn_does():
    theirs = cluster.KMeans(9, init=ROWS[:9], tol=0).fit(ROWS)
    with threads(2):
        ours = fit(KMeans(9, init=ROWS[:9], tol=0), ROWS)
    assert ours.labels.tolist() == in_order_of_appearance(theirs.labels_)
    assert (ours.inertia, ours.n_iter) == (pytest.approx(theirs.inertia_), theirs.n_iter_)


def test_a_silhouette_over_many_blocks_is_scikit_learns():
    rows, labels = ROWS[:9_001], GROUPS[:9_001]
    with threads(2):
        [ours] = silhouette_samples(points(rows), [labels], silent)
    np.testing.assert_allclose(ours, metrics.silhouette_samples(rows, labels), atol=1e-9)
