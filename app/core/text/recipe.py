"""How a sentence encoder is used: what goes before a text, how much is read, and the pooling."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

IN_GRAPH = "sentence_embedding"
"""The pooling of a graph that has an output of this name."""

# Each takes the tokens' vectors and their positions, from 1. The names are sentence-transformers'.
_POOLINGS: Mapping[str, Callable[[Any, Any], Any]] = {
    "cls": lambda vectors, _: vectors[:, 0],
    "max": lambda vectors, _: vectors.max(axis=1),
    "mean": lambda vectors, _: vectors.mean(axis=1),
    "mean_sqrt_len_tokens": lambda vectors, _: vectors.mean(axis=1) * vectors.shape[1] ** 0.5,
    "weightedmean": lambda vectors, positions: np.average(vectors, 1, positions),
    "lasttoken": lambda vectors, _: vectors[:, -1],
}


@dataclass(frozen=True)
class Recipe:
    """A saved model holds these fields. The defaults are also for one that was saved with none."""

    pooling: Sequence[str] = ("mean",)
    """Several are put end to end."""
    most_tokens: int | None = None
    """With none, the tokenizer's own limit holds."""
    prefix: str = ""
    pools_prefix: bool = True
    lowers_case: bool = False
    most_dimensions: int | None = None

    def __post_init__(self) -> None:
        if not self.pooling or not {*self.pooling} <= {*_POOLINGS, IN_GRAPH}:
            raise ValueError(f"Its pooling must be among {', '.join(_POOLINGS)}.")
        for limit in self.most_tokens, self.most_dimensions:
            if limit is not None and not (isinstance(limit, int) and limit > 0):
                raise ValueError(f"Its limit of {limit!r} must be a positive whole number.")

    def pool(self, vectors: Any, n_skipped: int) -> Any:
        """Take the tokens' vectors for each text, and leave out the first few."""
        positions = np.arange(n_skipped, vectors.shape[1]) + 1
        return np.hstack(
            [_POOLINGS[way](vectors[:, n_skipped:], positions) for way in self.pooling]
        )
