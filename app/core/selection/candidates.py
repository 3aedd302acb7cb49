"""A pool of clusterings of one sample, and the merit of each.

They are fitted to the whole sample, and to both halves of it under two splits. So what a few rows
happen to suggest finds no agreement, and the halves can later say how far to trust the answer.
"""

import functools
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from app.core.cluster.modularity import Modularity
from app.core.neighbors.network import Network
from app.core.neighbors.ties import Ties
from app.core.parallel import parallel_map
from app.core.points import Points
from app.core.reduction.axes import leading_coordinates
from app.core.reduction.umap_layout import lay_out
from app.core.scores.agreement import adjusted_rand_matrix
from app.core.scores.silhouette import has_silhouette, silhouette_samples
from app.core.selection import generators
from app.core.selection.graph_tendency import is_wide
from app.core.statistics import renumber
from app.core.types import Floats, Ints, Progress, part_of, silent

SPLITS = ((1, 2), (3, 4))
"""The parts that are each other's complement. Part 0 is the whole sample."""

# Further axes are mostly noise, and blur the neighbors.
_MOST_AXES = 100
# Clusters with fewer distinct rows than this, on average, only show that each row has a nearest.
_FEWEST_ROWS_IN_EACH = 8
# Scoring compares all pairs, and this many rows give a silhouette to about 0.01.
_ROWS_SCORED = 1_200
# In the logarithm of the number of clusters: 6 and 7 are alike, where 2 and 3 are not.
_LIKE_COUNTS = 0.15
# Cutting off a few far rows gives a fine silhouette and tells little. So it counts for less where
# under this share of all pairs of rows are parted, as by a cut into a fifth and the rest.
_LOPSIDED = 0.32


@dataclass(frozen=True)
class Pool:
    """Each array has an entry for each candidate."""

    points: Points
    untied: Points
    """The same with their ties spread, which would otherwise make a community of each."""
    labels: Ints
    generators: list[str]
    parts: Ints
    seed: int
    is_warped: bool = False
    """Under time warping a cluster is often a chain of like series, so compactness counts half."""

    @classmethod
    def of(cls, sample: Points, keys: Ints, seed: int, progress: Progress) -> "Pool":
        """Take Euclidean points, or distances with `coordinates`. The `keys` decide the halves."""
        points = _narrow(sample)
        most = max(len(points.distinct) // _FEWEST_ROWS_IN_EACH, min(len(points) // 3, 4), 2)
        halves = [(keys >> bit) % 2 == side for bit in range(len(SPLITS)) for side in (0, 1)]
        masks = [np.ones(len(points), bool), *halves]
        jobs = [
            job
            for job in itertools.product(generators.GENERATORS, range(len(masks)))
            if masks[job[1]].any()
        ]

        def propose(job: tuple[str, int]) -> list[tuple[Ints, str, int]]:
            found = generators.GENERATORS[job[0]](points, masks[job[1]], most, seed)
            return [(renumber(labels)[0], *job) for labels in found if np.ptp(labels)]

        cost = 20_000 * points.values.size
        proposed = parallel_map(propose, jobs, cost, part_of(progress, 0, 0.7), "trying methods")
        labels, names, parts = zip(*itertools.chain(*proposed), strict=True)
        ties = None if sample.metric.is_matrix or is_wide(sample) else Ties(sample)
        has_ties = ties and (ties.is_discrete & ties.is_evidence).any()
        untied = (
            _narrow(Points.of(ties.spread(np.random.default_rng(seed))))
            if ties and has_ties
            else points
        )
        return cls(points, untied, np.array(labels), list(names), np.array(parts), seed)

    @functools.cached_property
    def counts(self) -> Ints:
        counts: Ints = self.labels.max(axis=1) + 1
        return counts

    @functools.cached_property
    def n_scored(self) -> int:
        return max(_ROWS_SCORED, len(self.points) // 4)

    @functools.cached_property
    def agreements(self) -> Floats:
        return adjusted_rand_matrix(self.labels[:, : self.n_scored])

    def likeness(self, counts: Ints) -> Floats:
        """Say how near each candidate's number of clusters is to each of these, from 0 to 1."""
        likeness: Floats = np.exp(
            -np.square(np.log(counts[:, None] / self.counts) / _LIKE_COUNTS) / 2
        )
        return likeness

    @functools.cached_property
    def terms(self) -> dict[str, Floats]:
        return {name: term(self) for name, (_, term) in TERMS.items()}

    @functools.cached_property
    def merits(self) -> Floats:
        merits: Floats = np.sum([TERMS[name][0] * term for name, term in self.terms.items()], 0)
        return merits

    @functools.cached_property
    def _graph(self) -> tuple[Network, Modularity]:
        return generators.graph_of(self.untied.unique())

    def _own_silhouettes(self) -> Floats:
        return self._silhouettes(self.points) * (0.5 if self.is_warped else 1)

    def _silhouettes(self, points: Points) -> Floats:
        scored = points.first(self.n_scored)
        labellings = [renumber(labels[: self.n_scored].copy())[0] for labels in self.labels]
        silhouettes = np.zeros(len(labellings))
        if len(defined := np.flatnonzero(list(map(has_silhouette, labellings)))):
            samples = silhouette_samples(scored, [labellings[n] for n in defined], silent)
            silhouettes[defined] = samples.mean(axis=1)
        parted = [1 - np.square(np.bincount(each) / len(each)).sum() for each in labellings]
        shrunk: Floats = silhouettes * np.minimum(np.divide(parted, _LOPSIDED), 1)
        return shrunk

    def _silhouettes_on_a_map(self) -> Floats:
        distinct = self.untied.distinct
        if len(distinct) < 3:
            return np.zeros(len(self.labels))
        on_map = lay_out(self._graph[0], self.untied.unique(), 5, 0, self.seed, silent, decay=1)
        return self._silhouettes(Points.of(on_map[distinct.inverse]))

    def _modularities(self) -> Floats:
        (network, modularity), firsts = self._graph, self.untied.distinct.index
        by_node = (renumber(network.by_node(labels[firsts]))[0] for labels in self.labels)
        return np.array(list(map(modularity.of, by_node)))

    def _agreements_with_like_counts(self) -> Floats:
        runs = (
            np.unique(self.generators, return_inverse=True)[1] * (self.parts.max() + 1) + self.parts
        )
        weights = self.likeness(self.counts) * (runs[:, None] != runs)
        agreements: Floats = (self.agreements * weights).sum(axis=1) / (weights.sum(axis=1) + 1e-9)
        return agreements


def _narrow(points: Points) -> Points:
    if points.metric.is_matrix:
        return points
    has_many = points.n_columns > _MOST_AXES
    return Points.of(leading_coordinates(points, _MOST_AXES) if has_many else points.values)


# The terms are added in their own units. In many columns, where all silhouettes are small, the
# graph then decides.
TERMS: Mapping[str, tuple[float, Callable[[Pool], Floats]]] = {
    "silhouette": (1, Pool._own_silhouettes),
    "modularity": (1, Pool._modularities),
    "agreement": (0.6, Pool._agreements_with_like_counts),
    "silhouette on a map": (0.3, Pool._silhouettes_on_a_map),
}
