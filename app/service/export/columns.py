"""Each kind of result as columns: to add to the caller's rows, or as a table of their own."""

from typing import Any

import numpy as np

from app.formats.writing.frames import Column
from app.service.export.findings import Findings
from app.service.new_rows import NewRowsPlan
from app.service.schemas.base import Result
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.drift import DriftResult, FeatureDrift
from app.service.schemas.evaluate import EvaluateResult
from app.service.schemas.models import PredictResult, TransformResult
from app.service.schemas.reduce import ReduceResult
from app.service.schemas.select_k import SelectKResult

Columns = dict[str, Column]


def own_table(result: Result) -> tuple[str, Columns] | None:
    """Return the name and the columns of a result that is not one for each row."""
    match result:
        case EvaluateResult():
            scores = result.scores.model_dump(exclude_unset=True)
            values = [None if value is None else float(value) for value in scores.values()]
            return "Scores", {"score": list(scores), "value": values}
        case SelectKResult():
            curve = [point.model_dump(exclude_unset=True) for point in result.curve]
            return "Curve", {name: [point[name] for point in curve] for name in curve[0]}
        case DriftResult():
            names, found = FeatureDrift.model_fields, result.feature_drift
            return "Drift", {name: [getattr(each, name) for each in found] for name in names}
    return None


def added(source: Findings) -> Columns:
    result, plan = source.result, source.plan
    if isinstance(result, ReduceResult | TransformResult):
        method = (
            plan.model.header["method"] if isinstance(plan, NewRowsPlan) else vars(result)["method"]
        )
        return _by_axis(result.embedding, "pc" if method == "pca" else method)
    assert isinstance(result, ClusterResult | PredictResult)
    columns: dict[str, Any] = {"cluster": result.labels}
    if names := source.cluster_names:
        columns["cluster_name"] = list(map(names.get, result.labels))  # type: ignore[arg-type]
    if isinstance(result, PredictResult):
        columns |= {"distance": result.distances, "outlier": result.outliers}
        if result.probabilities is not None and result.cluster_ids is not None:
            by_cluster = zip(result.cluster_ids, np.asarray(result.probabilities).T, strict=True)
            columns |= {f"probability_{number}": column for number, column in by_cluster}
        return columns
    columns |= {"silhouette": result.silhouette_samples, "strength": result.strengths}
    columns |= {} if result.map is None else _by_axis(result.map, "umap")
    columns["outlier"] = result.outliers
    return {name: column for name, column in columns.items() if column is not None}


def _by_axis(rows: Any, prefix: str) -> Columns:
    """A result may hold an array where its schema has a list, in which a dropped row is None."""
    if not isinstance(rows, np.ndarray):
        blank = [np.nan] * len(next(filter(None, rows)))
        rows = np.array([row or blank for row in rows])
    return {f"{prefix}{axis}": column for axis, column in enumerate(rows.T, 1)}
