"""The mixture of Gaussians that the rows prefer, and whether it truly describes them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import digamma, gammaln, logsumexp, softmax

from app.core.cluster.gaussian_mixture import GaussianMixture, MixtureClustering
from app.core.cluster.gaussians import Gaussians
from app.core.neighbors.density_estimate import DensityEstimate
from app.core.points import Points
from app.core.selection.separation import is_shallow
from app.core.statistics import count_distinct, renumber
from app.core.types import Floats, Ints, Progress

# In more columns, neither the shapes nor the density that checks them can be measured well.
MOST_COLUMNS = 8
_MOST_ROWS = 2_500
_MOST_COMPONENTS = 20
_ROWS_PER_COMPONENT = 10
_PATIENCE = 4
# A smaller gain in BIC is not "very strong" evidence (Kass and Raftery, 1995).
_GAIN_WORTH_A_COMPONENT = 10
# In nats per row, against the density that neighbors give. Far below 0, a component has
# collapsed onto a flat or repeated set of values.
_MISFIT = (-1.0, 0.1)
# Pieces of an even patch or of a curve have lighter tails than a Gaussian, whose value is 1.
_LEAST_KURTOSIS = 0.94
# Components that share more of their rows than this are one cluster.
_MOST_OVERLAP = 0.08
_NEIGHBOR = 4


@dataclass(frozen=True)
class Mixture:
    n_components: int
    labels: Ints
    groups: Ints | None
    """If the mixture describes the rows: the labels, with components that run together as one."""


def best_mixture(
    points: Points, density: DensityEstimate, seed: int, progress: Progress
) -> Mixture:
    gaussians = _by_bic(points, seed, progress)
    odds = gaussians.log_odds(points.values)
    labels, order = renumber(odds.argmax(axis=1))
    groups = None
    if _describes(points, gaussians, odds, density):
        shares = softmax(odds, axis=1)[:, order]
        sizes = shares.sum(axis=0)
        joined = shares.T @ shares / np.minimum(sizes, sizes[:, None]) > _MOST_OVERLAP
        joined |= is_shallow(labels, density, on_curves_only=True)
        groups = connected_components(joined, directed=False)[1].astype(np.int64)[labels]
    return Mixture(len(gaussians.means), labels, groups)


def _by_bic(points: Points, seed: int, progress: Progress) -> Gaussians:
    part = points.sample(_MOST_ROWS, np.random.default_rng(seed))
    most = count_distinct(part.values, min(_MOST_COMPONENTS, len(part) // _ROWS_PER_COMPONENT))
    fits: list[Gaussians] = []
    bics: list[float] = []
    for k in range(1, most + 1):
        progress(k / (most + 1), "fitting mixtures")
        fit = GaussianMixture(k, random_state=seed).fit(part)
        assert isinstance(fit, MixtureClustering)
        fits.append(fit.gaussians)
        bics.append(fit.bic)
        if k > np.argmin(bics) + _PATIENCE:
            break
    return fits[int(np.argmax(np.array(bics) <= min(bics) + _GAIN_WORTH_A_COMPONENT))]


def _describes(
    points: Points, gaussians: Gaussians, odds: Floats, density: DensityEstimate
) -> bool:
    """Enough Gaussians can cover any shape, so check that each looks like one (Mardia, 1970)."""
    width = points.n_columns
    total = logsumexp(odds, axis=1)
    cross_entropy = width / 2 * math.log(2 * math.pi) - total.mean()
    misfit = cross_entropy - _entropy(density.graph.distances[:, _NEIGHBOR - 1], width)
    squares = 2 * (gaussians.log_weights - odds)
    kurtosis = (np.exp(odds - total[:, None]) * squares**2).sum(axis=1).mean() / width / (width + 2)
    return bool(_MISFIT[0] < misfit < _MISFIT[1] and kurtosis >= _LEAST_KURTOSIS)


def _entropy(radii: Floats, width: int) -> float:
    """Estimate it from the distances to neighbors (Kozachenko and Leonenko, 1987)."""
    log_ball = width / 2 * math.log(math.pi) - gammaln(width / 2 + 1)
    log_radius = np.log(np.maximum(radii, 1e-12)).mean()
    return float(digamma(len(radii)) - digamma(_NEIGHBOR) + log_ball + width * log_radius)
