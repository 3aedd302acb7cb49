"""Texts as the vectors of this process's sentence encoder."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from app.core.errors import DataError
from app.core.parallel import parallel_map
from app.core.text.recipe import Recipe
from app.core.text.sentence_model import SentenceModel
from app.core.types import Floats, Ints, Progress, State, part_of

TOKENS_AT_ONCE = 512
MOST_TOKENS_ON_THREADS = 1_024
"""Longer texts take turns, as attention needs memory for each pair of tokens."""
_COST_OF_A_TEXT = 100_000_000
_LONGEST_NAME = 200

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
    recipe: Recipe

    @classmethod
    def of(cls, model: SentenceModel) -> "Sentences":
        return cls(model.name, model.digests[0], model.length, model.recipe())

    @classmethod
    def from_state(cls, state: State) -> "Sentences":
        recipe = Recipe(**state.get("recipe", {}))
        return cls(state["name"], state["digest"], state["length"], recipe)

    def state(self) -> State:
        return asdict(self)

    def encode(self, texts: Sequence[str], progress: Progress) -> Floats:
        if _loaded is None or self.digest not in _loaded.digests:
            other = "none" if _loaded is None else f"another, {_quoted(_loaded.name)}"
            raise DataError(
                f"This model's text was encoded by {_quoted(self.name)}, but the service has "
                f"{other}. Set COVEY_TEXT_MODEL to the same files as then, or fit the model again."
            )
        return self._encode(_loaded, texts, progress)

    def _encode(self, model: SentenceModel, texts: Sequence[str], progress: Progress) -> Floats:
        """Return unit rows. A batch has texts of one length, so no time goes on padding."""
        tokens = [model.tokens(text, self.recipe) for text in texts]
        rows = np.empty((len(texts), self.length))
        lengths = np.array([len(each) for each in tokens])
        batches = [
            batch
            for alike in (np.flatnonzero(lengths == length) for length in np.unique(lengths))
            for batch in np.array_split(
                alike, min(lengths[alike].sum() // TOKENS_AT_ONCE + 1, len(alike))
            )
        ]

        def encode(batch: Ints) -> None:
            rows[batch] = model.run(np.array([tokens[row] for row in batch]), self.recipe)

        n_short = sum(int(lengths[batch[0]]) <= MOST_TOKENS_ON_THREADS for batch in batches)
        share, cost, stage = n_short / len(batches), len(texts) * _COST_OF_A_TEXT, "encoding text"
        parallel_map(encode, batches[:n_short], cost, part_of(progress, 0, share), stage)
        parallel_map(encode, batches[n_short:], 0, part_of(progress, share, 1), stage)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows


def _quoted(name: str) -> str:
    """Leave room for a name and its revision, which is what the setting needs."""
    return json.dumps(name[:_LONGEST_NAME], ensure_ascii=False)
