"""Which pictures a request has."""

from collections.abc import Mapping
from typing import Any

from app.errors import InvalidRequestError
from app.service.endpoints import Plot
from app.service.inputs.base import Inputs

_NEEDS: Mapping[Plot, str] = {
    "scatter": "rows of features",
    "scree": "PCA, from `/reduce`",
    "dendrogram": "the agglomerative method, from `/cluster`",
    "silhouette": "clusters, and rows or their distances",
    "profiles": "clusters, and rows of features",
    "elbow": "a curve from `/select-k`",
    "contingency": "`labels_true`",
}


def available(inputs: Inputs[Any]) -> list[Plot]:
    """The default comes first."""
    if inputs.model is not None:
        return [] if inputs.route == "drift" else ["scatter"]
    route, extras = inputs.route, inputs.method.extras if inputs.method else ()
    metric = inputs.request.point_metric() if inputs.has_features and route != "reduce" else None
    has_columns = metric is not None and not metric.is_matrix
    has_distances = metric is not None and metric.is_distance
    fits: dict[Plot, bool] = {
        "elbow": route == "select_k",
        "scatter": route == "reduce" or has_columns,
        "dendrogram": route == "cluster" and "dendrogram" in extras,
        "silhouette": has_distances,
        "contingency": inputs.truth is not None,
        "profiles": has_columns,
        "scree": "scree" in extras,
    }
    if route == "evaluate" and has_distances:
        fits = {"silhouette": True, **fits}
    return [plot for plot, fit in fits.items() if fit]


def choose(inputs: Inputs[Any], wanted: Plot | None) -> Plot:
    """Return the plot to draw, or refuse before any work."""
    plots = available(inputs)
    if plots and wanted in (None, *plots):
        return wanted or plots[0]
    hint = f"Here `plot` can be {', '.join(plots)}." if plots else "Use `format=csv`."
    needs = "a fit, and not new rows" if inputs.model else _NEEDS[wanted or "scatter"]
    raise InvalidRequestError(f"The {wanted or 'scatter'} plot needs {needs}. {hint}")
