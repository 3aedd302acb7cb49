"""Which words each of some texts has, as numbers.

A script with no spaces has a word for each character, and most of them occur once. As strings in
a dictionary, they would take several times the memory.
"""

import array
from collections.abc import Callable, Iterable

import numpy as np

from app.core.types import Ints

MOST_TEXTS = 50_000
"""Words are counted in a sample of this size."""


class Occurrences:
    def __init__(self, n_texts: int, words_in: Callable[[int], Iterable[str]]) -> None:
        self._words_in = words_in
        self.starts = np.zeros(n_texts + 1, np.int64)
        """Where each text begins in `words`, and where the last ends."""
        # Of ten million different words, two share a hash in one run of 300,000.
        collected = array.array("q")
        for text in range(n_texts):
            collected.extend(map(hash, dict.fromkeys(words_in(text))))
            self.starts[text + 1] = len(collected)
        hashes = np.frombuffer(collected, np.int64)
        order = np.argsort(hashes, kind="stable")
        hashes.sort()
        is_new = np.ones(len(hashes), bool)
        is_new[1:] = hashes[1:] != hashes[:-1]
        del hashes, collected
        latest_new = np.arange(len(order))
        latest_new *= is_new
        self.words: Ints = np.empty_like(order)
        """Each text's distinct words. A word's number is the place where it first occurs."""
        self.words[order] = order[np.maximum.accumulate(latest_new, out=latest_new)]

    def most_common(self, most: int, least: int) -> tuple[list[str], Ints]:
        """Return the words in `least` texts or more, and their counts. Ties keep their order."""
        counts = np.bincount(self.words)
        common = np.flatnonzero(counts >= least)
        common = common[np.argsort(-counts[common], kind="stable")[:most]]
        return self.spell(common), counts[common]

    def spell(self, places: Ints) -> list[str]:
        """Return the words at these places in `words`."""
        texts = np.searchsorted(self.starts, places, "right") - 1
        spelled, current, own = [""] * len(places), -1, []
        for position in np.argsort(texts).tolist():
            if texts[position] != current:
                current = texts[position]
                own = list(dict.fromkeys(self._words_in(current)))
            spelled[position] = own[places[position] - self.starts[current]]
        return spelled
