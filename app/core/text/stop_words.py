"""Words that say nothing of a topic, in whatever languages some texts are written in."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence

import stopwordsiso

from app.core.text.words import whole_words

_TEXTS_READ, _CHARACTERS_READ = 1_000, 2_000
# A language is among those of the texts if its list covers this share of the words that are left.
_LEAST_COVERAGE = 0.1
# In a language with no list, a word in this share of the texts is taken for a stop word.
_COMMON = 0.6
# What an apostrophe leaves of "don't" and its like.
_FRAGMENTS = "aren couldn didn doesn don hadn hasn haven isn ll shouldn ve wasn weren won wouldn"


@functools.cache
def english() -> frozenset[str]:
    """The other package's list has words such as "computer" and "world"."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset({*ENGLISH_STOP_WORDS, "did", "does", *_FRAGMENTS.split()})


def stop_words_of(texts: Sequence[str], more: Iterable[str] = ()) -> frozenset[str]:
    read = [whole_words(t[:_CHARACTERS_READ]) for t in texts[:: len(texts) // _TEXTS_READ + 1]]
    left, found = Counter(word for words in read for word in words), set[str]()
    least = _LEAST_COVERAGE * left.total()
    while True:
        best = max(_lists(), key=lambda words: sum(left[word] for word in words & left.keys()))
        if sum(left.pop(word) for word in best & left.keys()) <= least:
            break
        found |= best
    if not found and len(read) >= _TEXTS_READ * _LEAST_COVERAGE:
        in_texts = Counter(word for words in read for word in set(words))
        found = {word for word, count in in_texts.items() if count > _COMMON * len(read)}
    return english() | found | {word for each in more for word in whole_words(each)}


@functools.cache
def _lists() -> list[frozenset[str]]:
    others = sorted(stopwordsiso.langs() - {"en"})
    return [english(), *(frozenset(stopwordsiso.stopwords(language)) for language in others)]
