"""A mixture of Gaussians as plain arrays, and the odds that it gives a row."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from app.core.types import Floats, Ints


@dataclass(frozen=True)
class Gaussians:
    """Each array has an entry for each component, in the points' coordinates."""

    means: Floats
    whiteners: Floats
    """Takes an offset from the mean into deviations: a matrix, or a factor for each column."""
    log_weights: Floats
    """The component's share of the rows, over its volume."""

    def reordered(self, order: Ints) -> "Gaussians":
        return Gaussians(self.means[order], self.whiteners[order], self.log_weights[order])

    def log_odds(self, values: Floats) -> Floats:
        """Return a row of odds, one for each component, for each row of values."""
        odds = np.empty((len(values), len(self.means)))
        for number, (mean, whitener) in enumerate(zip(self.means, self.whiteners, strict=True)):
            offsets = values - mean
            deviations = offsets @ whitener if whitener.ndim == 2 else offsets * whitener
            odds[:, number] = np.einsum("ij,ij->i", deviations, deviations)
        return self.log_weights - odds / 2

    def probabilities(self, values: Floats) -> Floats:
        probabilities: Floats = softmax(self.log_odds(values), axis=1)
        return probabilities
