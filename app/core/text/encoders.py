"""The ways to turn texts into unit vectors, before and after they are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.core.errors import Message, ParameterError
from app.core.text.sentence_model import SentenceModel
from app.core.text.sentences import Sentences, loaded_model
from app.core.text.stop_words import stop_words_of
from app.core.text.tfidf import MOST_COMPONENTS, Tfidf
from app.core.text.vocabulary import Vocabulary
from app.core.types import Floats, Progress, State

_TEXTS_TRIED = 200


@dataclass(frozen=True)
class Unfitted:
    """It stands in while a request is checked, which needs only the size of the vectors."""

    model: SentenceModel | None = None
    """With none, it is TF-IDF."""

    @classmethod
    def of(cls, name: str | None) -> "Unfitted":
        """Take the API's `text_encoder`."""
        model = loaded_model()
        if name == "model" and model is None:
            message = Message(
                "The service has no sentence encoder.",
                'Use "tfidf", or set COVEY_TEXT_MODEL.',
                remedy={"text_encoder": "tfidf"},
            )
            raise ParameterError(message, "text_encoder")
        return cls(None if name == "tfidf" else model)

    @property
    def length(self) -> int:
        return Sentences.of(self.model).length if self.model else MOST_COMPONENTS + 1

    def encode(self, texts: Sequence[str], progress: Progress) -> Floats:
        """Give each text a direction of its own, as the fitted one may."""
        rows, angles = np.zeros((len(texts), self.length)), np.arange(len(texts))
        rows[:, 0], rows[:, 1] = np.cos(angles), np.sin(angles)
        return rows

    def fit(self, texts: Sequence[str], stop_words: Sequence[str] = ()) -> Tfidf | Sentences:
        if self.model is None:
            return Tfidf.of(texts, stop_words_of(texts, stop_words))
        sample = sorted(texts)[:: len(texts) // _TEXTS_TRIED + 1]
        if 2 * sum(map(self.model.is_mostly_unknown, sample)) > len(sample):
            message = Message(
                "The sentence encoder does not know most of the words in these texts, so it cannot "
                "tell them apart.",
                'Use "tfidf", or set COVEY_TEXT_MODEL to a multilingual model.',
                remedy={"text_encoder": "tfidf"},
            )
            raise ParameterError(message, "text_encoder")
        return Sentences.of(self.model)


TextEncoder = Unfitted | Tfidf | Sentences | Vocabulary


def from_state(state: State) -> Tfidf | Sentences:
    return Sentences.from_state(state) if "digest" in state else Tfidf.from_state(state)
