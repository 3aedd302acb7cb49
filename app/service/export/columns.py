"""Each kind of result as columns: to add to the caller's rows, or as a table of their own."""

from collections.abc import Mapping

from app.service.export.findings import Findings
from app.service.schemas.base import Result
from app.service.schemas.drift import DriftResult, FeatureDrift
from app.service.schemas.evaluate import EvaluateResult
from app.service.schemas.select_k import SelectKResult
from app.service.summaries.per_row import Columns, columns_of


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
    fields = vars(findings.result)
    columns = columns_of(fields, findings.result.parameters["method"], fields.get("cluster_ids"))
    return with_names(columns, findings.cluster_names)


def with_names(columns: Columns, names: Mapping[int, str]) -> Columns:
    if not names:
        return columns
    labels = columns["cluster"]
    return {"cluster": labels, "cluster_name": list(map(names.get, labels))} | columns
