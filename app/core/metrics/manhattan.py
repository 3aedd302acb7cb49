"""The sum of the columns' differences."""

from typing import Any

from app.core.metrics.base import Metric


class Manhattan(Metric):
    is_norm = True

    @staticmethod
    def accumulate(total: Any, difference: Any) -> Any:
        return total + abs(difference)
