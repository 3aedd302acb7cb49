"""Latent classes as plain arrays, and the odds that they give a row.

Within a class the columns are independent: a number is Gaussian, and a category takes each value
with some probability. The log of a row's likelihood is then linear in its sufficient statistics.
"""

from dataclasses import dataclass, replace

import numpy as np

from app.core.types import Flags, Floats, Ints


@dataclass(frozen=True)
class Classes:
    is_indicator: Flags
    origins: Floats
    """For each column: where a number is measured from, or above what an indicator is on."""
    means: Floats
    coefficients: Floats
    """For each class, what each statistic adds to the log-likelihood."""

    def reordered(self, order: Ints) -> "Classes":
        return replace(self, means=self.means[order], coefficients=self.coefficients[order])

    def log_joint(self, values: Floats, gaps: Flags | None = None) -> Floats:
        return (self.coefficients @ statistics(values, gaps, self.is_indicator, self.origins)).T


def statistics(values: Floats, gaps: Flags | None, is_indicator: Flags, origins: Floats) -> Floats:
    """Return a column for each row: 1, the numbers' presence, values and squares, and indicators.

    All of a gap's statistics are 0.
    """
    n_numbers = int(np.count_nonzero(~is_indicator))
    found = np.ones((1 + 2 * n_numbers + len(origins), len(values)))
    _, present, numbers, squares, indicators = blocks(found, n_numbers)
    numbers[:] = (values[:, ~is_indicator] - origins[~is_indicator]).T
    indicators[:] = (values[:, is_indicator] > origins[is_indicator]).T
    if gaps is not None:
        present[:] = ~gaps[:, ~is_indicator].T
        numbers *= present
        indicators *= ~gaps[:, is_indicator].T
    np.square(numbers, out=squares)
    return found


def blocks(per_statistic: Floats, n_numbers: int) -> list[Floats]:
    """Return views of the five kinds of statistic."""
    return np.split(per_statistic, 1 + n_numbers * np.arange(4))
