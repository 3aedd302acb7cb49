"""POST /select-k."""

from app.core.cluster.base import SizedClusterer
from app.core.selection.discrete import misled_by_ties, split_by_code
from app.core.selection.search import Search, Selection
from app.core.types import Progress
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service.context import Context
from app.service.data import Data
from app.service.plan import Plan
from app.service.registry import METHODS
from app.service.schemas.base import MethodRequest
from app.service.schemas.requests import validate
from app.service.schemas.select_k import CurvePoint, SelectKRequest, SelectKResult


class SelectKPlan(Plan):
    request: SelectKRequest
    data: Data

    def __init__(self, request: SelectKRequest, table: Table, context: Context) -> None:
        self.request, self.table, self.method = request, table, METHODS[request.method]
        # /cluster's own model has the defaults of each method, and its rules.
        given = request.model_dump(
            include={"method", "linkage", "metric", "random_state"},
            exclude_none=True,
            exclude_defaults=True,
        )
        if "metric" in given and "metric" not in self.method.schema.model_fields:
            message = f"Method {request.method} takes no `metric`. Remove it."
            raise InvalidRequestError(message, at=["metric"])
        if "neighbors" in self.method.schema.model_fields:
            given["neighbors"] = request.neighbors
        clustering = validate("cluster", given | {"n_clusters": request.k_min})
        assert isinstance(clustering, MethodRequest)
        estimator: SizedClusterer = self.method.build(clustering)
        self.data = data = Data(request, table, context)
        options = request.criterion, request.sample_size, request.random_state
        self.search = Search(estimator, request.k_min, request.k_max, *options)
        self.search.check(data.points)
        data.require_memory(estimator.memory, f"Method {request.method}")
        estimator.check(data.points)
        data.require_memory(self.search.memory, "This range of k", "Lower `k_max`.")

    def run(self, progress: Progress) -> SelectKResult:
        return self.result_of(self.search.run(self.data.points, progress))

    def result_of(self, found: Selection) -> SelectKResult:
        data = self.data
        best, linkage = found.clustering, getattr(self.search.method, "linkage", None)
        notices = [*best.notices, *found.notices]
        notices += misled_by_ties(best)
        if found.structure:
            notices += split_by_code(data.features, best.labels)
        neighbors = "approximate" if best.is_approximate else "exact"
        resolved = {"k_max": max(found.curve), "linkage": linkage, "neighbors": neighbors}
        result = SelectKResult(
            kind="select_k",
            criterion=self.request.criterion,
            best_k=found.best_k,
            votes=found.votes,
            curve=[CurvePoint(k=k, **point) for k, point in found.curve.items()],
            labels=data.for_all_rows(best.labels),
            centroids=data.centroids(best),
            **self.common(len(data.points), notices, **resolved),
        )
        if found.structure:
            result.structure = found.structure
        return result
