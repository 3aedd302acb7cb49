"""Figures that others have published, reproduced over HTTP.

The digits and Iris figures are from mlcourse.ai, topic 7 ("Unsupervised learning").
"""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness

SCORES = ["adjusted_rand_index", "homogeneity", "completeness", "v_measure", "silhouette"]


def digits_scores(direct, **body):
    scores = direct.cluster(dataset="digits", labels_true="target", **body)["scores"]
    return [scores[name] for name in SCORES]


def test_kmeans_on_digits(direct):
    published = [0.662295, 0.735448, 0.742972, 0.739191, 0.182097]
    assert digits_scores(direct, n_clusters=10) == pytest.approx(published, abs=0.015)


def test_affinity_propagation_on_digits(direct):
    published = [0.175174, 0.958907, 0.486901, 0.645857, 0.115197]
    assert digits_scores(direct, method="affinity_propagation") == pytest.approx(
        published, abs=1e-3
    )


def test_ward_on_digits(direct):
    published = [0.794003, 0.857513, 0.879096, 0.86817, 0.178497]
    ours = digits_scores(direct, method="agglomerative", n_clusters=10)
    assert ours == pytest.approx(published, abs=1e-6)


@pytest.mark.parametrize("graph", [{}, {"affinity": "nearest_neighbors", "n_neighbors": 10}])
def test_spectral_on_digits_beats_its_figure(direct, graph):
    ours = digits_scores(direct, method="spectral", n_clusters=10, **graph)
    assert ours[0] > 0.8
    assert np.all(np.array(ours[:4]) > [0.752639, 0.829544, 0.876367, 0.852313])


def test_ninety_percent_of_digits_takes_21_components(direct):
    result = direct.reduce(dataset="digits", n_components=0.9)
    assert result["parameters"]["n_components"] == len(result["components"]) == 21


def test_pca_of_iris(direct):
    ratios = direct.reduce(dataset="iris")["explained_variance_ratio"]
    assert ratios == pytest.approx([0.9246, 0.0531], abs=5e-5)


def test_tsne_of_digits_as_a_job_is_trustworthy(covey):
    accepted = covey.post("/reduce", dataset="digits", method="tsne")
    assert accepted.status_code == 202
    result = covey.http.get(f"{accepted.headers['location']}/result?wait=60").json()
    measured = trustworthiness(load_digits().data, np.array(result["embedding"]))
    assert measured >= 0.99
    assert result["trustworthiness"] == pytest.approx(measured, abs=1e-4)
