"""A result's values for each row, as named columns."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from app.formats.writing.frames import Column

Columns = dict[str, Column]

PROBABILITY = "probability_"
# A field, and its column or how its columns' names begin.
PER_ROW = {
    "labels": "cluster",
    "distances": "distance",
    "silhouette_samples": "silhouette",
    "strengths": "strength",
    "embedding": "",
    "map": "umap",
    "outliers": "outlier",
    "probabilities": PROBABILITY,
}


def columns_of(
    fields: Mapping[str, Any], method: str, cluster_ids: Iterable[int] | None
) -> Columns:
    """Return those of a result's fields that have a value for each row."""
    columns: Columns = {}
    for field, name in PER_ROW.items():
        if (values := fields.get(field)) is None:
            continue
        if field == "probabilities":
            assert cluster_ids is not None
            names = [f"{name}{number}" for number in cluster_ids]
            columns |= zip(names, _by_axis(values, len(names)), strict=True)
        elif field in ("embedding", "map"):
            prefix = name or ("pc" if method == "pca" else method)
            columns |= {f"{prefix}{n}": each for n, each in enumerate(_by_axis(values, 1), 1)}
        else:
            columns[name] = values
    return columns


def _by_axis(rows: Any, width_of_none: int) -> Iterable[Column]:
    """A result may hold an array where its schema has a list, in which a dropped row is None."""
    if not isinstance(rows, np.ndarray):
        blank = [np.nan] * next(map(len, filter(None, rows)), width_of_none)
        rows = np.array([row or blank for row in rows])
    return list(rows.T)
