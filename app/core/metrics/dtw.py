"""Dynamic time warping within a band (Sakoe and Chiba, 1978), between series of one length.

The distance is the root of the least sum of squared differences along a warping path.
"""

from collections.abc import Mapping

import numpy as np

from app.core.errors import DataError, Message, ParameterError, quote
from app.core.metrics.base import FeatureLayout, Metric
from app.core.types import Flags, Floats

# The kernel keeps a row of the band on the stack.
_MOST_STEPS = 2_000


class Dtw(Metric):
    needs_root = is_series = True
    is_definite = fills_gaps = False
    # Shifting each step by itself would change which steps match.
    unit = 1.0
    tile = "warping:warped"
    inapplicable = ("pca", "transforms", "column_weights")
    why_no_filling = "`dtw` takes whole series of one length"

    def require_features(self, are_amounts: Mapping[str, bool]) -> None:
        for name, is_amount in are_amounts.items():
            if not is_amount:
                cause, advice = f"Column {quote(name)} is no step of a series.", "Leave it out."
                remedy = {"exclude": [each for each in are_amounts if not are_amounts[each]]}
                works = any(are_amounts.values())
                message = Message(cause, advice, column=name, remedy=remedy if works else None)
                raise ParameterError(message, "features")

    def pack(self, rows: Floats, gaps: Flags | None, layout: FeatureLayout) -> Floats:
        """Each series is followed by the greatest shift, in steps."""
        steps = round(layout.window * rows.shape[1])
        if steps > _MOST_STEPS:
            cause = f"The window is {steps:,} steps, over the limit of {_MOST_STEPS:,}."
            remedy = {"window": _MOST_STEPS / rows.shape[1]}
            raise DataError(Message(cause, "Lower `window`.", remedy=remedy))
        return np.column_stack([rows, np.full(len(rows), float(steps))])
