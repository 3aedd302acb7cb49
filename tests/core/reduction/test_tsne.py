import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import brentq
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.manifold import TSNE, trustworthiness

from app.core.cluster.kmeans import KMeans
from app.core.reduction.tsne import Tsne
from tests.support.core import fit, labels_of
from tests.support.samples import awkward_tables, blobs, in_order_of_appearance, tables


@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_the_map_is_as_good_as_scikit_learns(n_components):
    rows, _ = blobs(0, 400, 8, 5, spread=2)
    theirs = TSNE(n_components, random_state=0).fit(rows)
    result = fit(Tsne(n_components), rows)
    assert result.kl_divergence < theirs.kl_divergence_ * 1.05
    assert result.trustworthiness > trustworthiness(rows, theirs.embedding_) - 0.005


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "precomputed"])
@settings(max_examples=5)
@given(rows=tables(min_rows=20, min_columns=3))
def test_trustworthiness_is_scikit_learns(metric, rows):
    data = squareform(pdist(rows)) if metric == "precomputed" else rows
    result = fit(Tsne(), data, metric)
    theirs = trustworthiness(data, result.coordinates, metric=metric)
    assert result.trustworthiness == pytest.approx(theirs)
    assert theirs > 0.7


@pytest.mark.parametrize("init", ["pca", "random"])
@pytest.mark.parametrize("change", [(1, 0), (1e-30, 0), (1e30, 0), (1, 1.7e9)])
def test_groups_stay_apart_whatever_the_units(init, change):
    rows, groups = blobs(1, 150, 10, 3)
    embedding = fit(Tsne(init=init), rows * change[0] + change[1]).coordinates
    assert labels_of(KMeans(3), embedding) == in_order_of_appearance(groups)


@settings(max_examples=15)
@given(rows=awkward_tables(max_rows=120))
def test_awkward_rows_give_the_same_sound_map_each_time(rows):
    result = fit(Tsne(), rows)
    assert result.trustworthiness > 0.7
    assert result.kl_divergence >= 0
    again = fit(Tsne(), rows)
    assert again.coordinates.tolist() == result.coordinates.tolist()
    assert (again.kl_divergence, again.trustworthiness) == (
        result.kl_divergence,
        result.trustworthiness,
    )


def excess_entropy(log_precision, gaps, perplexity):
    return entropy(softmax(-gaps * np.exp(log_precision))) - np.log(perplexity)


def affinities_by_definition(rows, perplexity):
    squared = squareform(pdist(rows, "sqeuclidean"))
    conditional = np.zeros_like(squared)
    for row, distances in enumerate(squared):
        near = np.argsort(distances)[1 : int(3 * perplexity) + 2]
        gaps = distances[near] - distances[near[0]]
        conditional[row, near] = softmax(
            -gaps * np.exp(brentq(excess_entropy, -30, 30, (gaps, perplexity)))
        )
    return (conditional + conditional.T) / (2 * len(rows))


@pytest.mark.parametrize("n_components", [1, 2, 3])
@pytest.mark.parametrize(("n_rows", "perplexity"), [(17, 4), (333, 12.5)])
def test_the_divergence_is_the_definitions_and_the_map_rests_at_a_minimum(
    n_components, n_rows, perplexity
):
    rows, _ = blobs(0, n_rows, 6, 3, spread=2)
    result = fit(Tsne(n_components, perplexity), rows)
    p = squareform(affinities_by_definition(rows, perplexity), checks=False) * 2

    def divergence(embedding):
        return entropy(p, 1 / (1 + pdist(embedding, "sqeuclidean")))

    embedding = result.coordinates
    assert result.kl_divergence == pytest.approx(divergence(embedding), abs=2e-3)
    nudged = embedding + np.random.default_rng(0).normal(0, 0.2, embedding.shape)
    assert divergence(embedding) < divergence(nudged)
