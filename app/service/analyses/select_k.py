"""POST /select-k."""

from app.core.cluster.base import SizedClusterer
from app.core.errors import Message
from app.core.selection.discrete import misled_by_ties, split_by_code
from app.core.selection.search import Search, Selection
from app.core.types import Progress
from app.errors import InvalidRequestError
from app.service.analyses import method_memory
from app.service.analyses.plan import Plan
from app.service.inputs.base import Inputs
from app.service.registry import METHODS
from app.service.requests import validate
from app.service.schemas.base import MethodRequest
from app.service.schemas.select_k import CurvePoint, SelectKRequest, SelectKResult
from app.service.summaries.common import common_fields
from app.service.summaries.summary import ClusterSummary


class SelectKPlan(Plan[SelectKRequest]):
    def __init__(self, inputs: Inputs[SelectKRequest]) -> None:
        super().__init__(inputs)
        request, method = self.request, METHODS[self.request.method]
        # /cluster's own model has the defaults of each method, and its rules.
        given = request.model_dump(
            include={"method", "linkage", "metric", "random_state"},
            exclude_none=True,
            exclude_defaults=True,
        )
        if "metric" in given and "metric" not in method.schema.model_fields:
            cause = f"Method {request.method} takes no `metric`."
            message = Message(cause, "Remove it.", remedy={"metric": "euclidean"})
            raise InvalidRequestError(message, at=["metric"])
        if "neighbors" in method.schema.model_fields:
            given["neighbors"] = request.neighbors
        clustering = validate("cluster", given | {"n_clusters": request.k_min})
        assert isinstance(clustering, MethodRequest)
        estimator: SizedClusterer = method.build(clustering)
        data, budget = inputs.data, inputs.data.budget(inputs.context)
        options = request.criterion, request.sample_size, request.random_state
        self.search = Search(estimator, request.k_min, request.k_max, *options)
        self.search.check(data.points)
        method_memory.require(budget, method, estimator, request)
        estimator.check(data.points)
        budget.require(self.search.memory, "This range of k", "Lower `k_max`.")

    def run(self, progress: Progress) -> SelectKResult:
        data = self.inputs.data
        found = self.search.run(data.points, progress)
        return self.answer(found, ClusterSummary.of(data, found.clustering.labels))

    def answer(self, found: Selection, clusters: ClusterSummary) -> SelectKResult:
        data = clusters.data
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
            centroids=clusters.centroids_of(best),
            **common_fields(self.request, clusters.rows, notices, **resolved),
        )
        if found.structure:
            result.structure = found.structure
        return result
