"""What the mixtures share: the expectation step, the labels, and the fitted model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from app.core.cluster.base import CenterClustering
from app.core.cluster.predictor import Mixture, Predictor
from app.core.points import Points
from app.core.types import Floats, Ints


@dataclass(frozen=True)
class MixtureClustering(CenterClustering):
    follows_density = True

    mixture: Mixture
    bic: float
    n_iter: int
    converged: bool

    def probabilities(self) -> Floats:
        odds = self.mixture.log_joint(self.points.values, self.points.gaps)
        probabilities: Floats = softmax(odds, axis=1)
        return probabilities

    def predictor(self) -> Predictor:
        return Predictor.of_centers(self.points, self.labels, self.centers, self.mixture)


def expect(odds: Floats, weights: Floats) -> tuple[Floats, float]:
    """Take a row of log odds for each component.

    Return each component's share of each row's weight, and the rows' mean log-likelihood.
    """
    greatest = odds.max(axis=0)
    # Smaller shares would be subnormal numbers, which are slow.
    shares = np.exp(np.maximum(odds - greatest, -600))
    totals = shares.sum(axis=0)
    shares *= weights / totals
    return shares, float((greatest + np.log(totals)) @ weights / weights.sum())


def likeliest(points: Points, mixture: Mixture) -> Ints:
    """Return each row's most probable component. One that wins no row takes its likeliest."""
    odds = mixture.log_joint(points.values, points.gaps)
    labels: Ints = odds.argmax(axis=1)
    k = odds.shape[1]
    if np.bincount(labels, minlength=k).all():
        return labels
    odds, labels = odds[points.distinct.index], labels[points.distinct.index]
    for empty in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        can_leave = np.bincount(labels, minlength=k)[labels] > 1
        labels[np.where(can_leave, odds[:, empty] - odds.max(axis=1), -np.inf).argmax()] = empty
    return labels[points.distinct.inverse]
