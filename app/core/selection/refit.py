"""Keeping the clusters of an earlier fit, unless the new rows plainly call for others."""

import numpy as np

from app.core.cluster.base import Previous
from app.core.scores.agreement import adjusted_rand_index
from app.core.selection.judgement import Judgement, Partition
from app.core.statistics import renumber

# Fresh clusters with this adjusted Rand index are the earlier ones. With this confidence, they are
# worth more than one cluster.
_ENOUGH = 0.6
# As a share of the best support. Where the vote flips between two answers, the loser has more.
# It can have less where a test flipped, but the fresh clusters then have little confidence.
_SUPPORTED, _SUPPORTED_IN_DOUBT = 0.45, 0.25


def continued(
    judgement: Judgement, fresh: Partition, previous: Previous, ks: range
) -> Partition | None:
    """A fresh cluster whose rows are mostly unlike any of the earlier fit's joins them."""
    rows = judgement.shuffled.order[fresh.places]
    is_new, earlier = previous.are_new(rows, fresh.labels), previous.labels[rows]
    labels = np.where(is_new, previous.n_clusters + fresh.labels, earlier)
    kept = Partition(fresh.places[labels >= 0], renumber(labels[labels >= 0])[0], "earlier fit")
    has_all = len(np.unique(earlier[~is_new & (earlier >= 0)])) == previous.n_clusters
    if not (has_all and kept.labels.max() + 1 in ks):
        return None
    verdict = judgement.verdict(fresh, ks)
    if verdict.structure == "clear":
        # Either they are the earlier ones, or the rows plainly call for them.
        return None
    is_in_doubt = (verdict.confidence or 0) < _ENOUGH
    if not kept.labels.any():
        return kept if is_in_doubt else None
    is_alike = adjusted_rand_index(kept.labels, fresh.labels[labels >= 0]) >= _ENOUGH
    needed = _SUPPORTED_IN_DOUBT if is_in_doubt else _SUPPORTED
    return kept if is_alike or judgement.standing(kept) >= needed else None
