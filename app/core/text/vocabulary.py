"""Texts as a few plain measures, by which two sets of them can be compared.

A fitted encoder would not do: it places the texts that it was fitted on otherwise than fresh ones.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.core.text.occurrences import Occurrences
from app.core.text.stop_words import english
from app.core.text.words import words_of
from app.core.types import Floats, Progress

MEASURES = ("length", "new words")
"""The first columns. Each later one says whether a text has one of the common words."""

_COMMON_WORDS = 100
_TEXTS_WITH_A_KNOWN_WORD = 2
_MOST_WORDS = 100_000


@dataclass(frozen=True)
class Vocabulary:
    words: Sequence[str]
    """The most common first."""
    n_known: int
    """So many of the first words count as known."""

    @classmethod
    def of(cls, texts: Sequence[str | None]) -> "Vocabulary":
        """Return it as it applies to these texts, none of which may vouch for its own words."""
        found = Occurrences(len(texts), lambda row: words_of(texts[row] or ""))
        least = _TEXTS_WITH_A_KNOWN_WORD
        words, counts = found.most_common(_MOST_WORDS + 1, least)
        if len(words) > _MOST_WORDS:
            # Words of one count are all known or all new, or these texts would differ from others.
            least = int(counts[-1]) + 1
        return cls(
            words[: np.count_nonzero(counts >= least)], int(np.count_nonzero(counts > least))
        )

    def for_other_texts(self) -> "Vocabulary":
        return replace(self, n_known=len(self.words))

    @functools.cached_property
    def common(self) -> list[str]:
        return [word for word in self.words if word not in english()][:_COMMON_WORDS]

    @property
    def length(self) -> int:
        return len(MEASURES) + len(self.common)

    def encode(self, texts: Sequence[str], progress: Progress) -> Floats:
        known, rows = set(self.words[: self.n_known]), np.zeros((len(texts), self.length))
        columns = {word: column for column, word in enumerate(self.common, len(MEASURES))}
        for row, text in zip(rows, texts, strict=True):
            words = set(found := words_of(text))
            row[: len(MEASURES)] = len(found), len(words - known) / max(len(words), 1)
            row[[columns[word] for word in words & columns.keys()]] = 1
        return rows
