"""Which pictures a request has."""

from collections.abc import Mapping

from app.errors import InvalidRequestError
from app.service import cluster, evaluate, reduce, select_k
from app.service.actions import Plot
from app.service.export.scene import Plan, data_of, truth_of

_NEEDS: Mapping[Plot, str] = {
    "scatter": "rows of features",
    "scree": "PCA, from /reduce",
    "dendrogram": "the agglomerative method, from /cluster",
    "silhouette": "clusters, and rows or their distances",
    "profiles": "clusters, and rows of features",
    "elbow": "a curve from /select-k",
    "contingency": "`labels_true`",
}


def choose(plan: Plan, wanted: Plot | None) -> Plot:
    """Return the plot to draw, by default the first that fits, or refuse before any work."""
    data, method = data_of(plan), getattr(plan.request, "method", None)
    is_reduction = isinstance(plan, reduce.Plan)
    points = None if is_reduction or data is None else data[1]
    has_columns = points is not None and not points.is_matrix
    has_distances = has_columns or (points is not None and points.metric == "precomputed")
    fits: dict[Plot, bool] = {
        "elbow": isinstance(plan, select_k.Plan),
        "scatter": is_reduction or has_columns,
        "dendrogram": isinstance(plan, cluster.Plan) and method == "agglomerative",
        "silhouette": has_distances,
        "contingency": truth_of(plan) is not None,
        "profiles": has_columns,
        "scree": method == "pca",
    }
    available = [plot for plot, fit in fits.items() if fit]
    if wanted is None and isinstance(plan, evaluate.Plan) and has_distances:
        return "silhouette"
    if available and wanted in (None, *available):
        return wanted or available[0]
    hint = f"This request can draw {', '.join(available)}." if available else "Use format=csv."
    raise InvalidRequestError(
        f"The {wanted or 'scatter'} plot needs {_NEEDS[wanted or 'scatter']}. {hint}"
    )
