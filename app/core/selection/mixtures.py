"""The mixture of Gaussians that the rows prefer, and which of its components are one cluster.

Enough Gaussians can cover any shape, so components that share rows are taken for pieces of one
cluster. Only if the rows are truly Gaussian may two clusters overlap.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from app.core.cluster.gaussian_mixture import GaussianMixture, Run
from app.core.cluster.gaussians import Gaussians
from app.core.cluster.kmeans import KMeans
from app.core.cluster.mixture_tree import MixtureTree
from app.core.neighbors.density_estimate import DensityEstimate
from app.core.parameters import (
    CovarianceType,
)
from app.core.points import Points
from app.core.selection.separation import fewest_rows
from app.core.statistics import renumber
from app.core.types import Flags, Floats, Ints

_MOST_ROWS = 2_500
# The search for k goes this far past the best so far.
_PATIENCE = 2
# Beyond this many components with shapes of their own, the search would take too long.
_MOST_SHAPES = 40
_NEIGHBORS = 10
# The share of the smaller one's rows that two components may have in common, and be two clusters.
_OVERLAP_OF_A_CURVE, _OVERLAP_OF_CLOUDS, _OVERLAP_OF_GAUSSIANS = 0.005, 0.025, 0.3
# In nats: more components fit Gaussian rows better by no more than this for each parameter.
_GAIN_BY_CHANCE = 1.5
# In BIC for each row, a gain that no piece brings, however few the rows.
_PLAIN_GAIN = 0.05
# In standard errors. Pieces of an even patch have lighter tails than a Gaussian, and no dip.
_SIGNIFICANT = 2.5
# In nats for each row and column: pieces of a skewed cloud are skewed.
_MOST_SKEW = 0.02
# Two pieces of a curve each have this share of their variance along the line that joins them.
_END_TO_END = 0.65
# Rows that fill fewer dimensions than this lie on a surface.
_SURFACE = 2.3


@dataclass(frozen=True)
class MixtureEvidence:
    covariance_type: CovarianceType
    labels: Ints
    groups: Ints
    """The labels, with the components that run together as one."""
    is_gaussian: bool
    """Whether the components are truly Gaussian, and not pieces of some other shape."""
    is_curves: bool


def best_mixture(points: Points, density: DensityEstimate, seed: int) -> MixtureEvidence:
    part = points.first(_MOST_ROWS)
    search = _Search(part, seed)
    shape, k = search.best()
    gaussians = search.run(shape, k).gaussians
    skew, tails = _mardia(part.values, gaussians)
    is_skewed = skew > _MOST_SKEW * points.n_columns
    is_gaussian = not is_skewed and tails > -_SIGNIFICANT and search.is_enough(shape, k)
    is_gaussian = is_gaussian and (shape == "tied" or search.last_pays(k))

    shares = softmax(gaussians.log_joint(points.values), axis=1)
    labels, sizes = shares.argmax(axis=1), shares.sum(axis=0) + 1e-9
    overlaps = shares.T @ shares / np.minimum(sizes, sizes[:, None])
    touch, end_to_end = overlaps > _OVERLAP_OF_A_CURVE, _are_end_to_end(gaussians)
    most = _OVERLAP_OF_GAUSSIANS if is_gaussian and shape == "full" else _OVERLAP_OF_CLOUDS
    joined = touch & (end_to_end | is_skewed | (overlaps > most))
    is_curves = bool(np.median(density.by_scale[0].row_discounts) > 2)
    if shape == "tied" and not is_curves:
        joined &= ~_has_dip(points.values, gaussians, shares, touch, is_gaussian=is_gaussian)
    else:
        # The pieces of a very thin curve or surface meet at an angle, and so share no rows.
        is_thin = is_curves or density.dimension < _SURFACE < points.n_columns
        neighbors = labels[:, None], labels[density.graph.indices[:, :_NEIGHBORS]]
        joined[neighbors] |= end_to_end[neighbors] | (is_thin and not is_gaussian)
    joined |= k >= _MOST_SHAPES and not is_gaussian
    for small in np.flatnonzero(sizes < max(fewest_rows(len(points)), min(len(points) / 20, 10))):
        joined[small, np.where(np.arange(k) == small, -1, overlaps[small]).argmax()] = True
    groups = connected_components(joined, directed=False)[1].astype(np.int64)[labels]
    return MixtureEvidence(shape, renumber(labels)[0], renumber(groups)[0], is_gaussian, is_curves)


class _Search:
    def __init__(self, points: Points, seed: int) -> None:
        self._points, self._seed, self._tree = points, seed, MixtureTree.of(points, seed)
        self._units = GaussianMixture(1).units(points)
        self._runs: dict[tuple[str, int], Run] = {}
        self._kmeans = functools.cache(
            lambda k: KMeans(k, n_init=1, random_state=seed).partition(points)
        )
        self._most = len(self._tree.groups)

    def best(self) -> tuple[CovarianceType, int]:
        """Start from where the tree and k-means, which give a rough BIC for little, would stop."""
        n, width = self._points.values.shape
        cost = (GaussianMixture(1).n_parameters(width) + 1) * math.log(n) / 2
        k = int(np.argmax(self._tree.log_likelihoods - cost * np.arange(self._most))) + 1
        k = self._walk("full", k) if k < _MOST_SHAPES else k
        ks = np.unique(np.geomspace(1, self._most, 20).astype(int)).tolist()
        starts = k, min(ks, key=self._round_bic)
        k_tied = min(starts, key=lambda k: self.bic("tied", k))
        if self.bic("tied", k_tied) < self.bic("full", k) + cost * k:
            k_tied = self._walk("tied", k_tied)
        return ("tied", k_tied) if self.bic("tied", k_tied) < self.bic("full", k) else ("full", k)

    def _round_bic(self, k: int) -> float:
        n, width = self._points.values.shape
        found = KMeans(k, n_init=1, refine=False, random_state=self._seed).partition(self._points)
        shares = np.bincount(found.labels) / n
        fit = width * math.log(found.inertia + 1e-300) - 2 * shares @ np.log(shares)
        return float(n * fit + k * (width + 1) * math.log(n))

    def _walk(self, shape: CovarianceType, best: int) -> int:
        most = min(self._most, _MOST_SHAPES) if shape == "full" else self._most
        while True:
            near = range(max(best - _PATIENCE, 1), min(best + _PATIENCE, most) + 1)
            best, before = min(near, key=lambda k: self.bic(shape, k)), best
            if best == before:
                return best

    def run(self, shape: CovarianceType, k: int) -> Run:
        if (shape, k) not in self._runs:
            method, starts = GaussianMixture(k, shape), [self._kmeans(k).labels, self._tree.cut(k)]
            if k > _MOST_SHAPES / 2:
                del starts[shape == "tied"]
            runs = (method.iterate(self._points, start, self._units) for start in starts)
            self._runs[shape, k] = max(runs, key=lambda run: run.log_likelihood)
        return self._runs[shape, k]

    def bic(self, shape: CovarianceType, k: int) -> float:
        return GaussianMixture(k, shape).bic(self._points, self.run(shape, k).log_likelihood)

    def is_enough(self, shape: CovarianceType, k: int) -> bool:
        """Say if a few more components gain no more than chance would give them."""
        if k < _MOST_SHAPES:
            shape = "full"
        elif shape == "full":
            return False
        more, width = min(k + _PATIENCE, self._most), self._points.n_columns
        gain = self.run(shape, more).log_likelihood - self.run(shape, k).log_likelihood
        before, after = (GaussianMixture(n, shape).n_parameters(width) for n in (k, k + _PATIENCE))
        return gain * len(self._points) < _GAIN_BY_CHANCE * (after - before)

    def last_pays(self, k: int) -> bool:
        """Pieces are added until they only just pay for themselves, and a true group does more."""
        cost = (GaussianMixture(1).n_parameters(self._points.n_columns) + 1) * math.log(
            len(self._points)
        )
        return k == 1 or self.bic("full", k - 1) - self.bic("full", k) > min(
            cost, _PLAIN_GAIN * len(self._points)
        )


def _mardia(rows: Floats, gaussians: Gaussians) -> tuple[float, float]:
    """Return the components' skewness beyond chance, and the z of their kurtosis (Mardia, 1970)."""
    (n, width), shares = rows.shape, softmax(gaussians.log_joint(rows), axis=1)
    skew = kurtosis = 0.0
    for mean, whitener, share in zip(gaussians.means, gaussians.whiteners, shares.T, strict=True):
        size, near = share.sum() + 1e-9, share > 1e-6
        z, share = (rows[near] - mean) @ whitener, share[near]
        cubes = (z * share[:, None]).T @ (z[:, :, None] * z[:, None]).reshape(len(z), width**2)
        skew += (np.square(cubes).sum() / size - width * (width + 1) * (width + 2)) / 6
        kurtosis += share @ np.square(z).sum(axis=1) ** 2 * (size + 1) / max(size - 1, 1)
    expected = width * (width + 2)
    return skew / n, (kurtosis / n - expected) / math.sqrt(8 * expected / n)


def _has_dip(
    rows: Floats, gaussians: Gaussians, shares: Floats, touch: Flags, *, is_gaussian: bool
) -> Flags:
    """Say where fewer rows lie halfway between two components than at their means.

    The halves of an even slab pass for Gaussians of one shape, but have no dip between them.
    """
    halfway, expected = np.zeros((2, *touch.shape))
    for first, second in np.argwhere(np.triu(touch, 1)):
        whitener, mean = gaussians.whiteners[first], gaussians.means[first]
        line = (gaussians.means[second] - mean) @ whitener
        along = (rows - mean) @ (whitener @ line) / (line @ line + 1e-300)
        own = shares[:, first] + shares[:, second]
        counts = [own[np.abs(along - place) < 1 / 6].sum() for place in (0, 0.5, 1)]
        halfway[first, second], expected[first, second] = (
            counts[1],
            math.sqrt(counts[0] * counts[2]),
        )
    lack, variance = expected - halfway, expected / 2 + halfway
    # In more columns, the fit can always find a line along which there is one.
    has_dip = (lack > 1.5 * _SIGNIFICANT * np.sqrt(variance)) & (rows.shape[1] <= 3)
    # Between true Gaussians, it is enough that each dip shows a little and all of them clearly.
    enough = max(_SIGNIFICANT * math.sqrt(variance.sum()), expected.sum() / 3)
    if is_gaussian and lack.sum() > enough:
        has_dip = lack > np.sqrt(variance)
    both_ways: Flags = has_dip | has_dip.T
    return both_ways


def _are_end_to_end(gaussians: Gaussians) -> Flags:
    roots = np.linalg.inv(gaussians.whiteners)
    lines = gaussians.means[:, None] - gaussians.means
    along = np.square(lines @ roots.transpose(0, 2, 1)).sum(axis=2)
    squares = np.square(lines).sum(axis=2)
    is_along: Flags = along > _END_TO_END * squares * np.square(roots).sum(axis=(1, 2))[:, None]
    # Two that cross have their means within a deviation of each other.
    is_along &= along < squares**2
    return is_along & is_along.T
