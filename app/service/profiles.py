"""Each cluster in the caller's names and units, and in a line of words."""

from collections.abc import Sequence

import numpy as np

from app.core.errors import counted
from app.core.metrics import HAVERSINE
from app.core.metrics.haversine import unwrapped
from app.core.preprocessing import dates
from app.core.preprocessing.encoder import ColumnEncoder, Encoder
from app.core.scores.profiles import Contrasts, contrasts, typical_rows
from app.core.text.keywords import keywords
from app.core.types import Floats, Ints
from app.formats.table import Name
from app.service.data import Data
from app.service.phrases import format_pair, percent
from app.service.schemas.evaluate import Profile, ProfileFeature

_FEATURES_LISTED = 5
_COLUMNS_IN_WORDS = 3
_EXAMPLES = 5
_KEYWORDS_IN_WORDS = 4
_CHARACTERS_IN_AN_EXAMPLE, _CHARACTERS_IN_A_SUMMARY = 300, 100
# In standard deviations: a smaller difference is not worth a word.
_NOTABLE_EFFECT = 0.3
# What a cluster's rows are says more than what they are not.
_WORTH_OF_A_LACK = 0.6


def check(data: Data) -> None:
    data.require_columns("profile", "", "include")


def compare(data: Data, labels: Ints) -> tuple[Encoder, Contrasts]:
    """Compare the clusters in the features, and then in the columns that `describe` names.

    The numbers that stand for a text would tell nobody anything, and are left out.
    """
    features, described = data.features, data.preparation.described
    encoder, rows = features.preprocessor.encoder, features.observed
    if data.points.metric is HAVERSINE:
        rows = unwrapped(rows)
    if encoder.of_text.any():
        rows = np.ascontiguousarray(rows[:, ~encoder.of_text])
        encoder = Encoder([source for source in encoder.sources if not source.text])
    if described.sources:
        more = features.of_kept_rows(described.transform(data.table)[0])
        encoder, rows = Encoder([*encoder.sources, *described.sources]), np.hstack([rows, more])
    if data.totals and data.totals.contrasts:
        return encoder, data.totals.contrasts
    found = contrasts(rows, labels, features.weights)
    if data.points.metric is HAVERSINE and rows[:, 1].max() > features.raw[:, 1].max():
        for longitudes in found.means[:, 1], found.overall_means[1:2]:
            longitudes[:] = (longitudes + 180) % 360 - 180
    return encoder, found


def texts_of(data: Data) -> list[list[str | None]]:
    return [data.table.as_text(name) for name in data.preparation.texts]


def keywords_of(data: Data, labels: Ints, texts: list[list[str | None]]) -> list[list[str]]:
    return keywords(texts, data.features.table_rows(np.arange(len(labels))), labels)


def describe(data: Data, labels: Ints, clusters: Sequence[Name]) -> list[Profile]:
    """Profile `clusters`, which `labels` count from 0. Shares and means are of all the rows."""
    rows, values, n_rows = (
        np.flatnonzero(labels >= 0),
        data.points.as_euclidean().values,
        len(labels),
    )
    if not len(rows):
        return []
    encoder, found = compare(data, labels)
    texts = texts_of(data)
    weights, profiles = data.points.row_weights, []
    sizes = np.bincount(labels[rows])
    shares = np.bincount(labels[rows], weights[rows]) / weights.sum()
    if data.totals and data.totals.sizes is not None and data.totals.shares is not None:
        sizes, shares = data.totals.sizes, data.totals.shares
    # In a sample, a small cluster may have no row.
    present, dense = np.unique(labels[rows], return_inverse=True)
    labels = np.full(n_rows, -1)
    labels[rows] = dense
    words_of_each = dict(
        zip(present, keywords_of(data, labels, texts) if texts else (), strict=False)
    )
    values = values[rows] if len(rows) < n_rows else values
    typical_of_each = dict(zip(present, typical_rows(values, dense, _EXAMPLES), strict=True))
    n_features = len(encoder.names) - len(data.preparation.described.names)
    of_what = "" if data.points.weights is None else " of the weight"
    for number in range(len(clusters)):
        effects, size = found.effects[number], int(sizes[number])
        typical = typical_of_each.get(number, rows[:0])

        def entry(feature: int, number: int = number) -> ProfileFeature:
            return ProfileFeature(
                feature=encoder.names[feature],
                mean=found.means[number, feature],
                overall_mean=found.overall_means[feature],
                effect=found.effects[number, feature],
            )

        telling = np.argsort(-np.abs(effects[:n_features]), kind="stable")[:_FEATURES_LISTED]
        leading = _one_for_each_column(effects, encoder)
        own, described = leading[leading < n_features], np.sort(leading[leading >= n_features])
        traits = [
            _trait(entry(feature), encoder.owners[feature])
            for feature in [*own[:_COLUMNS_IN_WORDS], *leading[leading >= n_features][:1]]
            if abs(effects[feature]) >= _NOTABLE_EFFECT
        ]
        of_text, quoted = {}, ""
        if texts and len(typical):
            examples = [_text_of(texts, row) for row in data.features.table_rows(rows[typical])]
            of_text = {"keywords": words_of_each[number], "example_texts": examples}
            topic = ", ".join(words_of_each[number][:_KEYWORDS_IN_WORDS])
            topic = f"about {topic}" if topic else "no words of its own"
            traits = [f"{topic}; {traits[0]}", *traits[1:]] if traits else [topic]
            quoted = f' Typical: "{_cut(examples[0], _CHARACTERS_IN_A_SUMMARY)}"'
        words = ", ".join(traits) or "close to the average in every column"
        share = f"{percent(shares[number])}{of_what}"
        profiles.append(
            Profile(
                cluster=clusters[number],
                size=size,
                summary=f"{counted(size, 'row')} ({share}): {words}.{quoted}",
                features=[entry(feature) for feature in [*telling, *described]],
                examples=[data.row_name(row) for row in rows[typical].tolist()],
                **of_text,
            )
        )
    return profiles


def _text_of(texts: Sequence[Sequence[str | None]], row: int) -> str:
    text = " | ".join(filter(None, (column[row] for column in texts)))
    return _cut(text, _CHARACTERS_IN_AN_EXAMPLE)


def _cut(text: str, most: int) -> str:
    line = " ".join(text[: 10 * most].split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def _one_for_each_column(effects: Floats, encoder: Encoder) -> Ints:
    """Return features, the most telling first. A category has only one of its values."""
    strengths = np.abs(effects) * np.where(encoder.indicators & (effects < 0), _WORTH_OF_A_LACK, 1)
    order = np.argsort(-strengths, kind="stable")
    is_first = np.zeros(len(order), bool)
    is_first[np.unique(encoder.column_numbers[order], return_index=True)[1]] = True
    is_own = np.array([owner.type == "vector" for owner in encoder.owners], bool)[order]
    return np.compress(is_first | is_own, order)


def _trait(feature: ProfileFeature, column: ColumnEncoder) -> str:
    name, mean, overall_mean = " ".join(feature.feature.split()), feature.mean, feature.overall_mean
    if column.type == "category":
        return f"{name} in {percent(mean)} (overall {percent(overall_mean)})"
    if column.type == "date":
        own, overall = dates.as_text(mean), dates.as_text(overall_mean)
        return f"{'late' if feature.effect > 0 else 'early'} {name} ({own}, overall {overall})"
    if column.levels:
        own, overall = (" ".join(column.levels[round(v)].split()) for v in (mean, overall_mean))
        side = "just above" if feature.effect > 0 else "just below"
        own = f"{'about' if own != overall else side} {own}"
    else:
        own, overall = format_pair(mean, overall_mean)
    return f"{'high' if feature.effect > 0 else 'low'} {name} ({own}, overall {overall})"
