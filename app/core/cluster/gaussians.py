"""A mixture of Gaussians as plain arrays, and the odds that it gives a row."""

from dataclasses import dataclass

import numpy as np

from app.core.types import Flags, Floats, Ints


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

    def log_joint(self, values: Floats, gaps: Flags | None = None) -> Floats:
        """Return each row's odds for each component. A gap counts as what fills it."""
        odds = np.empty((len(values), len(self.means)))
        for number, (mean, whitener) in enumerate(zip(self.means, self.whiteners, strict=True)):
            offsets = values - mean
            deviations = offsets @ whitener if whitener.ndim == 2 else offsets * whitener
            odds[:, number] = np.einsum("ij,ij->i", deviations, deviations)
        return self.log_weights - odds / 2
