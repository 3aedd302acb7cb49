"""POST /select-k: its fields, its units and its refusals. The arithmetic is tested in core/."""

import numpy as np
import pytest

from app.core.cluster.kmeans import KMeans
from app.core.points import Points
from app.core.selection.search import Search
from tests.support.harness import SIX, TWO_TRIOS, pointers
from tests.support.uploads import npy

BEST = {"elbow_ratio": min, "silhouette": max, "calinski_harabasz": max, "davies_bouldin": min}


@pytest.mark.parametrize("criterion", BEST)
def test_each_criterion_picks_its_own_best(direct, criterion):
    result = direct.select_k(dataset="digits", k_min=2, k_max=12, criterion=criterion)
    best = BEST[criterion](result["curve"], key=lambda point: point[criterion])
    assert result["best_k"] == result["votes"][criterion] == best["k"]
    assert len(result["centroids"]) == len(set(result["labels"])) == best["k"]


def test_the_range_may_reach_the_number_of_rows(direct):
    assert direct.select_k(data=SIX)["labels"] == TWO_TRIOS
    last = direct.select_k(data=SIX, k_max=6)["curve"][-1]
    assert (last["inertia"], last["elbow_ratio"], last["silhouette"]) == (0, 0, None)


@pytest.mark.parametrize(
    ("options", "pointer"),
    [
        ({"k_min": 4, "k_max": 3}, "#/k_max"),
        ({"k_max": 7}, "#/k_max"),
        ({"k_min": 7}, "#/k_min"),
        ({"linkage": "single"}, "#/linkage"),
        ({"metric": "manhattan"}, "#/metric"),
    ],
)
def test_an_impossible_search_is_refused(direct, options, pointer):
    assert pointers(direct.refusal("/select-k", data=SIX, **options)) == [pointer]


@pytest.mark.slow
def test_two_million_rows_fit_the_memory_of_a_small_machine(direct):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=2_000_000) + 10 * rng.integers(3, size=2_000_000))[:, None]
    search = Search(KMeans(1), 1, None, "consensus", 10_000, 0)
    assert search.memory(Points.of(rows)) < 1.5e9
    assert direct.select_k(dataset=direct.upload(npy(rows)), k_max=4)["best_k"] == 3
