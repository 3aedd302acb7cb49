"""Free text, which an encoder makes into a vector. A gap in it is an empty text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from app.core.errors import quote
from app.core.phrases import percent
from app.core.preprocessing.column_types.base import ColumnEncoder, Detected
from app.core.preprocessing.column_types.category import MOST_CATEGORIES, Category
from app.core.preprocessing.columns import Columns
from app.core.text import encoders
from app.core.text.cleaning import Cleaner
from app.core.text.encoders import TextEncoder, Unfitted
from app.core.text.sentences import Sentences
from app.core.text.tfidf import Tfidf
from app.core.text.vocabulary import MEASURES, Vocabulary
from app.core.text.words import are_prose, spaced
from app.core.types import Floats, Progress, State

# The words in a text that is plainly prose, and in one that may be.
_SENTENCE, _PHRASE = 4, 2
_TEXTS_READ = 200


@dataclass(frozen=True)
class Text(ColumnEncoder):
    text: TextEncoder = field(default_factory=Unfitted)
    cleaner: Cleaner | None = None
    """Models that were stored before format 4 take texts as they are."""

    layout, is_opaque = "vector", True

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        """Claim sentences, if there are too many different ones for a category."""
        if name not in table.texts:
            return None
        values, codes = table.factorized(name)
        is_varied = len(values) > min(MOST_CATEGORIES, np.count_nonzero(codes >= 0) / 2)
        return cls._if_prose(name, values, _SENTENCE) if is_varied else None

    @classmethod
    def detect_alone(cls, table: Columns, name: str) -> Detected | None:
        """With nothing else to go by, short phrases will do, or a few sentences that repeat."""
        if name not in table.texts:
            return None
        fewest_words = _SENTENCE if Category.detect(table, name).encoder else _PHRASE
        return cls._if_prose(name, table.factorized(name)[0], fewest_words)

    @classmethod
    def _if_prose(cls, name: str, values: list[str], fewest_words: int) -> Detected | None:
        is_prose = are_prose(values[:: len(values) // _TEXTS_READ + 1], fewest_words)
        return Detected(cls(name), "Free text, which becomes a vector.") if is_prose else None

    @classmethod
    def from_state(cls, fields: State, arrays: State) -> Self:
        cleaner = None if fields.get("notices") is None else Cleaner(fields["notices"])
        return cls(fields["name"], encoders.from_state(arrays), cleaner)

    def state(self) -> tuple[State, State]:
        assert isinstance(self.text, Tfidf | Sentences)
        return {
            "name": self.name,
            "notices": self.cleaner and self.cleaner.notices,
        }, self.text.state()

    def fitted(self, table: Columns, stop_words: Sequence[str]) -> "Text":
        assert isinstance(self.text, Unfitted)
        texts = table.factorized(self.name)[0]
        cleaning = replace(self, cleaner=Cleaner.of(texts))
        cleaned = list(filter(None, dict.fromkeys(cleaning.cleaned(texts))))
        return replace(cleaning, text=self.text.fit(cleaned, stop_words))

    def cleaned(self, texts: Iterable[str | None]) -> list[str]:
        if self.cleaner is None:
            return [text or "" for text in texts]
        cleaned = (self.cleaner.clean(text or "") for text in texts)
        has_a_tokenizer = isinstance(self.text, Sentences) or getattr(self.text, "model", None)
        return list(cleaned if has_a_tokenizer else map(spaced, cleaned))

    def encode(self, table: Columns, progress: Progress) -> Floats:
        texts, codes = table.factorized(self.name)
        return self.text.encode([*self.cleaned(texts), ""], progress)[codes]

    @property
    def encodes_gaps(self) -> bool:
        return True

    def feature_names(self) -> list[str]:
        return [f"{self.name}[{position}]" for position in range(self.text.length)]

    def change(self, position: int, before: float, after: float, *, has_moved: bool) -> str:
        """Drift is measured with a vocabulary, in place of the fit's encoder."""
        assert isinstance(self.text, Vocabulary)
        if position >= len(MEASURES):
            word = quote(self.text.common[position - len(MEASURES)])
            return f"has the word {word} in {percent(after)} of the rows (was {percent(before)})"
        if MEASURES[position] == "length":
            return f"has {after:,.1f} words on average (was {before:,.1f})"
        return f"has {percent(after)} rare or new words (was {percent(before)})"
