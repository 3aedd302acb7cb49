"""Each endpoint's result as CSV."""

from typing import Any

import numpy as np

from app.formats import csv
from app.service.plan import Plan
from app.service.schemas.base import Result
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.evaluate import EvaluateResult
from app.service.schemas.reduce import ReduceResult
from app.service.schemas.select_k import SelectKResult


def to_csv(plan: Plan, result: Result) -> bytes:
    added: dict[str, csv.Column] = {}
    match result:
        case EvaluateResult():
            scores = result.scores.model_dump(exclude_unset=True)
            values = [None if value is None else float(value) for value in scores.values()]
            return csv.write({"score": list(scores), "value": values})
        case SelectKResult():
            curve = [point.model_dump(exclude_unset=True) for point in result.curve]
            return csv.write({name: [point[name] for point in curve] for name in curve[0]})
        case ClusterResult():
            added["cluster"] = _as_list(result.labels)
            if result.silhouette_samples is not None:
                added["silhouette"] = _as_list(result.silhouette_samples)
            if result.strengths is not None:
                added["strength"] = _as_list(result.strengths)
            for axis in range(2) if result.map is not None else ():
                added[f"umap{axis + 1}"] = [row and row[axis] for row in _as_list(result.map)]
            if result.outliers is not None:
                added["outlier"] = _as_list(result.outliers)
        case ReduceResult():
            rows = _as_list(result.embedding)
            prefix = "pc" if result.method == "pca" else result.method
            for axis in range(len(next(filter(None, rows)))):
                added[f"{prefix}{axis + 1}"] = [row and row[axis] for row in rows]
    assert plan.table is not None
    return csv.with_rows(plan.table, added)


def _as_list(values: Any) -> list[Any]:
    """A result may hold an array where its schema has a list."""
    return values.tolist() if isinstance(values, np.ndarray) else list(values)
