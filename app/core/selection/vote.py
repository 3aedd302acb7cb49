"""The clustering that the candidates agree with most, each with a say that grows with its merit.

Taking the best alone would give another answer whenever two nearly tie.
"""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy

from app.core.scores.agreement import adjusted_rand_matrix
from app.core.selection.candidates import Pool
from app.core.statistics import renumber
from app.core.types import Floats, Ints

# A candidate whose merit is this far below another's has 37% of its say.
_TEMPERATURE = 0.1
# The others have next to no say.
_MOST_VOTERS = 40
# Rows seldom move after this many rounds.
_ROUNDS = 5


@dataclass(frozen=True)
class Vote:
    pool: Pool
    members: Ints
    """The candidates that take part."""

    @functools.cached_property
    def weights(self) -> Floats:
        """A number of clusters has no more say for being proposed more often."""
        pool, members = self.pool, self.members
        merits, crowding = pool.merits[members], pool.likeness(pool.counts[members])[:, members]
        weights = np.exp((merits - merits.max()) / _TEMPERATURE) / crowding.sum(axis=1)
        shares: Floats = weights / weights.sum()
        return shares

    @functools.cached_property
    def support(self) -> Floats:
        """For each member, the voters' mean adjusted Rand index with it."""
        return self.pool.agreements[np.ix_(self.members, self.members)] @ self.weights

    @functools.cached_property
    def by_count(self) -> dict[int, float]:
        """The greatest support for each number of clusters, the best first."""
        best: dict[int, float] = {}
        for member in np.argsort(-self.support, kind="stable").tolist():
            best.setdefault(
                self.pool.counts[self.members[member]].item(), self.support.item(member)
            )
        return best

    def support_for(self, labellings: Ints) -> Floats:
        n_rows, count = self.pool.n_scored, len(labellings)
        both = np.vstack([labellings[:, :n_rows], self.pool.labels[self.members, :n_rows]])
        return adjusted_rand_matrix(both)[:count, count:] @ self.weights

    def cut(self, k: int) -> Ints | None:
        """Return k clusters, unless no candidate has as many."""
        pool, members = self.pool, self.members
        counts = pool.counts[members]
        if counts.max() < k:
            return None
        # Those with about as many clusters know best where the borders lie.
        weights = self.weights * (pool.likeness(np.array([k]))[0, members] + 1e-9) ** 0.25
        support = pool.agreements[np.ix_(members, members)] @ weights
        voters = np.argsort(-weights, kind="stable")[:_MOST_VOTERS]
        ballots = _ballots(pool.labels[members[voters]], weights[voters])
        fewest = counts[counts >= k].min()
        start = pool.labels[members[np.where(counts == fewest, support, -np.inf).argmax()]]
        labels = start if fewest == k else _merged(ballots, start, k)
        for _ in range(_ROUNDS):
            centers = _centers(ballots, labels)
            moved = (ballots @ centers.T - np.square(centers).sum(axis=1) / 2).argmax(axis=1)
            if len(np.unique(moved)) < k:
                break
            labels = moved
        return renumber(labels.copy())[0]


def _ballots(labellings: Ints, weights: Floats) -> sparse.csr_array:
    """Return rows whose squared distance is the weight of the voters that part them."""
    (n_voters, n_rows), offsets = labellings.shape, np.cumsum([0, *labellings.max(axis=1) + 1])
    columns, starts = (labellings + offsets[:-1, None]).T.ravel(), np.arange(n_rows + 1) * n_voters
    return sparse.csr_array((np.tile(np.sqrt(weights / weights.sum()), n_rows), columns, starts))


def _centers(ballots: sparse.csr_array, labels: Ints) -> Floats:
    shares = sparse.csr_array((1 / np.bincount(labels)[labels], (labels, np.arange(len(labels)))))
    centers: Floats = (shares @ ballots).toarray()
    return centers


def _merged(ballots: sparse.csr_array, labels: Ints, k: int) -> Ints:
    tree = hierarchy.linkage(_centers(ballots, labels), "ward")
    merged: Ints = hierarchy.cut_tree(tree, k)[labels, 0]
    return merged
