"""The width of each row's Gaussian, such that its neighbors' weights have a given perplexity."""

import math

from app.core.kernels.compiler import kernel, stage
from app.core.types import Floats, Floats2D

_TOLERANCE = 1e-5
_MOST_STEPS = 100
_LONGEST_STEP = 3.0


@stage
def _rank(squared: Floats, weights: Floats, row: int, precision: float) -> tuple[float, float]:
    """Write the row's weights. Return their entropy, and its fall per unit of log precision."""
    total = mean = mean_square = 0.0
    for column in range(squared.shape[1]):
        # Measured from the nearest, so that an outlier's weights do not all underflow.
        energy = min(precision * (squared[row, column] - squared[row, 0]), 500.0)
        weight = weights[row, column] = math.exp(-energy)
        total += weight
        mean += weight * energy
        mean_square += weight * energy * energy
    for column in range(squared.shape[1]):
        weights[row, column] /= total
    mean, mean_square = mean / total, mean_square / total
    return math.log(total) + mean, mean_square - mean * mean


@kernel
def calibrate(squared: Floats2D, perplexity: float, weights: Floats2D) -> None:
    """Weigh rising squared distances, by Newton's method on the log of the precision.

    A step that leaves the bracket is replaced by bisection. Ties can put the perplexity out of
    reach; the weights then end equal among the tied nearest.
    """
    target = math.log(perplexity)
    for row in range(len(squared)):
        extent = squared[row, squared.shape[1] - 1] - squared[row, 0]
        guess = math.log(5 / max(extent, 1e-150))
        low, high = -math.inf, math.inf
        for _ in range(_MOST_STEPS):
            entropy, fall = _rank(squared, weights, row, math.exp(guess))
            excess = entropy - target
            if abs(excess) < _TOLERANCE:
                break
            low, high = (guess, high) if excess > 0 else (low, guess)
            guess += max(-_LONGEST_STEP, min(excess / max(fall, 1e-12), _LONGEST_STEP))
            if not low < guess < high:
                guess = (low + high) / 2
