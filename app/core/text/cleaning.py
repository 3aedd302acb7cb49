"""Taking out of texts what is no topic: links, markup, handles, notices and non-answers."""

import functools
import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.core.text.stop_words import english
from app.core.text.words import MOST_CHARACTERS, words_of

# Each repetition is bounded, so that no text takes quadratic time.
_MARKUP = re.compile(
    r"<(style|script)\b[^<>]{0,200}>[^<]{0,5000}|<[/!]?[a-z-][^<>]{0,500}>", re.IGNORECASE
)
_ADDRESSES = re.compile(r"(?:https?://|\bwww\.)[!-~]+|(?<![\w.+-])[\w.+-]{0,64}@\w[\w.-]*")
# A notice is a run of at least this many words, in so many texts and such a share of them.
_RUN, _FEWEST_TEXTS, _LEAST_SHARE = 8, 10, 0.005
_TEXTS_READ, _MOST_RUNS = 2_000, 5_000
# A text with fewer other words is a template, such as a line of a log, and the run is its topic.
_FEWEST_OTHER_WORDS = 3
_LONGEST_NON_ANSWER = 40
_NON_ANSWERS = frozenset(
    [
        "na",
        "nil",
        "nope",
        "nah",
        "null",
        "idk",
        "dunno",
        "dont",
        "know",
        "idea",
        "sure",
        "comment",
        "comments",
        "applicable",
        "add",
        "say",
        "really",
        "ok",
        "okay",
        "thanks",
        "thank",
        "moment",
        "answer",
        "particular",
        "nein",
        "nichts",
        "keine",
        "kein",
        "kommentar",
        "angabe",
        "rien",
        "non",
        "aucun",
        "commentaire",
        "ras",
        "nada",
        "ninguno",
        "ninguna",
        "sin",
        "comentario",
        "comentarios",
    ]
)


@dataclass(frozen=True)
class Cleaner:
    notices: Sequence[str] = ()
    """Runs of words that many of the fitted texts repeat."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Cleaner":
        """Take distinct texts."""
        read = [_plain(text).split() for text in texts[:: len(texts) // _TEXTS_READ + 1]]
        counts = Counter(run for words in read for run in set(map(hash, _runs(words))))
        least = max(_FEWEST_TEXTS, _LEAST_SHARE * len(read))
        common = {run for words in read for run in _runs(words) if counts[hash(run)] >= least}
        return cls(sorted(common, key=lambda run: (-counts[hash(run)], run))[:_MOST_RUNS])

    def clean(self, text: str) -> str:
        """A non-answer becomes empty."""
        text = _plain(text)
        if len(text) <= _LONGEST_NON_ANSWER and set(words_of(text)) - english() <= _NON_ANSWERS:
            return ""
        return self._without_notices(text) if self.notices else text

    def _without_notices(self, text: str) -> str:
        words, starts = text.split(), enumerate(_runs(text.split()))
        cut = {at + n for at, run in starts if run in self._notices for n in range(_RUN)}
        rest = [word for at, word in enumerate(words) if at not in cut]
        n_others = sum(not any(map(str.isdigit, word)) for word in rest) if cut else 0
        return " ".join(rest) if n_others >= _FEWEST_OTHER_WORDS else text

    @functools.cached_property
    def _notices(self) -> frozenset[str]:
        return frozenset(self.notices)


def _plain(text: str) -> str:
    text = text[:MOST_CHARACTERS]
    text = html.unescape(_MARKUP.sub(" ", text) if "<" in text else text)
    return _ADDRESSES.sub(" ", text) if "@" in text or "://" in text or "www." in text else text


def _runs(words: list[str]) -> Iterator[str]:
    return (" ".join(words[start : start + _RUN]) for start in range(len(words) - _RUN + 1))
