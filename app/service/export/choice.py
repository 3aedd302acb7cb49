"""Which pictures a request has."""

from collections.abc import Mapping

from app.errors import InvalidRequestError
from app.service.cluster import ClusterPlan
from app.service.drift import DriftPlan
from app.service.endpoints import Plot
from app.service.evaluate import EvaluatePlan
from app.service.new_rows import NewRowsPlan
from app.service.plan import Plan
from app.service.reduce import ReducePlan
from app.service.select_k import SelectKPlan

_NEEDS: Mapping[Plot, str] = {
    "scatter": "rows of features",
    "scree": "PCA, from /reduce",
    "dendrogram": "the agglomerative method, from /cluster",
    "silhouette": "clusters, and rows or their distances",
    "profiles": "clusters, and rows of features",
    "elbow": "a curve from /select-k",
    "contingency": "`labels_true`",
}


def available(plan: Plan) -> list[Plot]:
    """The default comes first."""
    if isinstance(plan, NewRowsPlan):
        return [] if isinstance(plan, DriftPlan) else ["scatter"]
    is_reduction, extras = isinstance(plan, ReducePlan), plan.method.extras if plan.method else ()
    metric = None if is_reduction or plan.data is None else plan.data.points.metric
    has_columns = metric is not None and not metric.is_matrix
    has_distances = metric is not None and metric.is_distance
    fits: dict[Plot, bool] = {
        "elbow": isinstance(plan, SelectKPlan),
        "scatter": is_reduction or has_columns,
        "dendrogram": isinstance(plan, ClusterPlan) and "dendrogram" in extras,
        "silhouette": has_distances,
        "contingency": plan.truth is not None,
        "profiles": has_columns,
        "scree": "scree" in extras,
    }
    if isinstance(plan, EvaluatePlan) and has_distances:
        fits = {"silhouette": True, **fits}
    return [plot for plot, fit in fits.items() if fit]


def choose(plan: Plan, wanted: Plot | None) -> Plot:
    """Return the plot to draw, or refuse before any work."""
    plots = available(plan)
    if plots and wanted in (None, *plots):
        return wanted or plots[0]
    hint = f"This request can draw {', '.join(plots)}." if plots else "Use format=csv."
    needs = (
        "another kind of request" if isinstance(plan, NewRowsPlan) else _NEEDS[wanted or "scatter"]
    )
    raise InvalidRequestError(f"The {wanted or 'scatter'} plot needs {needs}. {hint}")
