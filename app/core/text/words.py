"""The words of a text, in any script."""

import itertools
import re
import unicodedata
from collections.abc import Iterable

from icu4py.breakers import WordBreaker

MOST_CHARACTERS = 20_000

# Thai, Lao, Myanmar, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
# `\w` leaves out the marks that many scripts write their vowels with.
_MARKS = "".join(chr(c) for c in range(0x300, 0x2000) if unicodedata.category(chr(c))[0] == "M")
_RUN = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W{_UNSPACED}]|[{_MARKS}])+)")
_LONGEST_WORD = 40
_WORDS_IN_A_NAME = 3
# Every character that normalising may reorder is among these. No real text has 30 on one letter.
_MANY_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){30}")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")


def words_of(text: str) -> list[str]:
    """Where a script has no spaces, each two neighboring characters stand for a word."""
    words = []
    for run, word in _RUN.findall(_normalized(text[:MOST_CHARACTERS]).lower()):
        if run:
            words += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        elif 1 < len(word) <= _LONGEST_WORD:
            words.append(word)
    return words


def whole_words(text: str) -> list[str]:
    """A script with no spaces is cut by ICU's dictionaries."""
    found = _RUN.findall(spaced(_normalized(text[:MOST_CHARACTERS])).lower())
    return [run or word for run, word in found if run or 1 < len(word) <= _LONGEST_WORD]


def spaced(text: str) -> str:
    """Put spaces between the words of the scripts that have none."""
    if text.isascii():
        return text
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(WordBreaker(run[0], 'und'))} ", text)


def _normalized(text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a long one is cut up."""
    if text.isascii():
        return text
    cuts = [0, *(found.end() for found in _MANY_MARKS.finditer(text)), len(text)]
    return "".join(unicodedata.normalize("NFKC", text[a:b]) for a, b in itertools.pairwise(cuts))


def are_prose(texts: Iterable[str], fewest_words: int) -> bool:
    """Say if most have so many words that are not capitalised, as names and addresses are."""
    verdicts = []
    for text in texts:
        runs = _RUN.findall(text[:1_000])
        length = sum(len(run) / 2 if run else _is_a_word(word) for run, word in runs)
        is_title = all(word[:1].isupper() for _, word in runs if len(word) > 3 and word.isalpha())
        is_spaced = " " in text.strip() or any(run for run, _ in runs)
        is_cased = any(word[0].isupper() for _, word in runs if word)
        is_short = length < 2 * fewest_words - 2 or length <= _WORDS_IN_A_NAME * (
            text.count(",") + 1
        )
        is_name = is_title and is_cased and is_short and not any(run for run, _ in runs)
        verdicts.append(is_spaced and length >= fewest_words and not is_name)
    return 2 * sum(verdicts) > len(verdicts)


def _is_a_word(word: str) -> bool:
    """Vowel signs are no letters to `isalpha`."""
    return (
        word[0].isalpha() and word.isprintable() and not any(c.isdigit() or c == "_" for c in word)
    )
