"""Which rows were in each cluster of a fit, as a bounded sample of the hashes of their ids."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from app.core.cluster.predictor import NOISE
from app.core.scores.agreement import Contingency, agreement
from app.core.types import Floats, Ints, State

_MOST_KEPT = 10_000
_BEYOND_CHANCE = 0.1
_PREFIX = "member_"


def hashes_of(ids: Sequence[str | int]) -> Ints:
    """The id 7 is the id "7". Stored models hold these, so the function never changes."""
    texts = (str(each).encode(errors="surrogatepass") for each in ids)
    digests = (hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    return np.fromiter(digests, "V8", len(ids)).view("<i8")


@dataclass(frozen=True)
class Members:
    hashes: Ints
    clusters: Ints
    weights: Floats
    """How many rows of its cluster each stands for."""

    @classmethod
    def of(cls, hashes: Ints, labels: Ints) -> "Members":
        """Keep as many of each cluster, so that a small one can be matched as well as a large."""
        rows = _unrepeated(hashes)
        rows = rows[np.argsort(labels[rows], kind="stable")]
        groups = labels[rows] - NOISE
        sizes = np.bincount(groups)
        most = max(_MOST_KEPT // max(int(np.count_nonzero(sizes)), 1), 1)
        is_kept = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[groups] < most
        weights = np.maximum(sizes / most, 1)[groups[is_kept]]
        return cls(hashes[rows[is_kept]], labels[rows[is_kept]], weights)

    @classmethod
    def from_state(cls, state: State) -> "Members | None":
        if f"{_PREFIX}hashes" not in state:
            return None
        return cls(*(state[_PREFIX + part.name] for part in fields(cls)))

    def state(self) -> State:
        return {_PREFIX + name: part for name, part in vars(self).items()}

    def __len__(self) -> int:
        return len(self.hashes)

    def among(self, hashes: Ints) -> tuple[Ints, "Members"]:
        """Return the rows that are members, and the member that each is."""
        rows = _unrepeated(hashes)
        _, at, own = np.intersect1d(hashes[rows], self.hashes, return_indices=True)
        return rows[at], Members(self.hashes[own], self.clusters[own], self.weights[own])

    def go_with(self, hashes: Ints, labels: Ints) -> bool:
        """Say if rows of the same id are clustered more alike than chance would have them."""
        rows, found = self.among(hashes)
        table = Contingency.of(labels[rows] - NOISE, found.clusters - NOISE)
        return len(rows) > 1 and agreement(table).adjusted_rand_index > _BEYOND_CHANCE


def _unrepeated(hashes: Ints) -> Ints:
    """Return the rows that have an id to themselves, in the order of their hashes."""
    _, rows, counts = np.unique(hashes, return_index=True, return_counts=True)
    return np.compress(counts == 1, rows)
