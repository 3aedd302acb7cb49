"""Which plan answers a request on rows that are at hand."""

from collections.abc import Mapping

from app.errors import InvalidRequestError
from app.formats.parts import Parts
from app.service.cluster import ClusterPlan
from app.service.context import Context
from app.service.drift import DriftPlan
from app.service.endpoints import Route
from app.service.evaluate import EvaluatePlan
from app.service.models.loading import SavedModel
from app.service.new_rows import NewRowsPlan
from app.service.plan import Plan
from app.service.predict import PredictPlan, TransformPlan
from app.service.problems import as_problems
from app.service.reduce import ReducePlan
from app.service.schemas.base import RowsRequest
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.evaluate import EvaluateRequest
from app.service.schemas.models import NewRowsRequest
from app.service.schemas.reduce import BaseReduceRequest
from app.service.schemas.select_k import SelectKRequest
from app.service.select_k import SelectKPlan

_MODEL_PLANS: Mapping[Route, type[NewRowsPlan]] = {
    "predict": PredictPlan,
    "transform": TransformPlan,
    "drift": DriftPlan,
}


def plan_on(
    route: Route,
    request: RowsRequest,
    parts: Parts | None,
    context: Context,
    model: SavedModel | None,
) -> Plan:
    with as_problems(parts.first if parts else None):
        if isinstance(request, EvaluateRequest):
            return EvaluatePlan(request, parts.first if parts else None, context)
        if parts is None:
            message = 'There is no data. Give rows in `data`, or a `dataset` such as "iris".'
            raise InvalidRequestError(message, at=["data"])
        match request:
            case BaseClusterRequest():
                return ClusterPlan(request, parts.first, context)
            case BaseReduceRequest():
                return ReducePlan(request, parts.first, context)
            case SelectKRequest():
                return SelectKPlan(request, parts.first, context)
        assert model is not None
        assert isinstance(request, NewRowsRequest)
        return _MODEL_PLANS[route](request, parts, context, model)
