"""A sentence encoder: a transformer in ONNX form, whose tokens' vectors are pooled."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from app.core.errors import Message, ParameterError
from app.core.text.recipe import IN_GRAPH, Recipe

# Where neither the recipe nor the tokenizer sets a limit.
_MOST_TOKENS = 256
_CHARACTERS_READ, _CHARACTERS_IN_A_TOKEN = 10_000, 10
# The names of the unknown token in WordPiece and in SentencePiece.
_UNKNOWN = "[UNK]", "<unk>"


class SentenceModel:
    def __init__(
        self, name: str, files: Sequence[Path], recipe: Recipe, later_steps: Sequence[str] | None
    ) -> None:
        """Take the graph, the tokenizer and any external weights, in that order.

        `later_steps` are what the model does to the pooled vector, or None if nothing says.
        """
        # These are an extra, which only a service with a model needs.
        import onnxruntime
        import tokenizers

        self.name, self._files = name, files
        settings = tokenizers.Tokenizer.from_file(files[1])
        settings.padding = None
        self._truncation = settings.truncation or tokenizers.Truncation(_MOST_TOKENS)
        self._tokenizer = settings.compile()
        options = onnxruntime.SessionOptions()
        # Batches are spread over Covey's threads, so the result does not depend on their number.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(files[0], options, ["CPUExecutionProvider"])
        self._outputs = [each.name for each in self._session.get_outputs()]
        if IN_GRAPH in self._outputs and (later_steps is None or later_steps):
            recipe, later_steps = replace(recipe, pooling=(IN_GRAPH,)), None
        self._recipe, self._lacking = recipe, later_steps
        self.length = int(self.run(np.array([self.tokens("", recipe)]), recipe).shape[1])

    def recipe(self) -> Recipe:
        """Return that of a new fit. A saved model has its own, so it needs only the files."""
        if self._lacking:
            message = Message(
                f"The sentence encoder has a {self._lacking[0]} module, which its ONNX graph "
                "leaves out.",
                f'Use "tfidf", or set COVEY_TEXT_MODEL to a model whose graph has the output '
                f"{IN_GRAPH}, or that only pools and normalises.",
                remedy={"text_encoder": "tfidf"},
            )
            raise ParameterError(message, "text_encoder")
        return self._recipe

    @functools.cached_property
    def digests(self) -> tuple[str, str]:
        """The first tells this model from any other, wherever each is kept.

        The second leaves out external weights, as do the models saved before version 0.3.
        """
        parts = []
        for path in self._files:
            with path.open("rb") as file:
                parts.append(hashlib.file_digest(file, "sha256").digest())
        whole, older = (hashlib.sha256(b"".join(each)).hexdigest() for each in (parts, parts[:2]))
        return whole, older

    def is_mostly_unknown(self, text: str) -> bool:
        unknown = set(map(self._tokenizer.token_to_id, _UNKNOWN))
        ids = self._tokenizer.encode(text[:_CHARACTERS_READ], add_special_tokens=False).ids
        return 2 * sum(each in unknown for each in ids) > len(ids)

    def tokens(self, text: str, recipe: Recipe) -> Any:
        from tokenizers import Truncation

        truncation, most = self._truncation, recipe.most_tokens
        if most:
            truncation = Truncation(most, direction=truncation.direction)
        text = recipe.prefix + text[: max(_CHARACTERS_READ, _CHARACTERS_IN_A_TOKEN * (most or 0))]
        text = text.lower() if recipe.lowers_case else text
        # A tokenizer that adds no tokens of its own has none for an empty text.
        return np.array(self._tokenizer.encode(text, truncation=truncation).ids or [0], np.int32)

    def run(self, tokens: Any, recipe: Recipe) -> Any:
        """Return a vector for each row of tokens."""
        ids = tokens.astype(np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": 0 * ids,
            "position_ids": 0 * ids + np.arange(ids.shape[1]),
        }
        wanted = {each.name for each in self._session.get_inputs()}
        inputs = {name: given[name] for name in wanted & given.keys()}
        if IN_GRAPH in recipe.pooling:
            [vectors] = self._session.run([IN_GRAPH], inputs)
        else:
            [vectors] = self._session.run(self._outputs[:1], inputs)
            vectors = recipe.pool(vectors, min(self._n_unpooled(recipe), ids.shape[1] - 1))
        return vectors[:, : recipe.most_dimensions]

    def _n_unpooled(self, recipe: Recipe) -> int:
        """Count the tokens up to the end of a prefix that is left out of the pooling."""
        if recipe.pools_prefix or not recipe.prefix:
            return 0
        encode = self._tokenizer.encode
        has_closing_token = encode("a").ids[-1] != encode("a", add_special_tokens=False).ids[-1]
        return len(self.tokens("", recipe)) - has_closing_token
