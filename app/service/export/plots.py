"""The numbers that go into each picture."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.figure import Figure

from app.core.arrays import Floats, Ints
from app.core.cluster.base import NOISE
from app.core.groups import group_means
from app.core.points import Points
from app.core.progress import silent
from app.core.reduction.pca import Pca
from app.core.scores.contingency import Contingency
from app.core.scores.profiles import contrasts
from app.core.scores.silhouette import has_silhouette, silhouette_samples, stratified_sample
from app.errors import InvalidRequestError, TooLargeError, counted
from app.formats import pictures
from app.service import reduce
from app.service.actions import Plot
from app.service.export.scene import Groups, Scene, row_names, truth_of

_FEWEST_BARS_IN_A_SCREE = 10


def draw(plot: Plot, scene: Scene) -> Figure:
    return _PLOTS[plot](scene)


def _scatter(scene: Scene) -> Figure:
    chosen, points = scene.data
    if isinstance(scene.plan, reduce.Plan):
        places = np.array([row[:2] for row in scene.result["embedding"] if row is not None])
        axes = _axis_names(scene.result.get("explained_variance_ratio"), places.shape[1])
        title = scene.title("Map of the rows")
        if scene.plan.labels is None:
            return pictures.scatter(places, None, names={}, axis_names=axes, title=title)
    elif chosen.raw.shape[1] <= 2:
        places, axes, title = chosen.raw, list(chosen.names), scene.title("Clusters")
    else:
        places, axes = _projection(points)
        title = scene.title(f"Clusters in a projection of {len(chosen.names):,} features")

    groups = scene.groups()
    numbers = chosen.of_kept_rows(groups.numbers)
    shown = _require_rows(Groups.labelled(numbers))
    places, numbers = np.ascontiguousarray(places[shown]), numbers[shown]
    ids, dense = np.unique(numbers, return_inverse=True)
    centroids = dict(zip(ids.tolist(), group_means(places, dense), strict=True))
    centroids.pop(NOISE, None)
    return pictures.scatter(
        places,
        numbers,
        names=groups.names,
        axis_names=axes,
        title=title,
        centroids=None if isinstance(scene.plan, reduce.Plan) else centroids,
    )


def _projection(points: Points) -> tuple[Floats, list[str]]:
    if len(points) == 1:
        return np.zeros((1, 1)), ["Component 1"]
    pca = Pca(None, whiten=False).fit(points, silent)
    ratios = pca.outputs["explained_variance_ratio"]
    return pca.coordinates, _axis_names(ratios, pca.coordinates.shape[1])


def _axis_names(ratios: object, count: int) -> list[str]:
    if not isinstance(ratios, list):
        return [f"Map axis {axis + 1}" for axis in range(count)]
    return [
        f"Component {axis + 1} ({ratios[axis] or 0:.0%} of the variance)" for axis in range(count)
    ]


def _scree(scene: Scene) -> Figure:
    """A scree is for choosing the count, so it goes on past the components that were kept."""
    points, ratios = scene.data[1], scene.result["explained_variance_ratio"]
    if len(ratios) < (count := min(_FEWEST_BARS_IN_A_SCREE, *points.values.shape)):
        ratios = Pca(count, whiten=False).fit(points, silent).outputs["explained_variance_ratio"]
    shares = np.nan_to_num(np.array(ratios, np.float64))
    return pictures.scree(shares, title="Variance explained by each principal component")


def _dendrogram(scene: Scene) -> Figure:
    chosen, result = scene.data[0], scene.result
    linkage, k = result["parameters"]["linkage"], result["n_clusters"]
    return pictures.dendrogram(
        np.array(result["linkage_matrix"], np.float64).reshape(-1, 4),
        chosen.of_kept_rows(scene.groups().numbers),
        row_names=row_names(chosen),
        title=f"{linkage.title()} linkage, cut into {counted(k, 'cluster')}",
    )


def _clustered(scene: Scene) -> tuple[Ints, Ints, Ints, Groups]:
    """Return the rows that are in a cluster, the clusters' numbers, and each row's position."""
    groups = scene.groups()
    numbers = scene.data[0].of_kept_rows(groups.numbers)
    rows = _require_rows(np.flatnonzero(numbers >= 0))
    ids, dense = np.unique(numbers[rows], return_inverse=True)
    return rows, ids, dense, groups


def _silhouette(scene: Scene) -> Figure:
    rows, ids, dense, groups = _clustered(scene)
    if not has_silhouette(dense):
        raise InvalidRequestError(
            "A silhouette needs at least two clusters, and more rows than clusters. "
            "Draw another plot."
        )
    parameters, title = scene.result["parameters"], scene.title("Silhouettes")
    if len(rows) > (parameters["sample_size"] or len(rows)):
        shuffled = np.random.default_rng(parameters["random_state"]).permutation(len(rows))
        sample = stratified_sample(dense, shuffled, parameters["sample_size"])
        title += f", in a sample of {len(sample):,} of the {len(rows):,} rows"
        rows, dense = rows[sample], dense[sample]
    [values] = silhouette_samples(scene.data[1].subset(rows), [dense], silent)
    return pictures.silhouette(values, ids[dense], names=groups.names, title=title)


def _profiles(scene: Scene) -> Figure:
    rows, ids, dense, groups = _clustered(scene)
    chosen = scene.data[0]
    labels = np.full(len(chosen.raw), -1)
    labels[rows] = dense
    return pictures.profiles(
        contrasts(chosen.raw, labels).effects,
        cluster_ids=ids.tolist(),
        names=groups.names,
        features=chosen.names,
        title=scene.title("What sets each cluster apart"),
    )


def _elbow(scene: Scene) -> Figure:
    curve, criterion = scene.result["curve"], scene.result["criterion"]
    return pictures.elbow(
        [point["k"] for point in curve],
        [point["inertia"] for point in curve],
        best_k=scene.result["best_k"],
        criterion="BIC" if criterion == "bic" else criterion.replace("_", " ").capitalize(),
        criterion_values=[point[criterion] for point in curve],
        title=scene.title(f"Number of clusters, chosen by {criterion.replace('_', ' ')}"),
    )


def _contingency(scene: Scene) -> Figure:
    truth, groups = truth_of(scene.plan), scene.groups()
    assert truth is not None
    rows = Groups.labelled(groups.numbers)
    rows = _require_rows(rows[truth.codes[rows] >= 0])
    ids, dense = np.unique(groups.numbers[rows], return_inverse=True)
    if len(truth.names) * len(ids) > Contingency.MOST_DENSE_CELLS:
        raise TooLargeError("There are too many classes and clusters to draw. Draw another plot.")
    return pictures.contingency(
        Contingency.of(truth.codes[rows], dense).dense(len(truth.names), len(ids)),
        classes=list(map(str, truth.names)),
        cluster_ids=ids.tolist(),
        names=groups.names,
        title=scene.title("True classes against clusters"),
    )


def _require_rows(rows: Ints) -> Ints:
    if not len(rows):
        raise InvalidRequestError(
            "No row is in a cluster, so there is none to draw. Use format=csv."
        )
    return rows


_PLOTS: Mapping[Plot, Callable[[Scene], Figure]] = {
    "scatter": _scatter,
    "scree": _scree,
    "dendrogram": _dendrogram,
    "silhouette": _silhouette,
    "profiles": _profiles,
    "elbow": _elbow,
    "contingency": _contingency,
}
