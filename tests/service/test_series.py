"""Series under dynamic time warping."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from app.core.distances import distances_to
from app.core.neighbors.graph import kneighbors, kneighbors_graph
from tests.support.core import features, warped

GROUPS = np.arange(90) % 3


def bumps(rng):
    """One bump, two, or a dip, each at a time of its own."""
    times = np.arange(60) - rng.uniform(25, 35, (90, 1))
    shapes = [
        np.exp(-(times**2) / 8),
        np.exp(-((np.abs(times) - 6) ** 2) / 8),
        -np.exp(-(times**2) / 8),
    ]
    return np.choose(GROUPS[:, None], shapes) + 0.03 * rng.standard_normal(times.shape)


@pytest.mark.parametrize(("length", "window"), [(1, 0.1), (7, 0), (20, 0.1), (33, 0.3), (12, 1)])
def test_distances_and_neighbors_are_those_of_the_definition(rng, length, window):
    rows = rng.standard_normal((70, length)).cumsum(axis=1)
    points, exact = features(rows, metric="dtw", window=window).points(), warped(rows, rows, window)
    np.testing.assert_allclose(distances_to(points, 3), exact[3], atol=1e-12)
    in_order = np.sort(exact, axis=1)
    np.testing.assert_allclose(
        kneighbors(points, points.values, 5).distances, in_order[:, :5], atol=1e-12
    )
    graph = kneighbors_graph(points, 20)
    np.testing.assert_allclose(
        np.take_along_axis(exact, graph.indices, 1), in_order[:, 1:21], atol=1e-12
    )


def test_auto_finds_shapes_that_are_shifted_and_its_model_keeps_the_window(direct, rng):
    rows = bumps(rng)
    result = direct.cluster(
        data=rows, metric="dtw", window=0.2, save_as="bumps", include=["profiles"]
    )
    assert adjusted_rand_score(GROUPS, result["labels"]) == 1
    assert (result["parameters"]["scale"], result["parameters"]["window"]) == ("rows", 0.2)
    assert "a sharp peak at" in result["profiles"][0]["traits"]
    assert "a sharp dip at" in result["profiles"][2]["traits"]
    assert direct.predict("bumps", data=bumps(rng) * 3 + 5)["labels"] == result["labels"]
    picture = direct.export("/cluster", "svg", plot="profiles", data=rows, metric="dtw", window=0.2)
    assert b"The shape of each cluster" in picture


def test_a_few_noisy_series_show_their_groups(direct):
    rng, groups = np.random.default_rng(1), GROUPS[:45]
    times = np.linspace(0, 1, 80) + rng.normal(0, 0.03, (45, 1))
    rows = np.sin(2 * np.pi * (groups[:, None] + 1) * times) + rng.normal(0, 1.5, times.shape)
    assert adjusted_rand_score(groups, direct.cluster(data=rows, metric="dtw")["labels"]) > 0.7


def test_what_dtw_cannot_take_is_refused(direct):
    short = direct.refusal("/cluster", data=[[1, 2, 3], [1, 2, None], [3, 1, 2]], metric="dtw")
    assert "one length" in short["detail"]
    assert short["row"] == 1
    for fields, pointer in (
        ({"window": 0.2}, "#/window"),
        ({"metric": "dtw", "n_clusters": 2}, "#/metric"),
    ):
        assert (
            direct.refusal("/cluster", data=[[1, 2], [2, 1]], **fields)["errors"][0]["pointer"]
            == pointer
        )
