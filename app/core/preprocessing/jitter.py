"""Breaking the ties that rounding made, which would show in a density as gaps."""

import numpy as np

from app.core.statistics import count_distinct
from app.core.types import Floats

# So few distinct rows, or values in a column, are kinds of thing and not rounded measures.
_FEW_KINDS_OF_ROW = 15
_FEW_KINDS_OF_VALUE = 3
_BLUR_OF_KINDS = 0.05


def jitter(values: Floats, rng: np.random.Generator) -> Floats:
    """Spread each value over the step that it was rounded to."""
    if count_distinct(values, _FEW_KINDS_OF_ROW + 1) <= _FEW_KINDS_OF_ROW:
        return values
    steps = np.array([_step(column) for column in values.T])
    spread: Floats = values + steps * rng.uniform(-0.5, 0.5, values.shape)
    return spread


def _step(column: Floats) -> float:
    gaps = np.diff(np.unique(column))
    if not len(gaps):
        return 0
    step = float(np.quantile(gaps, 0.5, method="lower"))
    return step * _BLUR_OF_KINDS if len(gaps) < _FEW_KINDS_OF_VALUE else step
