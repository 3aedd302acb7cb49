"""Gower's (1971) distance for mixed columns: the mean, over those that both rows have, of a
number's difference as a share of its range, and of 1 for a category that differs.

Its rows are made by `preprocessing/gower.py`.
"""

from app.core.metrics.base import Metric


class Gower(Metric):
    unit = 1.0
    tile = "gower"
