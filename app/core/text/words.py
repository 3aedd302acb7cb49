"""The words of a text, in any script."""

import functools
import re
import unicodedata
from collections.abc import Iterable

_MOST_CHARACTERS = 20_000

# Thai, Lao, Myanmar, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
# `\w` leaves out the marks that many scripts write their vowels with.
_MARKS = "".join(chr(c) for c in range(0x300, 0x2000) if unicodedata.category(chr(c))[0] == "M")
_RUN = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W{_UNSPACED}]|[{_MARKS}])+)")
_LONGEST_WORD = 40
# What an apostrophe leaves of "don't" and its like.
_FRAGMENTS = "aren couldn didn doesn don hadn hasn haven isn ll shouldn ve wasn weren won wouldn"


@functools.cache
def stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset({*ENGLISH_STOP_WORDS, "did", "does", *_FRAGMENTS.split()})


def words_of(text: str) -> list[str]:
    """Where a script has no spaces, each two neighboring characters stand for a word."""
    words = []
    for run, word in _RUN.findall(unicodedata.normalize("NFKC", text[:_MOST_CHARACTERS]).lower()):
        if run:
            words += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        elif 1 < len(word) <= _LONGEST_WORD:
            words.append(word)
    return words


def are_prose(texts: Iterable[str], fewest_words: int) -> bool:
    """Say if most have so many words that are not capitalised, as names and addresses are."""
    verdicts = []
    for text in texts:
        runs = _RUN.findall(text[:1_000])
        length = sum(len(run) / 2 if run else word.isalpha() for run, word in runs)
        is_title = all(word[:1].isupper() for _, word in runs if len(word) > 3 and word.isalpha())
        is_spaced = " " in text.strip() or any(run for run, _ in runs)
        is_name = is_title and not any(run for run, _ in runs) and length < 2 * fewest_words - 2
        verdicts.append(is_spaced and length >= fewest_words and not is_name)
    return 2 * sum(verdicts) > len(verdicts)
