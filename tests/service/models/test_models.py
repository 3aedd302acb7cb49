from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons

from tests.support.harness import SIX, TWO_TRIOS, pointers, problem, warning, warning_codes
from tests.support.models import heaps, use
from tests.support.samples import blobs

CLUSTERINGS = [
    {"method": "kmeans", "n_clusters": 4},
    {"method": "kmeans", "n_clusters": 4, "metric": "cosine", "pca": 3},
    {"method": "minibatch_kmeans", "n_clusters": 4},
    {"method": "affinity_propagation"},
    {"method": "spectral", "n_clusters": 4},
    {"method": "agglomerative", "n_clusters": 4, "linkage": "average", "metric": "manhattan"},
    {"method": "gaussian_mixture", "n_clusters": 4},
    {"method": "dbscan"},
    {"method": "valleys"},
    {"method": "auto"},
    {"method": "hdbscan", "metric": "cosine"},
]


@pytest.mark.parametrize("method", CLUSTERINGS, ids=range(len(CLUSTERINGS)))
@pytest.mark.parametrize(
    "rows", [blobs(0, 200, 5, 4, 3)[0], blobs(1, 200, 4, 1)[0].round() + 1e9], ids=["plain", "ties"]
)
def test_a_row_of_the_fit_gets_its_fitted_label(covey, name, method, rows):
    fit = covey.cluster(data=rows, scale="standard", save_as=name, **method)
    result = use(covey, name, "predict", data=rows)
    assert result["model"] == fit["model"] == {"name": name, "version": 1}
    assert result["labels"] == fit["labels"]
    assert np.sum(result["outliers"], where=np.array(fit["labels"]) != -1) <= 2
    assert use(covey, name, "predict", data=rows[7:8])["labels"] == [fit["labels"][7]]


def test_a_row_midway_between_two_centers_keeps_its_label(covey, name):
    rows = [[5], [0], [4]]
    fit = covey.cluster(data=[*rows, [7]], n_clusters=2, init=[[2], [6]], save_as=name)
    assert use(covey, name, "predict", data=rows)["labels"] == fit["labels"][:3] == [0, 1, 1]


def test_distances_and_outliers_are_measured_to_the_centers(covey, name):
    rows, new = blobs(0, 300, 3, 3)[0], blobs(0, 500, 3, 3, spread=2)[0]
    centroids = covey.cluster(data=rows, n_clusters=3, save_as=name)["centroids"]
    result = use(covey, name, "predict", data=new)
    distances = cdist(new, centroids)
    assert result["labels"] == distances.argmin(axis=1).tolist()
    np.testing.assert_allclose(result["distances"], distances.min(axis=1))
    reach = np.sort(cdist(rows, centroids).min(axis=1))[296]
    assert result["outliers"] == (distances.min(axis=1) > reach).tolist()


@pytest.mark.parametrize(
    "method", [{"method": "spectral"}, {"method": "agglomerative", "linkage": "single"}]
)
def test_a_new_row_on_a_moon_gets_that_moons_label(covey, name, method):
    rows, moon = make_moons(400, noise=0.04, random_state=0)
    new, new_moon = make_moons(100, noise=0.04, random_state=1)
    covey.cluster(data=np.vstack([rows, rows]), n_clusters=2, save_as=name, **method)
    result = use(covey, name, "predict", data=np.vstack([new, [5, 5]]))
    assert result["labels"][:-1] == (new_moon != moon[0]).astype(int).tolist()
    np.testing.assert_allclose(result["distances"][:-1], cdist(new, rows).min(axis=1))
    assert result["outliers"][-1]
    assert sum(result["outliers"]) < 8


@pytest.mark.parametrize("method", ["dbscan", "hdbscan"])
def test_a_new_row_far_from_every_cluster_is_noise(covey, name, method):
    covey.cluster(data=heaps(0, 20), method=method, save_as=name)
    assert use(covey, name, "predict", data=[[0.05], [10], [20.05]])["labels"] == [0, -1, 1]


def test_a_mixture_gives_a_new_row_its_likeliest_cluster_not_its_nearest(covey, name):
    rows = np.vstack([heaps(0) / 10, heaps(0) * 5 + 12])
    covey.cluster(data=rows, method="gaussian_mixture", n_clusters=2, save_as=name)
    assert use(covey, name, "predict", data=[[0.1], [3]])["labels"] == [0, 1]


@pytest.mark.parametrize("method", [{"whiten": True}, {"method": "tsne", "pca": 4}])
def test_a_reduction_places_old_rows_as_before_and_new_ones_among_their_kind(covey, name, method):
    rows, groups = blobs(0, 240, 6, 3)
    fit = np.array(
        covey.reduce(data=rows[:150], scale="minmax", save_as=name, **method)["embedding"]
    )
    placed = np.array(use(covey, name, "transform", data=rows)["embedding"])
    np.testing.assert_allclose(placed[:150], fit, atol=1e-9)
    assert (groups[cdist(placed[150:], fit).argmin(axis=1)] == groups[150:]).all()
    assert "/transform" in covey.refusal(f"/models/{name}/predict", data=rows)["detail"]


def test_columns_match_by_name_and_gaps_take_the_fits_values(covey, name):
    rows = [{"pay": pay, "city": city} for pay, city in [(1, "a"), (2, "a"), (3, "a"), (90, "b")]]
    covey.cluster(data=rows, features=["pay", "city"], missing="median", n_clusters=2, save_as=name)
    new = [
        {"id": "x", "city": "b", "pay": 90, "extra": 1},
        {"id": "y", "city": "a", "pay": None, "extra": "anything"},
        {"id": "z", "city": "c", "pay": 2},
    ]
    result = use(covey, name, "predict", data=new, id_column="id")
    assert (result["index"], result["labels"]) == (["x", "y", "z"], [1, 0, 0])
    assert result["distances"] == pytest.approx([0, 0.5, 1])
    assert '"c"' in warning(result, "unseen_category")
    assert "gaps_filled" in warning_codes(result)

    path = f"/models/{name}/predict"
    assert '"city"' in covey.refusal(path, data=[{"pay": 1}])["detail"]
    assert pointers(covey.refusal(path, data=[{"pay": "1", "city": "a"}])) == ["#/data/0/pay"]
    assert pointers(covey.refusal(path, data=[{"pay": 1e300, "city": "a"}])) == ["#/data/0/pay"]


@pytest.mark.parametrize("method", ["kmeans", "agglomerative"])
def test_cluster_numbers_carry_over_and_are_never_used_twice(covey, name, method):
    def save(*centers):
        body = {"data": heaps(*centers), "n_clusters": len(centers), "include": ["profiles"]}
        result = covey.cluster(**body, method=method, save_as=name)
        assert (
            result["labels"][::10]
            == result["cluster_ids"]
            == [p["cluster"] for p in result["profiles"]]
        )
        return result["model"]["version"], result["cluster_ids"]

    assert save(0, 50, 100) == (1, [0, 1, 2])
    assert save(108, 8, 58) == (2, [2, 0, 1])
    assert save(900, 8, 58) == (3, [3, 0, 1])
    assert use(covey, name, "predict", data=[[899]])["labels"] == [3]
    assert use(covey, name, "predict", "?version=1", data=[[899]])["labels"] == [2]

    assert covey.http.delete(f"/models/{name}?version=3").status_code == 204
    assert use(covey, name, "predict", data=[[899]])["model"]["version"] == 2
    assert save(108, 58, 8, -900) == (4, [2, 1, 0, 4])
    assert covey.http.get(f"/models/{name}").json()["versions"] == [1, 2, 4]
    problem(covey.http.get(f"/models/{name}?version=3"), 404)

    assert covey.http.delete(f"/models/{name}").status_code == 204
    problem(covey.post(f"/models/{name}/predict", data=[[0]]), 404)
    assert save(900, 0) == (1, [0, 1])
    assert use(covey, name, "predict", data=[[899]])["labels"] == [0]


def test_numbers_carry_over_by_the_columns_that_remain(covey, name):
    covey.cluster(data=SIX, columns=["a", "b"], n_clusters=2, save_as=name)
    assert covey.cluster(data=SIX[::-1], columns=["a", "c"], n_clusters=2, save_as=name)[
        "cluster_ids"
    ] == [1, 0]
    assert covey.cluster(data=SIX, columns=["y", "z"], n_clusters=2, save_as=name)[
        "cluster_ids"
    ] == [2, 3]


def test_saves_at_the_same_time_each_get_a_version(covey, name):
    with ThreadPoolExecutor(6) as callers:
        saves = list(
            callers.map(lambda _: covey.cluster(data=SIX, n_clusters=2, save_as=name), range(12))
        )
    assert sorted(save["model"]["version"] for save in saves) == list(range(1, 13))
    assert all(save["labels"] == TWO_TRIOS for save in saves)


@pytest.mark.parametrize("bad", ["", "../up", "a/b", ".hidden", "a\n", "x" * 101])
def test_a_name_cannot_leave_its_folder(covey, bad):
    assert pointers(covey.refusal("/cluster", data=SIX, n_clusters=2, save_as=bad)) == ["#/save_as"]
    problem(covey.http.get("/models/..%2Fjobs"), 404)


def test_models_are_listed_and_survive_a_restart(start):
    first = start()
    job_id = first.submit("/cluster", data=SIX, n_clusters=2, save_as="b")
    assert first.job(job_id, wait=30)["status"] == "succeeded"
    for other in "ca":
        first.reduce(data=SIX, save_as=other)
    first.kill()

    second = start()
    assert use(second, "b", "predict", data=SIX)["labels"] == TWO_TRIOS
    page = second.http.get("/models?limit=2").json()
    rest = second.http.get("/models", params={"cursor": page["next_cursor"]}).json()
    listed = [(item["name"], item["kind"]) for item in page["items"] + rest["items"]]
    assert listed == [("a", "reduce"), ("b", "cluster"), ("c", "reduce")]
    assert rest["next_cursor"] is None


def test_an_extra_column_may_hold_anything(covey, name):
    covey.cluster(data=SIX, n_clusters=2, save_as=name)
    objects = [{"x0": 0, "x1": 0, "more": {"a": 1}}, {"x0": 9, "x1": 9, "more": ["a"]}]
    arrays = {"data": [list(row.values()) for row in objects], "columns": list(objects[0])}
    for body in ({"data": objects}, arrays):
        assert use(covey, name, "predict", **body)["labels"] == [0, 1]


@pytest.mark.parametrize("code", ["007", "1.50"])
def test_a_category_is_known_in_a_file_where_it_looks_like_a_number(covey, name, code):
    fitted = covey.upload(f"x,grade\n0,A1\n0,A1\n0,B2\n0,{code}\n0,{code}\n")
    covey.cluster(dataset=fitted, features=["grade"], n_clusters=3, save_as=name)
    result = use(covey, name, "predict", dataset=covey.upload(f"x,grade\n0,{code}\n"))
    assert (result["labels"], result["warnings"]) == ([2], [])
