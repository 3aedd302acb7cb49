"""Starts for a Gaussian mixture, by model-based agglomeration (Fraley, 1998).

k-means cuts long groups across. Small pieces of a long group, though, lose little likelihood when
they are merged again.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from app.core.cluster.kmeans import KMeans
from app.core.points import Points
from app.core.statistics import count_distinct, group_means, renumber
from app.core.types import Floats, Ints

# In more columns, small pieces have too few rows to show a shape.
MOST_COLUMNS = 8
_MOST_PIECES = 160
_ROWS_IN_A_PIECE = 8


@dataclass(frozen=True)
class MixtureTree:
    pieces: Ints
    """The piece of each row."""
    groups: list[Ints]
    """The group of each piece, for 1, 2, … groups."""
    log_likelihoods: Floats
    """Of the rows in their own groups, for 1, 2, … groups, less a constant."""

    @classmethod
    def of(cls, points: Points, seed: int) -> "MixtureTree":
        rows = _whitened(points.values)
        count = count_distinct(rows, min(_MOST_PIECES, len(rows) // _ROWS_IN_A_PIECE) or 1)
        kmeans = KMeans(count, n_init=1, refine=False, max_iter=10, random_state=seed)
        pieces = kmeans.partition(Points.of(rows)).labels
        return cls(pieces, *_merge(rows, pieces))

    def cut(self, k: int) -> Ints:
        return renumber(self.groups[k - 1][self.pieces])[0]


def _whitened(values: Floats) -> Floats:
    axes, lengths, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    return np.ascontiguousarray(axes[:, lengths >= 1e-9 * lengths[0]].round(12) + 0.0)


def _merge(rows: Floats, pieces: Ints) -> tuple[list[Ints], Floats]:
    sizes, means = np.bincount(pieces).astype(np.float64), group_means(rows, pieces)
    offsets = rows - means[pieces]
    scatters = np.zeros((len(sizes), rows.shape[1], rows.shape[1]))
    np.add.at(scatters, pieces, offsets[:, :, None] * offsets[:, None])
    # Each group has one more row of the usual spread, so that none is flat.
    prior = (scatters.sum(axis=0) + 1e-9 * np.eye(rows.shape[1])) / len(rows)

    def cost(size: Floats, scatter: Floats) -> Floats:
        volumes = np.linalg.slogdet((scatter + prior) / (size + 1)[:, None, None]).logabsdet
        costs: Floats = size * volumes / 2
        return costs

    def joined(group: int) -> tuple[Floats, Floats]:
        gaps, both = means - means[group], sizes + sizes[group]
        between = gaps[:, :, None] * gaps[:, None] * (sizes * sizes[group] / both)[:, None, None]
        return both, scatters + scatters[group] + between

    def losses_of(group: int) -> Floats:
        is_other = (sizes > 0) & (np.arange(len(sizes)) != group)
        return np.where(is_other, cost(*joined(group)) - costs - costs[group], np.inf)

    costs, tops = cost(sizes, scatters), np.arange(len(sizes))
    losses = np.array([losses_of(group) for group in tops.tolist()])
    groups, likelihoods = [tops], [xlogy(sizes, sizes).sum() - costs.sum()]
    for _ in range(len(sizes) - 1):
        kept, gone = divmod(int(losses.argmin()), len(sizes))
        both, scatter = (part[gone] for part in joined(kept))
        means[kept] += (means[gone] - means[kept]) * sizes[gone] / both
        costs[kept] += costs[gone] + losses[kept, gone]
        sizes[kept], scatters[kept], sizes[gone], costs[gone] = both, scatter, 0, 0
        losses[gone] = losses[:, gone] = np.inf
        losses[kept] = losses[:, kept] = losses_of(kept)
        groups.append(np.where(groups[-1] == gone, kept, groups[-1]))
        likelihoods.append(xlogy(sizes, sizes).sum() - costs.sum())
    return groups[::-1], np.array(likelihoods[::-1])
