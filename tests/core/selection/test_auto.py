import numpy as np
import pytest
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

from app.core.cluster.kmeans import KMeans
from app.core.selection.auto import Auto
from app.core.selection.rings import nested_groups
from tests.support.core import features, fit, labels_of, notice_codes, search, sizes
from tests.support.groups import no_groups, separated_groups, shapes
from tests.support.harness import SIX, TWO_TRIOS
from tests.support.samples import blobs, in_order_of_appearance

SHAPES = shapes()


@pytest.mark.slow
@pytest.mark.parametrize("name", SHAPES)
def test_shapes_are_found_with_or_without_their_number(name):
    free, told, verdicts = [], [], []
    for seed in range(3):
        rows, groups = shapes(seed)[name]
        for scores, k in (free, None), (told, int(groups.max()) + 1):
            result = fit(Auto(k), rows)
            scores.append(adjusted_rand_score(groups, result.labels.tolist()))
            verdicts.append(result.structure)
            assert result.structure == "weak" or scores[-1] > 0.97
    # Now and then chance leaves a gap in a curve, in these rows or in those of the second look.
    assert np.median(free) > 0.97
    assert min(told) > 0.97
    assert verdicts.count("clear") >= 4


@pytest.mark.parametrize("seed", range(4))
def test_separated_groups_are_found(seed):
    rows, groups = separated_groups(seed)
    assert labels_of(Auto(), rows) == in_order_of_appearance(groups)


@pytest.mark.parametrize("seed", range(4))
def test_noise_is_one_cluster(seed):
    result = fit(Auto(), no_groups(seed))
    assert (result.structure, len(sizes(result))) == ("none", 1)


def test_noise_is_cut_on_request_with_a_warning():
    result = fit(Auto(4), no_groups(0))
    assert (result.structure, len(sizes(result))) == ("none", 4)
    assert "no_structure" in notice_codes(result)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_a_real_table_fares_no_worse_than_by_the_silhouette(name):
    rows, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
    rows = features(rows, "standard").values
    k = search(rows, criterion="silhouette").best_k
    auto, kmeans = labels_of(Auto(), rows), labels_of(KMeans(k), rows)
    assert adjusted_rand_score(classes, auto) >= adjusted_rand_score(classes, kmeans)


def test_proven_clusters_have_full_support():
    result = fit(Auto(), SIX)
    assert (result.labels.tolist(), result.choices) == (TWO_TRIOS, [(2, 1)])


@pytest.mark.parametrize("rows", [[[1, 2]], [[1, 2], [3, 4]], [[7, 7]] * 50])
def test_too_few_kinds_of_row_have_no_structure(rows):
    result = fit(Auto(), rows)
    assert (result.structure, len(sizes(result))) == ("none", 1)


def test_rows_beyond_the_sample_and_many_columns_are_labelled():
    for rows, groups in blobs(1, 12_000, 2, 3, spread=0.1), blobs(0, 200, 400, 5):
        assert labels_of(Auto(), rows) == in_order_of_appearance(groups)


def test_cosine_groups_directions():
    rows, groups = blobs(4, 200, 10, 4, spread=0.3)
    rows *= np.geomspace(1, 1000, 200)[:, None]
    result = fit(Auto(), rows, "cosine")
    assert result.labels.tolist() == in_order_of_appearance(groups)


def test_groups_that_touch_are_not_cut_at_stray_gaps():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(5), [80, 40, 35, 23, 22])
    centers = np.array([[0, 0], [1.2, 1.3], [1.2, -1.3], [-1.2, 1.2], [-1.2, -1.2]])
    rows = centers[groups] + np.where(groups, 0.35, 0.25)[:, None] * rng.standard_normal((200, 2))
    assert search(rows).best_k == 5
    assert adjusted_rand_score(groups, labels_of(Auto(), rows)) > 0.9


@pytest.mark.parametrize(("metric", "n_columns"), [("cosine", 3), ("cosine", 10), ("haversine", 2)])
def test_the_hollow_of_a_sphere_is_no_gap(metric, n_columns):
    rows = np.random.default_rng(0).standard_normal((400, n_columns))
    assert fit(Auto(), rows, metric).structure == "none"


@pytest.mark.parametrize("seed", range(3))
def test_rings_that_noise_bridges_are_found(seed):
    rows, rings = datasets.make_circles(300, noise=0.1, factor=0.5, random_state=seed)
    assert adjusted_rand_score(rings, labels_of(Auto(), rows)) > 0.9


@pytest.mark.parametrize("n_columns", [3, 5])
def test_shells_are_found(rng, n_columns):
    shells, rows = np.arange(900) % 2, rng.standard_normal((900, n_columns))
    rows *= (rng.normal(1 + 1.5 * shells, 0.2) / np.linalg.norm(rows, axis=1))[:, None]
    assert adjusted_rand_score(shells, labels_of(Auto(), rows)) > 0.99


ANGLES = np.linspace(0, 2 * np.pi, 2_000, endpoint=False)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
NOISE = np.random.default_rng(0).standard_normal(CIRCLE.shape)
NO_RINGS = {
    "one exact circle": CIRCLE,
    "one ellipse": CIRCLE * [2, 1] + 0.02 * NOISE,
    "side by side": NOISE + 10 * (ANGLES[:, None] > 5),
    "satellites": NOISE
    + np.resize([[0, 0], [0, 0], [6, 0], [-6, 0], [0, 6], [0, -6]], NOISE.shape),
    "on a line": (NOISE[:, :1] + np.resize([0, 0, 6, -6], (2_000, 1))) * [1, 1],
}


@pytest.mark.parametrize("name", NO_RINGS)
def test_other_shapes_are_no_rings(name):
    assert not nested_groups(NO_RINGS[name]).any()
