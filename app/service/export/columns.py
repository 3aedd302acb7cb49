"""Each kind of result as columns: to add to the caller's rows, or as a table of their own."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from app.formats.writing.frames import Column
from app.service.export.findings import Findings
from app.service.schemas.base import Result
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.drift import DriftResult, FeatureDrift
from app.service.schemas.evaluate import EvaluateResult
from app.service.schemas.select_k import SelectKResult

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


def added(findings: Findings) -> Columns:
    fields = dict(vars(findings.result))
    if isinstance(findings.result, ClusterResult):
        # Programs rely on the columns of this export, which has never had them.
        del fields["probabilities"]
    columns = per_row(fields, findings.result.parameters["method"], fields.get("cluster_ids"))
    return with_names(columns, findings.cluster_names)


def per_row(fields: Mapping[str, Any], method: str, cluster_ids: Iterable[int] | None) -> Columns:
    """Return those of a result's fields that have a value for each row."""
    columns: Columns = {}
    for field, name in PER_ROW.items():
        if (values := fields.get(field)) is None:
            continue
        if field == "probabilities":
            assert cluster_ids is not None
            columns |= zip((f"{name}{n}" for n in cluster_ids), _by_axis(values), strict=True)
        elif field in ("embedding", "map"):
            prefix = name or ("pc" if method == "pca" else method)
            columns |= {f"{prefix}{n}": each for n, each in enumerate(_by_axis(values), 1)}
        else:
            columns[name] = values
    return columns


def with_names(columns: Columns, names: Mapping[int, str]) -> Columns:
    if not names:
        return columns
    labels = columns["cluster"]
    return {"cluster": labels, "cluster_name": list(map(names.get, labels))} | columns


def _by_axis(rows: Any) -> Iterable[Column]:
    """A result may hold an array where its schema has a list, in which a dropped row is None."""
    if not isinstance(rows, np.ndarray):
        blank = [np.nan] * len(next(filter(None, rows)))
        rows = np.array([row or blank for row in rows])
    return list(rows.T)
