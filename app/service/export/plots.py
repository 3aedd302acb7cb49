"""The numbers that go into each picture, whichever endpoint they came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure

from app.core.cluster.predictor import NOISE
from app.core.errors import counted
from app.core.metrics import HAVERSINE
from app.core.metrics.haversine import unwrapped
from app.core.points import Points
from app.core.reduction.pca import Pca
from app.core.reduction.umap import map_of
from app.core.scores.agreement import Contingency
from app.core.scores.profiles import contrasts
from app.core.scores.silhouette import has_silhouette, silhouette_samples, stratified_sample
from app.core.statistics import group_means
from app.core.text.keywords import occurrences
from app.core.types import Floats, Ints, silent
from app.errors import InvalidRequestError, TooLargeError
from app.formats.pictures import curves, dendrogram_plot, heatmaps, scatter_plot, silhouette_plot
from app.formats.table import Name
from app.service import labelling, profiles
from app.service.data import Data
from app.service.endpoints import Plot
from app.service.labelling import Labelling
from app.service.plan import Plan
from app.service.schemas.base import Result
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.reduce import ReduceResult
from app.service.schemas.select_k import SelectKResult

_UNLABELLED = -2
_LARGEST_OWN_NUMBER = 2**31

_FEWEST_BARS_IN_A_SCREE = 10
_FEW_COLUMNS = 3
_WORDS_IN_A_NAME = 2
_TEXTS_COMPARED = 10_000


@dataclass(frozen=True)
class Groups:
    """A number for each row of the table, which decides its colour in every picture."""

    numbers: Ints
    names: Mapping[int, str]

    @classmethod
    def of(cls, labels: Labelling, noise_label: Name | None = NOISE) -> "Groups":
        """Whole-number labels are their own numbers, so a cluster keeps its colour."""
        named = [name for name in labels.names if name != noise_label]
        own = all(isinstance(name, int) and 0 <= name < _LARGEST_OWN_NUMBER for name in named)
        numbers = {name: int(name) if own else rank for rank, name in enumerate(named)}
        names = {n: f"Cluster {name}" if own else str(name) for name, n in numbers.items()}
        by_code = np.array([*(numbers.get(name, NOISE) for name in labels.names), _UNLABELLED])
        return cls(by_code[labels.codes], names | {NOISE: "Noise"})

    @staticmethod
    def labelled(numbers: Ints) -> Ints:
        return np.flatnonzero(numbers != _UNLABELLED)


@dataclass(frozen=True)
class PlotData:
    plan: Plan
    result: Result

    @property
    def data(self) -> Data:
        assert self.plan.data is not None
        return self.plan.data

    def groups(self) -> Groups:
        if isinstance(self.result, ClusterResult | SelectKResult):
            groups = Groups.of(labelling.read(self.result.labels, None, "labels"))
            return self._named_by_keywords(groups) if self.data.preparation.texts else groups
        assert self.plan.labels is not None
        return Groups.of(self.plan.labels, getattr(self.plan.request, "noise_label", NOISE))

    def _named_by_keywords(self, groups: Groups) -> Groups:
        numbers = self.data.features.of_kept_rows(groups.numbers)
        ids = np.unique(numbers[numbers >= 0])
        labels = np.where(numbers >= 0, np.searchsorted(ids, numbers), NOISE)
        found = zip(ids.tolist(), profiles.keywords_of(self.data, labels), strict=True)
        names = {n: f"{n} {', '.join(words[:_WORDS_IN_A_NAME])}" for n, words in found if words}
        return replace(groups, names={**groups.names, **names})

    def title(self, subject: str) -> str:
        return f"{subject} ({self.plan.method.title})" if self.plan.method else subject


def draw(plot: Plot, source: PlotData) -> Figure:
    return _PLOTS[plot](source)


def _scatter(source: PlotData) -> Figure:
    features, result, places = source.data.features, source.result, None
    if isinstance(result, ReduceResult):
        positions = np.array([row[:2] for row in result.embedding if row is not None])
        axes = _axis_names(result.explained_variance_ratio, positions.shape[1])
        title = source.title("Map of the rows")
        if source.plan.labels is None:
            return scatter_plot.scatter(positions, None, names={}, axis_names=axes, title=title)
    elif (places := _map(source)) is not None:
        positions, axes, title = (
            places,
            _axis_names(None, 2),
            source.title("Clusters on a UMAP map"),
        )
    elif source.data.points.metric is HAVERSINE:
        positions, axes = unwrapped(features.raw)[:, ::-1], list(features.names)[::-1]
        title = source.title("Clusters")
    elif features.raw.shape[1] <= 2:
        positions, axes, title = features.raw, list(features.names), source.title("Clusters")
    else:
        positions, axes = _projection(source.data.points)
        title = source.title(f"Clusters in a projection of {len(features.names):,} features")

    groups = source.groups()
    numbers = features.of_kept_rows(groups.numbers)
    shown = _require_rows(Groups.labelled(numbers))
    positions, numbers = np.ascontiguousarray(positions[shown]), numbers[shown]
    ids, dense = np.unique(numbers, return_inverse=True)
    centroids = dict(zip(ids.tolist(), group_means(positions, dense), strict=True))
    centroids.pop(NOISE, None)
    return scatter_plot.scatter(
        positions,
        numbers,
        names=groups.names,
        axis_names=axes,
        title=title,
        centroids=None if isinstance(result, ReduceResult) or places is not None else centroids,
    )


def _map(source: PlotData) -> Floats | None:
    """Two principal components show next to nothing of text, or of a graph's communities."""
    data, result = source.data, source.result
    methods = [result.parameters.get("method")]
    if isinstance(result, ClusterResult):
        if result.map is not None:
            return np.array([row for row in result.map if row is not None])
        methods += [each.method for each in (result.candidates or [])[:1]]
    is_of_a_graph = "leiden" in methods and data.points.n_columns > _FEW_COLUMNS
    if is_of_a_graph or data.preparation.encoder.of_text.any():
        return map_of(data.points, None, result.parameters["random_state"], silent)
    return None


def _projection(points: Points) -> tuple[Floats, list[str]]:
    if len(points) == 1:
        return np.zeros((1, 1)), ["Component 1"]
    pca = Pca().fit(points.as_euclidean())
    return pca.coordinates, _axis_names(pca.explained_variance_ratio, pca.coordinates.shape[1])


def _axis_names(ratios: Sequence[float | None] | None, count: int) -> list[str]:
    if ratios is None:
        return [f"Map axis {axis + 1}" for axis in range(count)]
    return [
        f"Component {axis + 1} ({ratios[axis] or 0:.0%} of the variance)" for axis in range(count)
    ]


def _scree(source: PlotData) -> Figure:
    """A scree is for choosing the count, so it goes on past the components that were kept."""
    assert isinstance(source.result, ReduceResult)
    points, ratios = source.data.points, source.result.explained_variance_ratio or []
    if len(ratios) < (count := min(_FEWEST_BARS_IN_A_SCREE, *points.values.shape)):
        ratios = list(Pca(count).fit(points).explained_variance_ratio)
    shares = np.nan_to_num(np.array(ratios, np.float64))
    return curves.scree(shares, title="Variance explained by each principal component")


def _dendrogram(source: PlotData) -> Figure:
    data, result = source.data, source.result
    assert isinstance(result, ClusterResult)
    linkage = result.parameters["linkage"]
    return dendrogram_plot.dendrogram(
        np.array(result.linkage_matrix, np.float64).reshape(-1, 4),
        data.features.of_kept_rows(source.groups().numbers),
        row_names=[str(data.row_name(row)) for row in range(len(data.points))],
        title=f"{linkage.title()} linkage, cut into {counted(result.n_clusters, 'cluster')}",
    )


def _clustered(source: PlotData) -> tuple[Ints, Ints, Ints, Groups]:
    """Return the rows that are in a cluster, the clusters' numbers, and each row's position."""
    groups = source.groups()
    numbers = source.data.features.of_kept_rows(groups.numbers)
    rows = _require_rows(np.flatnonzero(numbers >= 0))
    ids, dense = np.unique(numbers[rows], return_inverse=True)
    return rows, ids, dense, groups


def _silhouette(source: PlotData) -> Figure:
    rows, ids, dense, groups = _clustered(source)
    if not has_silhouette(dense):
        raise InvalidRequestError(
            "A silhouette needs at least two clusters, and more rows than clusters. "
            "Draw another plot."
        )
    parameters, title = source.result.parameters, source.title("Silhouettes")
    if len(rows) > (parameters["sample_size"] or len(rows)):
        shuffled = np.random.default_rng(parameters["random_state"]).permutation(len(rows))
        sample = stratified_sample(dense, shuffled, parameters["sample_size"])
        title += f", in a sample of {len(sample):,} of the {len(rows):,} rows"
        rows, dense = rows[sample], dense[sample]
    [values] = silhouette_samples(source.data.points.subset(rows), [dense], silent)
    return silhouette_plot.silhouette(values, ids[dense], names=groups.names, title=title)


def _profiles(source: PlotData) -> Figure:
    rows, ids, dense, groups = _clustered(source)
    labels = np.full(len(source.data.points), -1)
    labels[rows] = dense
    encoder, found = profiles.compare(source.data, labels)
    effects, features = found.effects, encoder.names
    if source.data.preparation.texts:
        of_words, words = _effects_of_keywords(source.data, labels)
        effects, features = np.hstack([effects, of_words]), [*features, *words]
    if not features:
        raise InvalidRequestError("No word sets any cluster apart. Draw another plot.")
    return heatmaps.profiles(
        effects,
        cluster_ids=ids.tolist(),
        names=groups.names,
        features=features,
        title=source.title("What sets each cluster apart"),
    )


def _effects_of_keywords(data: Data, labels: Ints) -> tuple[Floats, list[str]]:
    best = (words[:_WORDS_IN_A_NAME] for words in profiles.keywords_of(data, labels))
    words = list(dict.fromkeys(word for each in best for word in each))
    shuffled = np.random.default_rng(0).permutation(len(labels))
    rows = stratified_sample(labels + 1, shuffled, _TEXTS_COMPARED)
    has_word = occurrences(profiles.texts_of(data), data.features.table_rows(rows), words)
    return contrasts(has_word.astype(np.float64), labels[rows]).effects, [
        f'"{word}"' for word in words
    ]


def _elbow(source: PlotData) -> Figure:
    assert isinstance(source.result, SelectKResult)
    curve, criterion = source.result.curve, source.result.criterion
    return curves.elbow(
        [point.k for point in curve],
        [point.inertia for point in curve],
        best_k=source.result.best_k,
        criterion="BIC" if criterion == "bic" else criterion.replace("_", " ").capitalize(),
        criterion_values=[getattr(point, criterion) for point in curve],
        title=source.title(f"Number of clusters, chosen by {criterion.replace('_', ' ')}"),
    )


def _contingency(source: PlotData) -> Figure:
    truth, groups = source.plan.truth, source.groups()
    assert truth is not None
    rows = Groups.labelled(groups.numbers)
    rows = _require_rows(rows[truth.codes[rows] >= 0])
    ids, dense = np.unique(groups.numbers[rows], return_inverse=True)
    if len(truth.names) * len(ids) > Contingency.MOST_DENSE_CELLS:
        raise TooLargeError("There are too many classes and clusters to draw. Draw another plot.")
    return heatmaps.contingency(
        Contingency.of(truth.codes[rows], dense).dense(len(truth.names), len(ids)),
        classes=list(map(str, truth.names)),
        cluster_ids=ids.tolist(),
        names=groups.names,
        title=source.title("True classes against clusters"),
    )


def _require_rows(rows: Ints) -> Ints:
    if not len(rows):
        raise InvalidRequestError(
            "No row is in a cluster, so there is none to draw. Use format=csv."
        )
    return rows


_PLOTS: Mapping[Plot, Callable[[PlotData], Figure]] = {
    "scatter": _scatter,
    "scree": _scree,
    "dendrogram": _dendrogram,
    "silhouette": _silhouette,
    "profiles": _profiles,
    "elbow": _elbow,
    "contingency": _contingency,
}
