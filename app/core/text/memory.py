"""The bytes that work on texts needs, beside the vectors that it makes."""

import heapq
import sys
from collections.abc import Sequence

import numpy as np

from app.core.parallel import n_threads
from app.core.text.occurrences import MOST_TEXTS
from app.core.text.sentence_model import SentenceModel
from app.core.text.sentences import MOST_TOKENS_ON_THREADS, TOKENS_AT_ONCE
from app.core.text.tfidf import MOST_COMPONENTS, MOST_WORDS
from app.core.text.words import MOST_CHARACTERS, words_of
from app.core.types import Floats, Ints

Column = tuple[Sequence[str], Ints]
"""The distinct texts, and each row's, or -1 for a gap."""

_CHARACTERS_SAMPLED, _FEWEST_SAMPLED, _MOST_SAMPLED = 200_000, 20, 2_000
# For each distinct word of each text: while keywords are rated, and in a sparse matrix.
_BYTES_TO_COUNT, _BYTES_TO_WEIGH = 48, 16
# The SVD holds about four dense matrices, with a row for each word and for each text.
_BYTES_IN_THE_SVD = 4 * 8 * (MOST_COMPONENTS + 10)
_BYTES_OF_AN_ARRAY = 150
# A transformer's layer holds about four matrices of attention, and sixteen vectors for a token.
_BYTES_OF_ATTENTION, _BYTES_OF_A_DIMENSION = 4 * 4, 16 * 4
_FEWEST_HEADS, _DIMENSIONS_IN_A_HEAD = 12, 64


def memory(
    encoded: Sequence[Column], described: Sequence[Column], model: SentenceModel | None
) -> int:
    """Columns are encoded one at a time, and their words are then counted together."""
    columns = [column for column in (*encoded, *described) if column[0]]
    held = sum(sum(map(sys.getsizeof, texts)) for texts, _ in columns)
    counted = 0.0
    for texts, codes in columns:
        times_read = np.bincount(codes + 1)[1:].astype(np.float64) * min(MOST_TEXTS / len(codes), 1)
        counted += _BYTES_TO_COUNT * _occurrences(texts, times_read)[0]
    encoding = [
        _of_model(texts, model) if model else _of_tfidf(texts) for texts, _ in encoded if texts
    ]
    return held + int(max([counted, *encoding]))


def _of_tfidf(texts: Sequence[str]) -> float:
    n_texts = min(len(texts), MOST_TEXTS)
    occurrences, variety = _occurrences(texts, np.full(len(texts), n_texts / len(texts)))
    dense = _BYTES_IN_THE_SVD * (min(occurrences * variety, MOST_WORDS) + n_texts)
    return max(_BYTES_TO_COUNT * occurrences, _BYTES_TO_WEIGH * occurrences + dense)


def _occurrences(texts: Sequence[str], times_read: Floats) -> tuple[float, float]:
    """Return the sum of each text's distinct words, and at most what share of those differ.

    Scripts differ tenfold in their words to a character, so texts are sampled by their length.
    """
    lengths = np.minimum(np.fromiter(map(len, texts), np.int64), MOST_CHARACTERS) + 1
    ends = np.cumsum(lengths * times_read)
    size = _CHARACTERS_SAMPLED // np.average(lengths, weights=lengths * times_read)
    size = np.clip(size, _FEWEST_SAMPLED, _MOST_SAMPLED)
    rows = np.searchsorted(ends, ends[-1] * (np.arange(size) + 0.5) / size)
    hashes = {
        row: np.fromiter(map(hash, set(words_of(texts[row]))), np.int64)
        for row in set(rows.tolist())
    }
    density = np.mean([len(hashes[row]) / lengths[row] for row in rows.tolist()])
    sampled = np.sort(np.concatenate(list(hashes.values())))
    return float(density * ends[-1]), (int(np.count_nonzero(np.diff(sampled))) + 1) / (
        len(sampled) + 1
    )


def _of_model(texts: Sequence[str], model: SentenceModel) -> float:
    recipe = model.recipe()
    longest = heapq.nlargest(
        _FEWEST_SAMPLED, texts, key=lambda text: len(text.encode(errors="replace"))
    )
    most = max(len(model.tokens(text, recipe)) for text in longest)
    heads = max(model.length / _DIMENSIONS_IN_A_HEAD, _FEWEST_HEADS)

    def of_batch(length: int) -> float:
        of_token = _BYTES_OF_ATTENTION * heads * length + _BYTES_OF_A_DIMENSION * model.length
        return max(length, TOKENS_AT_ONCE) * of_token

    running = max(n_threads() * of_batch(min(most, MOST_TOKENS_ON_THREADS)), of_batch(most))
    return running + sum(_BYTES_OF_AN_ARRAY + 4 * min(len(text), most) for text in texts)
