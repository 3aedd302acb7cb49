"""What a request on a source comes to, and its values for each row as they are stored."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from app.core.errors import Notice
from app.core.preprocessing.features import Features
from app.formats.table import Table
from app.formats.writing.frames import as_array
from app.service.schemas.base import Result
from app.service.summaries.per_row import Columns


@dataclass(frozen=True)
class Answer:
    result: Result
    """With the values of the sample's rows, for pictures."""
    sample: Table
    fit_rows: int | None = None
    sizes: dict[int, int] = field(default_factory=dict)
    numbers: list[int] | None = None
    """Of the clusters, in the order of the labels that were stored."""


def as_stored(columns: Columns, features: Features | None = None) -> pa.Table:
    """The rows that `features` dropped get no values."""
    rows = pa.table({name: as_array(each, keeps_type=True) for name, each in columns.items()})
    if features is None or features.kept is None:
        return rows
    positions = np.full(features.table.n_rows, -1)
    positions[features.kept] = np.arange(len(features.kept))
    return rows.take(pa.array(positions, mask=positions < 0))


def fitted_on_a_sample(n_fitted: int, n_rows: int, step: str) -> Notice:
    return Notice(
        "fitted_on_sample",
        f"This method needs its rows in memory, so it was fitted on a random sample of "
        f"{n_fitted:,} of the {n_rows:,} rows. Every row was then {step}. A group of very few rows "
        "may be missed, and parameters that count rows apply to the sample. A low "
        "COVEY_MEMORY_LIMIT_MB makes the sample smaller.",
    )
