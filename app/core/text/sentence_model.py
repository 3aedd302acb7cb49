"""A sentence encoder: a transformer in ONNX form, whose tokens' vectors are averaged."""

import functools
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

# Where the tokenizer sets no limit of its own.
_MOST_TOKENS = 256
_MOST_CHARACTERS = 10_000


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
        self.length = int(self.run(np.array([self.tokens("")])).shape[1])

    @functools.cached_property
    def digest(self) -> str:
        """Tells this model from any other, wherever each is kept."""
        digest = hashlib.sha256()
        for path in self._files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def tokens(self, text: str) -> Any:
        return np.array(self._tokenizer.encode(text[:_MOST_CHARACTERS]).ids, np.int32)

    def run(self, tokens: Any) -> Any:
        """Return a vector for each row of tokens."""
        ids = tokens.astype(np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        return self._session.run(None, inputs)[0].mean(axis=1)
