import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread
from scipy.cluster import hierarchy

from app.formats.pictures import (
    curves,
    dendrogram_plot,
    heatmaps,
    scatter_plot,
    silhouette_plot,
    style,
)
from app.formats.pictures.colours import colour_of, marker_of

AWKWARD = ["$x^$ & <b>", "_hidden", "客户分群", "a\x00b\nc\ud800\uffff\u202e", "W" * 500]
SHOWN = ["$x^$ & <b>", "_hidden", "客户分群", "a b c"]
CLUSTERS = [0, 3, 4, 17, 1000]


def texts(figure):
    return texts_in(style.encode(figure, "svg"))


def texts_in(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def has(lines, part):
    return any(part in line for line in lines)


def scatter(points, labels, **options):
    defaults = {"names": {}, "axis_names": ["x", "y"], "title": "Rows"}
    return scatter_plot.scatter(points, labels, **defaults | options)


def dendrogram(tree, labels):
    names = [f"Row {row}" for row in range(len(labels))]
    tree = np.array(tree, dtype=float).reshape(-1, 4)
    return dendrogram_plot.dendrogram(tree, np.array(labels), row_names=names, title="Tree")


@pytest.fixture(scope="module")
def figures():
    """The plots of clusters, with gaps in their numbers and awkward names throughout."""
    labels = np.repeat(CLUSTERS, 2)
    points = np.column_stack([np.repeat(np.arange(5.0), 2) * 10, np.tile([0.0, 1.0], 5)])
    shared = {"names": dict(zip(CLUSTERS, AWKWARD, strict=True)), "title": " ".join(AWKWARD)}
    table = np.eye(5, dtype=np.int64)
    return {
        "scatter": scatter(points, labels, axis_names=AWKWARD[3:], **shared),
        "silhouette": silhouette_plot.silhouette(np.linspace(-0.2, 1, 10), labels, **shared),
        "profiles": heatmaps.profiles(
            table * 1.5, cluster_ids=CLUSTERS, features=AWKWARD, **shared
        ),
        "contingency": heatmaps.contingency(table, cluster_ids=CLUSTERS, classes=AWKWARD, **shared),
        "dendrogram": dendrogram_plot.dendrogram(
            hierarchy.linkage(points), labels, row_names=AWKWARD * 2, title=shared["title"]
        ),
    }


@pytest.mark.parametrize("plot", ["scatter", "silhouette", "profiles", "contingency", "dendrogram"])
def test_names_stay_text_and_a_cluster_keeps_its_colour(figures, plot):
    svg = style.encode(figures[plot], "svg")
    lines = [line for line in texts_in(svg) if not line.startswith(" ".join(SHOWN))]
    for name in [*SHOWN, "W…W"]:
        assert has(lines, name)
    for cluster in CLUSTERS:
        assert colour_of(cluster).encode() in svg


def test_long_names_leave_room_for_the_plot(figures):
    for figure in figures.values():
        assert figure.axes[0].get_position().width > 0.4


def test_each_point_has_its_clusters_colour_and_noise_is_grey():
    labels = np.array([7, -1, 2, 7])
    dots = scatter(np.column_stack([np.arange(4.0)] * 2), labels).axes[0].collections[0]
    drawn = dict(zip(dots.get_offsets()[:, 0], map(to_hex, dots.get_facecolors()), strict=True))
    assert drawn == {0: colour_of(7), 1: "#999999", 2: colour_of(2), 3: colour_of(7)}


def test_fifty_clusters_differ_in_colour_and_neighbors_in_shape():
    assert len({colour_of(cluster) for cluster in range(-1, 50)}) == 51
    assert all(marker_of(cluster) != marker_of(cluster + 1) for cluster in range(50))


@pytest.mark.parametrize("image_format", ["png", "svg"])
def test_the_same_input_gives_the_same_bytes_whatever_the_settings(image_format):
    rows = np.arange(9.0)[:, None], np.arange(9) % 2
    figure = scatter(*rows, title="客户")
    first = style.encode(figure, image_format)
    assert style.encode(figure, image_format) == first
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        assert style.encode(scatter(*rows, title="客户"), image_format) == first
    assert b"dc:date" not in first


@pytest.mark.parametrize(("offset", "spread"), [(0, 1e100), (0, 1e-100), (1.7e9, 1), (5, 0)])
def test_points_of_any_magnitude_are_visible(offset, spread):
    figure = scatter(offset + spread * np.array([[0.0, 1], [1, 0]]), None)
    image = imread(io.BytesIO(style.encode(figure, "png")))
    _, blue_columns = np.nonzero(image[..., 2] - image[..., 0] > 0.4)
    assert image.shape[1] == 1500
    assert (np.ptp(blue_columns) > 1000) == (spread > 0)


def test_a_scatter_of_many_rows_and_clusters_stays_small():
    random = np.random.default_rng(0)
    figure = scatter(random.uniform(size=(100_000, 2)), np.arange(100_000) % 1000)
    svg = style.encode(figure, "svg")
    assert len(svg) < 2_000_000
    assert has(texts_in(svg), "60 largest of 1,000")


def test_a_dendrogram_names_fifty_rows_in_scipys_order():
    tree = hierarchy.linkage(np.random.default_rng(0).normal(size=(50, 4)), "complete")
    lines = texts(dendrogram(tree, hierarchy.fcluster(tree, 3, "maxclust")))
    assert [line for line in lines if line.startswith("Row ")] == [
        f"Row {row}" for row in hierarchy.leaves_list(tree)
    ]
    assert f"Cut at {tree[-3:-1, 2].mean():.4g}" in lines


@pytest.mark.parametrize("last_height", [1, 0.8])
def test_no_cut_line_is_drawn_through_heights_that_tie_or_fall(last_height):
    lines = texts(dendrogram([[0, 1, 1, 2], [2, 3, last_height, 3]], [0, 0, 1]))
    assert not has(lines, "Cut at")
    assert {"Cluster 0 (2)", "Cluster 1 (1)"} <= set(lines)


@pytest.mark.parametrize(("tree", "labels"), [([], [0]), ([[0, 1, 0, 2]], [0, 1])])
def test_a_dendrogram_of_one_or_two_rows(tree, labels):
    assert {"Row 0", "Cluster 0 (1)"} <= set(texts(dendrogram(tree, labels)))


def test_a_long_chain_collapses_to_its_top():
    n = 100_001
    steps = np.arange(n - 1)
    tree = np.column_stack([np.where(steps, n + steps - 1, 0), steps + 1, steps + 1, steps + 2])
    lines = texts(dendrogram(tree, [0] * (n - 1) + [1]))
    assert {"99,962 rows", "Row 100000", "Cluster 0 (100,000)"} <= set(lines)


def test_the_mean_silhouette_leaves_out_noise():
    values, labels = np.array([0.2, 0.6, -1, np.nan]), np.array([0, 0, -1, 0])
    assert "Mean 0.400" in texts(silhouette_plot.silhouette(values, labels, names={}, title="Fit"))


def test_profiles_keep_the_strongest_feature_of_a_faint_cluster():
    effects = np.zeros((2, 3000))
    effects[0, :100], effects[1, 2500], effects[1, 7] = 2, -0.3, np.nan
    features = [f"x{column}" for column in range(3000)]
    lines = texts(
        heatmaps.profiles(effects, cluster_ids=[0, 1], names={}, features=features, title="Means")
    )
    assert {"x2500", "\N{MINUS SIGN}0.3"} <= set(lines)
    assert has(lines, "16 most telling of 3,000")


def test_a_contingency_table_writes_each_count_under_its_class():
    counts = np.array([[1, 30], [20, 2], [0, 4]])
    axes = heatmaps.contingency(
        counts, classes=["a", "b", "c"], cluster_ids=[5, -1], names={}, title="Classes"
    ).axes[0]
    cells = {text.get_position(): text.get_text() for text in axes.texts}
    columns = {
        label.get_text(): [cells[place, 0], cells[place, 1]]
        for place, label in enumerate(axes.get_xticklabels())
    }
    assert columns == {"a": ["1", "30"], "b": ["20", "2"], "c": ["0", "4"]}
    assert [tick.get_text() for tick in axes.get_yticklabels()] == ["Cluster 5 (21)", "Noise (36)"]


@pytest.mark.parametrize(("n", "line"), [(1, "100.0%"), (4096, "50% in 2,048 components")])
def test_a_scree_plot_of_one_component_or_thousands(n, line):
    assert line in texts(curves.scree(np.full(n, 1 / n), title="Variance"))


@pytest.mark.parametrize("values", [[None, 0.7, 0.5], [None] * 3])
def test_an_elbow_marks_the_chosen_k_and_skips_undefined_values(values):
    figure = curves.elbow(
        [1, 2, 3], [9e200, 2e200, 0], best_k=2, criterion="gap", criterion_values=values, title="k"
    )
    lines = texts(figure)
    assert {"Chosen: k = 2", "gap"} <= set(lines)
    assert ("Not defined for any k" in lines) == (not any(values))


def test_a_pile_of_accents_leaves_room_for_the_plot():
    figure = scatter(np.eye(2), None, axis_names=["e" + "\N{COMBINING ACUTE ACCENT}" * 500, ""])
    assert figure.axes[0].get_position().height > 0.6
