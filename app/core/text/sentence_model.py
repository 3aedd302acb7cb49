"""A sentence encoder: a transformer in ONNX form, whose tokens' vectors are averaged."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from app.core.errors import DataError, quote
from app.core.parallel import parallel_map
from app.core.types import Floats, Ints, Progress, State

# Where the tokenizer sets no limit of its own.
_MOST_TOKENS = 256
_MOST_CHARACTERS = 10_000
_TOKENS_AT_ONCE = 512
_COST_OF_A_TEXT = 100_000_000


class SentenceModel:
    def __init__(self, name: str, weights: Path, tokenizer: Path) -> None:
        # These are an extra, which only a service with a model needs.
        import onnxruntime
        import tokenizers

        self.name, self._files = name, (weights, tokenizer)
        settings = tokenizers.Tokenizer.from_file(tokenizer)
        settings.padding = None
        settings.truncation = settings.truncation or tokenizers.Truncation(_MOST_TOKENS)
        self._tokenizer = settings.compile()
        options = onnxruntime.SessionOptions()
        # Batches are spread over Covey's threads, so the result does not depend on their number.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self.length = int(self._run(np.array([self._tokens("")])).shape[1])

    @functools.cached_property
    def digest(self) -> str:
        """Tells this model from any other, wherever each is kept."""
        digest = hashlib.sha256()
        for path in self._files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def encode(self, texts: Sequence[str], progress: Progress) -> Floats:
        """Return unit rows. A batch has texts of one length, so no time goes on padding."""
        tokens, rows = [self._tokens(text) for text in texts], np.empty((len(texts), self.length))
        lengths = np.array([len(each) for each in tokens])
        batches = [
            batch
            for alike in (np.flatnonzero(lengths == length) for length in np.unique(lengths))
            for batch in np.array_split(
                alike, min(lengths[alike].sum() // _TOKENS_AT_ONCE + 1, len(alike))
            )
        ]

        def encode(batch: Ints) -> None:
            rows[batch] = self._run(np.array([tokens[row] for row in batch]))

        parallel_map(encode, batches, len(texts) * _COST_OF_A_TEXT, progress, "encoding text")
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows

    def _tokens(self, text: str) -> Any:
        return np.array(self._tokenizer.encode(text[:_MOST_CHARACTERS]).ids, np.int32)

    def _run(self, tokens: Any) -> Any:
        ids = tokens.astype(np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        return self._session.run(None, inputs)[0].mean(axis=1)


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
        return _loaded.encode(texts, progress)
