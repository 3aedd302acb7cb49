"""The largest of the columns' differences."""

from typing import Any

from app.core.metrics.base import Metric


class Chebyshev(Metric):
    is_norm = True

    @staticmethod
    def accumulate(total: Any, difference: Any) -> Any:
        return max(total, abs(difference))
