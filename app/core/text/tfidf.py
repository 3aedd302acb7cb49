"""Latent semantic analysis (Deerwester and others, 1990): TF-IDF, then a truncated SVD."""

import functools
import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from app.core.points import draw
from app.core.text.occurrences import MOST_TEXTS, Occurrences
from app.core.text.words import MOST_CHARACTERS, words_of
from app.core.types import Floats, Progress, Singles, State

MOST_COMPONENTS = 100
MOST_WORDS = 30_000
# Among more texts than this, a word that only one of them has is left out.
_FEW_TEXTS = 200
_TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE = 5_000, 300_000
# A text that lies less than this within the components is unlike all those that were fitted.
_LEAST_LENGTH = 1e-3
# Where the last axis has this share of the third's weight, none stands out from the noise.
_FLAT = 0.8


@dataclass(frozen=True)
class Tfidf:
    words: Sequence[str]
    idf: Floats
    """Each word's inverse document frequency."""
    components: Singles
    """A row for each word."""

    @classmethod
    def of(cls, texts: Sequence[str], stop_words: Collection[str]) -> "Tfidf":
        from sklearn.preprocessing import normalize
        from sklearn.utils.extmath import randomized_svd

        texts = [texts[row] for row in draw(len(texts), MOST_TEXTS, np.random.default_rng(0))]
        least = 1 if len(texts) <= _FEW_TEXTS else 2
        found = Occurrences(len(texts), lambda row: words_of(texts[row]))
        common, counts = found.most_common(MOST_WORDS, least)
        del found
        is_kept = [word not in stop_words for word in common]
        words = list(itertools.compress(common, is_kept))
        idf = 1 + np.log((1 + len(texts)) / (1 + np.compress(is_kept, counts)))
        if not words:
            return cls(words, idf, np.zeros((0, 0), np.float32))
        weigh = cls(words, idf, np.zeros((0, 0), np.float32))._weigh
        weights = sparse.vstack([weigh(texts[start:stop]) for start, stop in _batches(texts)])
        count = min(MOST_COMPONENTS, *weights.shape)
        _, values, axes = randomized_svd(weights, count, n_iter=5, random_state=0)
        # The lesser axes are mostly noise, and the first two mostly the words common to all.
        noise = values[-1] if count == MOST_COMPONENTS and values[-1] < _FLAT * values[2] else 0
        emphases = np.minimum(values, values[2 if noise else 0]) - noise
        components = axes * emphases[:, None] / emphases[0]
        places = normalize(weights @ components[emphases > 1e-6].T)
        # Each word then points where the texts that have it lie, so a rare one counts in full.
        return cls(words, idf, normalize(weights.T @ places).astype(np.float32))

    @classmethod
    def from_state(cls, state: State) -> "Tfidf":
        words = state["words"].tobytes().decode().split()
        return cls(words, state["rarities"], state["components"])

    def state(self) -> State:
        words = np.frombuffer(" ".join(self.words).encode(), np.uint8)
        return {"words": words, "rarities": self.idf, "components": self.components}

    @property
    def length(self) -> int:
        return int(self.components.shape[1]) + 1

    def encode(self, texts: Sequence[str], progress: Progress) -> Floats:
        """Return unit rows. The last column is for the texts that have no known word."""
        rows = np.zeros((len(texts), self.length))
        for start, stop in _batches(texts) if self.words else ():
            progress(start / len(texts), "encoding text")
            rows[start:stop, :-1] = self._weigh(texts[start:stop]) @ self.components
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        rows /= np.where(lengths < _LEAST_LENGTH, np.inf, lengths)
        rows[:, -1:] = lengths < _LEAST_LENGTH
        return rows

    @functools.cached_property
    def _positions(self) -> Mapping[str, int]:
        return {word: position for position, word in enumerate(self.words)}

    def _weigh(self, texts: Sequence[str]) -> sparse.csr_array:
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.preprocessing import normalize

        counts = CountVectorizer(analyzer=words_of, vocabulary=self._positions).transform(texts)
        weights = counts.astype(np.float64)
        weights.data = (1 + np.log(weights.data)) * self.idf[weights.indices]
        return normalize(weights)


def _batches(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    start = size = 0
    for stop, text in enumerate(texts, 1):
        size += min(len(text), MOST_CHARACTERS)
        if size >= _CHARACTERS_AT_ONCE or stop in (start + _TEXTS_AT_ONCE, len(texts)):
            yield start, stop
            start, size = stop, 0
