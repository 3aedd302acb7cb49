"""The words that most set each cluster apart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from app.core.points import draw
from app.core.text.words import stop_words, words_of
from app.core.types import Flags, Ints

_MOST_KEYWORDS = 10
_ROWS_READ = 2_000


def keywords(columns: Sequence[Sequence[str | None]], rows: Ints, labels: Ints) -> list[list[str]]:
    """Return each cluster's, the most telling first. `labels` are of `rows`, with -1 for noise.

    A word is rated by its term in the Kullback-Leibler divergence of the cluster from all the
    rows: its share of the cluster's rows, times the log of how much larger that is.
    """
    sizes, rng = np.bincount(labels + 1), np.random.default_rng(0)
    groups = np.split(rows[np.argsort(labels, kind="stable")], np.cumsum(sizes)[:-1])
    shares, overall = [], defaultdict[str, float](float)
    for group in groups:
        read = group[draw(len(group), _ROWS_READ, rng)].tolist()
        counts = Counter(word for row in read for word in _words(column[row] for column in columns))
        shares.append({word: count / len(read) for word, count in counts.items()})
        for word, share in shares[-1].items():
            overall[word] += share * len(group) / len(rows)
    found = []
    for own in shares[1:]:
        # One cluster differs from nothing, so it has its commonest words.
        merits = (
            own
            if max(sizes) == len(rows)
            else {word: share * np.log(share / overall[word]) for word, share in own.items()}
        )
        best = sorted(merits, key=merits.__getitem__, reverse=True)[:_MOST_KEYWORDS]
        found.append([word for word in best if merits[word] > 1e-9])
    return found


def occurrences(columns: Sequence[Sequence[str | None]], rows: Ints, words: Sequence[str]) -> Flags:
    """Say which of the words each of the rows has."""
    own = (set(_words(column[row] for column in columns)) for row in rows.tolist())
    return np.array([[word in each for word in words] for each in own], bool)


def _words(texts: Iterable[str | None]) -> Iterable[str]:
    words = (word for text in texts for word in words_of(text or ""))
    return dict.fromkeys(word for word in words if word not in stop_words() and not word.isdigit())
