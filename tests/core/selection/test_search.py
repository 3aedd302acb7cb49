import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering

from app.core.cluster.agglomerative import Agglomerative
from tests.support.core import SIZED, estimator, notice_codes, search
from tests.support.samples import awkward_tables, blobs, in_order_of_appearance, n_distinct, tables


@settings(max_examples=10)
@given(rows=tables(max_rows=600), k_min=st.integers(2, 4))
def test_the_curve_is_what_a_loop_over_scikit_learn_gives(rows, k_min):
    labels = {k: AgglomerativeClustering(k).fit_predict(rows) for k in range(1, 9)}
    inertia = {
        k: sum(rows[found == c].var(axis=0).sum() * (found == c).sum() for c in range(k))
        for k, found in labels.items()
    }
    expected = {
        k: {
            "inertia": inertia[k],
            "elbow_ratio": (inertia[k] - inertia[k + 1]) / (inertia[k - 1] - inertia[k]),
            "silhouette": metrics.silhouette_score(rows, labels[k]),
            "calinski_harabasz": metrics.calinski_harabasz_score(rows, labels[k]),
            "davies_bouldin": metrics.davies_bouldin_score(rows, labels[k]),
        }
        for k in range(k_min, 8)
    }
    result = search(rows, method=Agglomerative(), k_min=k_min, k_max=7, criterion="silhouette")
    assert result.curve == {k: pytest.approx(point, rel=1e-5) for k, point in expected.items()}
    assert result.clustering.labels.tolist() == in_order_of_appearance(labels[result.best_k])


@pytest.mark.slow
@pytest.mark.parametrize("method", SIZED)
@settings(max_examples=10)
@given(rows=awkward_tables(max_rows=100))
def test_awkward_rows_get_a_consistent_answer(method, rows):
    result = search(rows, method=estimator(method, 1), k_max=min(6, n_distinct(rows)))
    assert len(set(result.clustering.labels.tolist())) == result.best_k == result.votes["consensus"]
    assert result.structure != "none" or result.best_k == 1


@pytest.mark.parametrize("method", SIZED)
def test_clear_groups_are_counted(method):
    rows, groups = blobs(2, 300, 8, 5)
    result = search(rows, method=estimator(method, 1))
    assert result.clustering.labels.tolist() == in_order_of_appearance(groups)
    assert result.structure == "clear"
    assert list(result.curve) == list(range(1, 21))
    assert result.curve[1]["inertia"] == pytest.approx(rows.var(axis=0).sum() * 300, rel=1e-3)
    assert result.curve[1]["silhouette"] is None


def test_the_range_widens_while_the_best_is_at_its_edge():
    rows, _ = blobs(0, 460, 20, 23, spread=0.3)
    result = search(rows, criterion="silhouette")
    assert (result.best_k, max(result.curve)) == (23, 40)


def test_a_given_range_is_kept_with_a_warning():
    result = search(blobs(0, 460, 20, 23, spread=0.3)[0], k_max=4, criterion="silhouette")
    assert result.best_k == 4
    assert "best_k_at_edge" in notice_codes(result)


def test_distances_can_stand_in_for_rows():
    rows, _ = blobs(0, 60, 3, 4)
    body = {"method": Agglomerative(linkage="average"), "criterion": "silhouette"}
    curve = search(squareform(pdist(rows)), metric="precomputed", **body).curve
    no_centroids = {"calinski_harabasz": None, "davies_bouldin": None}
    from_rows = search(rows, **body).curve
    assert curve == {k: pytest.approx(point | no_centroids) for k, point in from_rows.items()}


@pytest.mark.parametrize("method", ["kmeans", "spectral"])
def test_cosine_counts_directions(method):
    rows = blobs(4, 200, 10, 4, spread=0.3)[0] * np.geomspace(1, 1000, 200)[:, None]
    assert search(rows, method=estimator(method, 1), metric="cosine").best_k == 4
