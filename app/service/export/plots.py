"""The numbers that go into each picture, whichever endpoint they came from."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from app.core.cluster.predictor import NOISE
from app.core.errors import counted
from app.core.points import Points
from app.core.points import draw as draw_rows
from app.core.reduction.pca import Pca
from app.core.reduction.umap import map_of
from app.core.scores.agreement import Contingency
from app.core.scores.profiles import contrasts
from app.core.scores.silhouette import has_silhouette, silhouette_samples, stratified_sample
from app.core.selection.graph_tendency import is_wide
from app.core.statistics import group_means
from app.core.text.keywords import occurrences
from app.core.types import Floats, Ints, silent
from app.errors import InvalidRequestError, TooLargeError
from app.formats.pictures import (
    curves,
    dendrogram_plot,
    heatmaps,
    scatter_plot,
    series_plot,
    silhouette_plot,
)
from app.service.endpoints import Plot
from app.service.export.findings import WORDS_IN_A_NAME, Findings
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.evaluate import Breakdown
from app.service.schemas.models import TransformResult
from app.service.schemas.reduce import ReduceResult
from app.service.schemas.select_k import SelectKResult
from app.service.summaries import profiles, series
from app.service.summaries.groups import Groups
from app.service.summaries.summary import ClusterSummary

_FEWEST_BARS_IN_A_SCREE = 10
_FEW_COLUMNS = 3
_TEXTS_COMPARED = 10_000
_NEW_ROWS_DRAWN = 5_000


def draw(plot: Plot, findings: Findings) -> Figure:
    return _new_rows(findings) if findings.inputs.model is not None else _PLOTS[plot](findings)


def breakdown(found: Breakdown, findings: Findings) -> Figure:
    ids, labels = findings.clusters
    return heatmaps.breakdown(
        np.array(found.counts),
        np.bincount(labels[labels >= 0]),
        column=found.column,
        values=found.values,
        cluster_ids=ids.tolist(),
        names=findings.groups.names,
    )


def on_columns(names: list[str], findings: Findings) -> Figure:
    table, groups = findings.data.decisions.table, findings.groups
    positions = table.numbers[:, [table.number_positions[name] for name in names]]
    rows = Groups.labelled(groups.numbers)
    rows = _require_rows(rows[~np.isnan(positions[rows]).any(axis=1)])
    title = findings.title("Clusters by two of the columns")
    return scatter_plot.scatter(
        positions[rows], groups.numbers[rows], names=groups.names, axis_names=names, title=title
    )


def _new_rows(findings: Findings) -> Figure:
    if isinstance(findings.result, TransformResult):
        embedding = findings.result.embedding
        assert embedding is not None
        placed = _require_rows(np.flatnonzero([row is not None for row in embedding]))
        positions = np.array([embedding[row][:2] for row in placed])
        axes = _axis_names(None, positions.shape[1])
        return scatter_plot.scatter(positions, None, names={}, axis_names=axes, title="New rows")
    parts, preprocessor = findings.inputs.parts, findings.model.preprocessor
    labelled, blocks = _require_rows(Groups.labelled(findings.groups.numbers)), []
    rows = labelled[draw_rows(len(labelled), _NEW_ROWS_DRAWN, np.random.default_rng(0))]
    for span, part in parts:
        if len(own := rows[(span.start <= rows) & (rows < span.stop)] - span.start):
            raw = preprocessor.encoder.transform(part.take(own))
            blocks.append(np.where(np.isnan(raw), preprocessor.fill_values(), raw))
    positions, axes = np.vstack(blocks), preprocessor.encoder.names
    title = "New rows" + f", {len(rows):,} of {parts.n_rows:,}" * (len(rows) < parts.n_rows)
    if preprocessor.metric.is_geographic:
        positions, axes = preprocessor.metric.unwrapped(positions)[:, ::-1], axes[::-1]
    elif preprocessor.encoder.of_text.any():
        points = Points.of(preprocessor.transform_features(positions))
        positions, axes = map_of(points, None, 0, silent), _axis_names(None, 2)
    elif len(axes) > 2:
        positions, axes = _projection(Points.of(preprocessor.transform_features(positions)))
    numbers, names = findings.groups.numbers[rows], findings.groups.names
    return scatter_plot.scatter(positions, numbers, names=names, axis_names=axes, title=title)


def _scatter(findings: Findings) -> Figure:
    features, result, places = findings.data.features, findings.result, None
    if isinstance(result, ReduceResult):
        assert result.embedding is not None
        positions = np.array([row[:2] for row in result.embedding if row is not None])
        axes = _axis_names(result.explained_variance_ratio, positions.shape[1])
        title = findings.title("Map of the rows")
        if findings.inputs.labels is None:
            return scatter_plot.scatter(positions, None, names={}, axis_names=axes, title=title)
    elif (places := _map(findings)) is not None:
        positions, axes, title = (
            places,
            _axis_names(None, 2),
            findings.title("Clusters on a UMAP map"),
        )
    elif findings.data.points.metric.is_geographic:
        places_as_given = features.preprocessor.metric.unwrapped(features.raw)
        positions, axes = places_as_given[:, ::-1], list(features.names)[::-1]
        title = findings.title("Clusters")
    elif features.raw.shape[1] <= 2:
        positions, axes, title = features.raw, list(features.names), findings.title("Clusters")
    else:
        positions, axes = _projection(findings.data.points)
        title = findings.title(f"Clusters in a projection of {len(features.names):,} features")

    groups = findings.groups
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


def _map(findings: Findings) -> Floats | None:
    """Two principal components show next to nothing of text, or of a graph's communities."""
    data, result = findings.data, findings.result
    if isinstance(result, ClusterResult) and result.map is not None:
        return np.array([row for row in result.map if row is not None])
    method = result.parameters.get("method")
    is_of_a_graph = method == "leiden" and data.points.n_columns > _FEW_COLUMNS
    is_of_a_graph |= method in ("auto", "ensemble") and is_wide(data.points.as_euclidean())
    if is_of_a_graph or data.decisions.encoder.of_text.any():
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


def _scree(findings: Findings) -> Figure:
    """A scree is for choosing the count, so it goes on past the components that were kept."""
    assert isinstance(findings.result, ReduceResult)
    points, ratios = findings.data.points, findings.result.explained_variance_ratio or []
    if len(ratios) < (count := min(_FEWEST_BARS_IN_A_SCREE, *points.values.shape)):
        ratios = list(Pca(count).fit(points).explained_variance_ratio)
    shares = np.nan_to_num(np.array(ratios, np.float64))
    return curves.scree(shares, title="Variance explained by each principal component")


def _dendrogram(findings: Findings) -> Figure:
    data, result = findings.data, findings.result
    assert isinstance(result, ClusterResult)
    linkage = result.parameters["linkage"]
    return dendrogram_plot.dendrogram(
        np.array(result.linkage_matrix, np.float64).reshape(-1, 4),
        data.features.of_kept_rows(findings.groups.numbers),
        row_names=[str(data.row_name(row)) for row in range(len(data.points))],
        title=f"{linkage.title()} linkage, cut into {counted(result.n_clusters, 'cluster')}",
    )


def _clustered(findings: Findings) -> tuple[Ints, Ints, Ints, Groups]:
    """Return the rows that are in a cluster, the clusters' numbers, and each row's position."""
    ids, labels = findings.clusters
    rows = _require_rows(np.flatnonzero(labels >= 0))
    return rows, ids, labels[rows], findings.groups


def _silhouette(findings: Findings) -> Figure:
    rows, ids, dense, groups = _clustered(findings)
    if not has_silhouette(dense):
        raise InvalidRequestError(
            "A silhouette needs at least two clusters, and more rows than clusters. "
            "Draw another plot."
        )
    parameters, title = findings.result.parameters, findings.title("Silhouettes")
    if len(rows) > (parameters["sample_size"] or len(rows)):
        shuffled = np.random.default_rng(parameters["random_state"]).permutation(len(rows))
        sample = stratified_sample(dense, shuffled, parameters["sample_size"])
        title += f", in a sample of {len(sample):,} of the {len(rows):,} rows"
        rows, dense = rows[sample], dense[sample]
    [values] = silhouette_samples(findings.data.points.subset(rows), [dense], silent)
    return silhouette_plot.silhouette(values, ids[dense], names=groups.names, title=title)


def _profiles(findings: Findings) -> Figure:
    _, ids, _, groups = _clustered(findings)
    _, labels = findings.clusters
    if series.are_series(findings.data):
        return series_plot.typical_curves(
            series.curves(findings.data, labels),
            np.bincount(labels[labels >= 0]),
            steps=findings.data.features.names,
            cluster_ids=ids.tolist(),
            names=groups.names,
            title=findings.title("The shape of each cluster"),
        )
    means = profiles.means_of(ClusterSummary.of(findings.data, labels))
    encoder, found = means.encoder, means.contrasts
    effects, features = found.effects, encoder.names
    if findings.data.decisions.texts:
        of_words, words = _effects_of_keywords(findings)
        effects, features = np.hstack([effects, of_words]), [*features, *words]
    if not features:
        raise InvalidRequestError("No word sets any cluster apart. Draw another plot.")
    return heatmaps.profiles(
        effects,
        cluster_ids=ids.tolist(),
        names=groups.names,
        features=features,
        title=findings.title("What sets each cluster apart"),
    )


def _effects_of_keywords(findings: Findings) -> tuple[Floats, list[str]]:
    data, (_, labels) = findings.data, findings.clusters
    best = (words[:WORDS_IN_A_NAME] for words in findings.keywords)
    words = list(dict.fromkeys(word for each in best for word in each))
    shuffled = np.random.default_rng(0).permutation(len(labels))
    rows = stratified_sample(labels + 1, shuffled, _TEXTS_COMPARED)
    has_word = occurrences(profiles.terms_of(data), data.features.table_rows(rows), words)
    return contrasts(has_word.astype(np.float64), labels[rows]).effects, [
        f'"{word}"' for word in words
    ]


def _elbow(findings: Findings) -> Figure:
    assert isinstance(findings.result, SelectKResult)
    curve, criterion = findings.result.curve, findings.result.criterion
    return curves.elbow(
        [point.k for point in curve],
        [point.inertia for point in curve],
        best_k=findings.result.best_k,
        criterion="BIC" if criterion == "bic" else criterion.replace("_", " ").capitalize(),
        criterion_values=[getattr(point, criterion) for point in curve],
        title=findings.title(f"Number of clusters, chosen by {criterion.replace('_', ' ')}"),
    )


def _contingency(findings: Findings) -> Figure:
    truth, groups = findings.inputs.truth, findings.groups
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
        title=findings.title("True classes against clusters"),
    )


def _require_rows(rows: Ints) -> Ints:
    if not len(rows):
        raise InvalidRequestError(
            "No row is in a cluster, so there is none to draw. Use `format=csv`."
        )
    return rows


_PLOTS: Mapping[Plot, Callable[[Findings], Figure]] = {
    "scatter": _scatter,
    "scree": _scree,
    "dendrogram": _dendrogram,
    "silhouette": _silhouette,
    "profiles": _profiles,
    "elbow": _elbow,
    "contingency": _contingency,
}
