"""The words that most set each cluster apart."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from app.core.points import draw
from app.core.text.cleaning import Cleaner
from app.core.text.occurrences import MOST_TEXTS, Occurrences
from app.core.text.stop_words import stop_words_of
from app.core.text.words import whole_words
from app.core.types import Flags, Floats, Ints

_MOST_KEYWORDS = 10
# Japanese writes its endings and particles in hiragana.
_PARTICLE = re.compile("[\u3041-\u309f]{1,3}")
_ROWS_READ, _FEWEST_ROWS_READ = 2_000, 20


class Terms:
    """The words of each row that could be keywords."""

    def __init__(
        self, columns: Sequence[Sequence[str | None]], more_stop_words: Iterable[str]
    ) -> None:
        texts = sorted({text for column in columns for text in column if text})
        self._columns, self._cleaner = columns, Cleaner.of(texts)
        self._stop_words = stop_words_of(texts, more_stop_words)

    def of(self, row: int) -> Iterable[str]:
        texts = (self._cleaner.clean(column[row] or "") for column in self._columns)
        words = (word for text in texts for word in whole_words(text))
        return (word for word in words if word not in self._stop_words and _can_name(word))


def _can_name(word: str) -> bool:
    return not (word.isdigit() or _PARTICLE.fullmatch(word))


def keywords(terms: Terms, rows: Ints, labels: Ints) -> list[list[str]]:
    """Return each cluster's, the most telling first. `labels` are of `rows`, with -1 for noise.

    A word is rated by its term in the Kullback-Leibler divergence of the cluster from all the
    rows: its share of the cluster's rows, times the log of how much larger that is.
    """
    sizes, rng = np.bincount(labels + 1), np.random.default_rng(0)
    groups = np.split(rows[np.argsort(labels, kind="stable")], np.cumsum(sizes)[:-1])
    most = _ROWS_READ
    if np.minimum(sizes, most).sum() > MOST_TEXTS:
        most = max(MOST_TEXTS // len(groups), _FEWEST_ROWS_READ)
    samples = [group[draw(len(group), most, rng)] for group in groups]
    read = np.concatenate(samples).tolist()
    found = Occurrences(len(read), lambda at: terms.of(read[at]))
    places = found.starts[np.cumsum([0, *map(len, samples)])]
    words_of_each = np.split(found.words, places[1:-1])
    overall, counts = np.zeros(len(found.words)), np.zeros(len(found.words), np.int32)

    def shares(group: int) -> Floats:
        """For each occurrence in a group, return the share of its rows that have the word."""
        words = words_of_each[group]
        np.add.at(counts, words, np.int32(1))
        own = counts[words] / len(samples[group])
        counts[words] = 0
        return own

    for group, words in enumerate(words_of_each):
        overall[words] += shares(group) * sizes[group] / len(rows)
    chosen = []
    for group, words in enumerate(words_of_each[1:], 1):
        merits = shares(group)
        # One cluster differs from nothing, so it has its commonest words.
        if sizes.max() < len(rows):
            merits *= np.log(merits / overall[words])
        chosen.append(found.spell(places[group] + _best(words, merits)))
    return chosen


def _best(words: Ints, merits: Floats) -> Ints:
    """Return the first place of each of the best words. It overwrites the merits."""
    best: list[int] = []
    while len(best) < _MOST_KEYWORDS and merits.max(initial=0) > 1e-9:
        best.append(int(merits.argmax()))
        merits[words == words[best[-1]]] = 0
    return np.array(best, np.int64)


def occurrences(terms: Terms, rows: Ints, words: Sequence[str]) -> Flags:
    """Say which of the words each of the rows has."""
    own = (set(terms.of(row)) for row in rows.tolist())
    return np.array([[word in each for word in words] for each in own], bool)
