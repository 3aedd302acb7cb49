"""The length of the straight line between two rows."""

from app.core.metrics.base import Metric


class Euclidean(Metric):
    has_mean = needs_root = True
