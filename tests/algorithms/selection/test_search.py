import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering

from app.core.cluster.kmeans import KMeans
from app.core.points import Points
from app.core.selection.search import Search
from tests.support.harness import SIX, TWO_TRIOS, pointers, warning_codes
from tests.support.samples import awkward_tables, blobs, in_order_of_appearance, n_distinct, tables
from tests.support.uploads import npy

METHODS = ["kmeans", "minibatch_kmeans", "agglomerative", "spectral", "gaussian_mixture"]
BEST = {"elbow_ratio": min, "silhouette": max, "calinski_harabasz": max, "davies_bouldin": min}


@settings(max_examples=10)
@given(rows=tables(max_rows=600), k_min=st.integers(2, 4))
def test_the_curve_is_what_a_loop_over_scikit_learn_gives(covey, rows, k_min):
    labels = {k: AgglomerativeClustering(k).fit_predict(rows) for k in range(1, 9)}
    inertia = {
        k: sum(rows[found == c].var(axis=0).sum() * (found == c).sum() for c in range(k))
        for k, found in labels.items()
    }
    expected = [
        {
            "k": k,
            "inertia": inertia[k],
            "elbow_ratio": (inertia[k] - inertia[k + 1]) / (inertia[k - 1] - inertia[k]),
            "silhouette": metrics.silhouette_score(rows, labels[k]),
            "calinski_harabasz": metrics.calinski_harabasz_score(rows, labels[k]),
            "davies_bouldin": metrics.davies_bouldin_score(rows, labels[k]),
        }
        for k in range(k_min, 8)
    ]
    result = covey.select_k(
        data=rows, method="agglomerative", k_min=k_min, k_max=7, criterion="silhouette"
    )
    assert result["curve"] == [pytest.approx(point, rel=1e-5) for point in expected]
    assert result["labels"] == in_order_of_appearance(labels[result["best_k"]])


@pytest.mark.parametrize("criterion", BEST)
def test_each_criterion_picks_its_own_best(covey, criterion):
    result = covey.select_k(dataset="digits", k_min=2, k_max=12, criterion=criterion)
    best = BEST[criterion](result["curve"], key=lambda point: point[criterion])
    assert result["best_k"] == result["votes"][criterion] == best["k"]
    assert len(result["centroids"]) == len(set(result["labels"])) == best["k"]


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=10)
@given(rows=awkward_tables(max_rows=100))
def test_awkward_rows_get_a_consistent_answer(covey, method, rows):
    result = covey.select_k(data=rows, method=method, k_max=min(6, n_distinct(rows)))
    assert len(set(result["labels"])) == result["best_k"] == result["votes"]["consensus"]
    assert result["structure"] != "none" or result["best_k"] == 1


@pytest.mark.parametrize("method", METHODS)
def test_clear_groups_are_counted(covey, method):
    rows, groups = blobs(2, 300, 8, 5)
    result = covey.select_k(data=rows, method=method)
    assert result["labels"] == in_order_of_appearance(groups)
    assert result["structure"] == "clear"
    assert [point["k"] for point in result["curve"]] == list(range(1, 21))
    assert result["curve"][0]["inertia"] == pytest.approx(rows.var(axis=0).sum() * 300, rel=1e-3)
    assert result["curve"][0]["silhouette"] is None


def test_the_range_widens_while_the_best_is_at_its_edge(covey):
    rows, _ = blobs(0, 460, 20, 23, spread=0.3)
    result = covey.select_k(data=rows, criterion="silhouette")
    assert (result["best_k"], result["parameters"]["k_max"]) == (23, 40)


def test_a_given_range_is_kept_with_a_warning(covey):
    result = covey.select_k(
        data=blobs(0, 460, 20, 23, spread=0.3)[0], k_max=4, criterion="silhouette"
    )
    assert result["best_k"] == 4
    assert "best_k_at_edge" in warning_codes(result)


def test_the_range_may_reach_the_number_of_rows(covey):
    assert covey.select_k(data=SIX)["labels"] == TWO_TRIOS
    last = covey.select_k(data=SIX, k_max=6)["curve"][-1]
    assert (last["inertia"], last["elbow_ratio"], last["silhouette"]) == (0, 0, None)


def test_distances_can_stand_in_for_rows(covey):
    rows, _ = blobs(0, 60, 3, 4)
    body = {"method": "agglomerative", "linkage": "average", "criterion": "silhouette"}
    curve = covey.select_k(data=squareform(pdist(rows)), metric="precomputed", **body)["curve"]
    no_centroids = {"calinski_harabasz": None, "davies_bouldin": None}
    from_rows = covey.select_k(data=rows, **body)["curve"]
    assert curve == [pytest.approx(point | no_centroids) for point in from_rows]


@pytest.mark.parametrize("method", ["kmeans", "spectral"])
def test_cosine_counts_directions(covey, method):
    rows = blobs(4, 200, 10, 4, spread=0.3)[0] * np.geomspace(1, 1000, 200)[:, None]
    assert covey.select_k(data=rows, method=method, metric="cosine")["best_k"] == 4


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
def test_an_impossible_search_is_refused(covey, options, pointer):
    assert pointers(covey.refusal("/select-k", data=SIX, **options)) == [pointer]


def test_two_million_rows_fit_the_memory_of_a_small_machine(covey):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=2_000_000) + 10 * rng.integers(3, size=2_000_000))[:, None]
    search = Search(KMeans(1), 1, None, "consensus", 10_000, 0)
    assert search.memory(Points.of(rows)) < 1.5e9
    assert covey.select_k(dataset=covey.upload(npy(rows)), k_max=4)["best_k"] == 3
