"""Measuring what each cluster is, in the caller's names and units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.core.phrases import cut
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.encoder import Encoder
from app.core.scores.profiles import Contrasts, contrasts, typical_rows, with_shapes
from app.core.text.keywords import Terms, keywords
from app.core.types import Floats, Ints
from app.formats.table import Name
from app.service.inputs.data import Prepared
from app.service.schemas.evaluate import Profile
from app.service.summaries import series
from app.service.summaries.cluster_means import N_EXAMPLES, ClusterMeans, Examples
from app.service.summaries.summary import ClusterSummary

_CHARACTERS_IN_AN_EXAMPLE = 300


def encoder_of(data: Prepared) -> Encoder:
    """Return that of the columns in a profile: the features, and then those in `describe`.

    The numbers that stand for a text would tell nobody anything, and are left out.
    """
    preprocessor = data.features.preprocessor
    sources = [source for source in preprocessor.encoder.sources if not source.is_opaque]
    if preprocessor.scaler.by_row is not None:
        # Once its row is standardised, a rank is no level and a number of days no date.
        sources = [Number(each.name) if each.layout == "scalar" else each for each in sources]
    return Encoder([*sources, *data.described.sources])


def means_of(clusters: ClusterSummary) -> ClusterMeans:
    return compare(clusters.data, clusters.labels, clusters.shares, clusters.contrasts)


def compare(
    data: Prepared, labels: Ints, shares: Floats, found: Contrasts | None = None
) -> ClusterMeans:
    """Compare the clusters in what the method saw: shapes, if a row's own level did not count."""
    features, encoder = data.features, encoder_of(data)
    if found is None:
        found = _of_amounts(data, labels)
        if features.relative.any():
            shapes = contrasts(
                np.ascontiguousarray(features.as_compared()), labels, features.weights
            )
            found = with_shapes(found, shapes, features.relative_columns)
    return ClusterMeans(
        encoder,
        found,
        shares,
        n_features=len(encoder.names) - len(data.described.names),
        is_weighted=data.points.weights is not None,
        is_relative=bool(features.relative.any()),
        are_series=series.are_series(data),
    )


def _of_amounts(data: Prepared, labels: Ints) -> Contrasts:
    features, others, metric = data.features, data.described, data.points.metric
    of_text, rows = features.preprocessor.encoder.of_text, metric.unwrapped(features.observed)
    if of_text.any():
        rows = np.ascontiguousarray(rows[:, ~of_text])
    if others.sources:
        rows = np.hstack([rows, features.of_kept_rows(others.transform(data.table))])
    found = contrasts(rows, labels, features.weights)
    means, overall = (metric.wrapped(m, features.raw) for m in (found.means, found.overall_means))
    return replace(found, means=means, overall_means=overall)


def texts_of(data: Prepared) -> list[list[str | None]]:
    return [data.table.as_text(name) for name in data.texts]


def terms_of(data: Prepared) -> Terms:
    return Terms(texts_of(data), data.stop_words)


def keywords_of(data: Prepared, labels: Ints) -> list[list[str]]:
    return keywords(terms_of(data), data.features.table_rows(np.arange(len(labels))), labels)


def describe(clusters: ClusterSummary, names: Sequence[Name] | None = None) -> list[Profile]:
    """Profile the first clusters under these `names`, or all of them under their numbers."""
    if clusters.labels.max() < 0:
        return []
    return of_rows(clusters.data, clusters.labels, means_of(clusters), clusters.sizes, names)


def of_rows(
    data: Prepared,
    labels: Ints,
    means: ClusterMeans,
    sizes: Ints,
    names: Sequence[Name] | None = None,
) -> list[Profile]:
    rows, texts = np.flatnonzero(labels >= 0), texts_of(data)
    # In a sample, a small cluster may have no row.
    present, dense = np.unique(labels[rows], return_inverse=True)
    labels, values = np.full(len(labels), -1), data.points.as_euclidean().values
    labels[rows] = dense
    words_of = dict(zip(present, keywords_of(data, labels) if texts else (), strict=False))
    values = values[rows] if len(rows) < len(labels) else values
    typical_of = dict(zip(present, typical_rows(values, dense, N_EXAMPLES), strict=True))
    curves = dict(
        zip(present, series.curves(data, labels)[:, 1] if means.are_series else (), strict=False)
    )
    overall = np.average([*curves.values()], 0, np.bincount(dense)) if curves else np.empty(0)
    profiles = []
    for number, name in enumerate(range(len(sizes)) if names is None else names):
        typical = rows[typical_of.get(number, rows[:0])]
        examples = Examples([data.row_name(row) for row in typical.tolist()])
        if texts and len(typical):
            own = [_text_of(texts, row) for row in data.features.table_rows(typical)]
            examples = Examples(examples.names, words_of[number], own)
        shape = (curves[number], overall) if number in curves else None
        profiles.append(means.profile(number, name, int(sizes[number]), examples, shape))
    return profiles


def _text_of(texts: Sequence[Sequence[str | None]], row: int) -> str:
    return cut(" | ".join(filter(None, (each[row] for each in texts))), _CHARACTERS_IN_AN_EXAMPLE)
