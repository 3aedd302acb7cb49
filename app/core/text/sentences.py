"""Texts as the vectors of this process's sentence encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.core.errors import DataError, quote
from app.core.parallel import parallel_map
from app.core.text.sentence_model import SentenceModel
from app.core.types import Floats, Ints, Progress, State

_TOKENS_AT_ONCE = 512
_COST_OF_A_TEXT = 100_000_000

_loaded: SentenceModel | None = None


def use_model(model: SentenceModel | None) -> None:
    """Set the one model of this process."""
    global _loaded
    _loaded = model


def loaded_model() -> SentenceModel | None:
    return _loaded


@dataclass(frozen=True)
class Sentences:
    """What a fit records of the model that encoded its text."""

    name: str
    digest: str
    length: int

    @classmethod
    def of(cls, model: SentenceModel) -> "Sentences":
        return cls(model.name, model.digest, model.length)

    @classmethod
    def from_state(cls, state: State) -> "Sentences":
        return cls(state["name"], state["digest"], state["length"])

    def state(self) -> State:
        return dict(vars(self))

    def encode(self, texts: Sequence[str], progress: Progress) -> Floats:
        if _loaded is None or _loaded.digest != self.digest:
            other = "none" if _loaded is None else f"another, {quote(_loaded.name)}"
            raise DataError(
                f"This model's text was encoded by {quote(self.name)}, but the service has "
                f"{other}. Set COVEY_TEXT_MODEL to the same files as then, or fit the model again."
            )
        return _encode(_loaded, texts, progress)


def _encode(model: SentenceModel, texts: Sequence[str], progress: Progress) -> Floats:
    """Return unit rows. A batch has texts of one length, so no time goes on padding."""
    tokens, rows = [model.tokens(text) for text in texts], np.empty((len(texts), model.length))
    lengths = np.array([len(each) for each in tokens])
    batches = [
        batch
        for alike in (np.flatnonzero(lengths == length) for length in np.unique(lengths))
        for batch in np.array_split(
            alike, min(lengths[alike].sum() // _TOKENS_AT_ONCE + 1, len(alike))
        )
    ]

    def encode(batch: Ints) -> None:
        rows[batch] = model.run(np.array([tokens[row] for row in batch]))

    parallel_map(encode, batches, len(texts) * _COST_OF_A_TEXT, progress, "encoding text")
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows
