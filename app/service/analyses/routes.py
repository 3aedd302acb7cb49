"""Which plan answers a request on rows that are at hand."""

from collections.abc import Callable, Mapping
from typing import Any

from app.service.analyses.cluster import ClusterPlan
from app.service.analyses.drift import DriftPlan
from app.service.analyses.evaluate import EvaluatePlan
from app.service.analyses.plan import Plan
from app.service.analyses.predict import PredictPlan, TransformPlan
from app.service.analyses.reduce import ReducePlan
from app.service.analyses.select_k import SelectKPlan
from app.service.endpoints import Route
from app.service.inputs.base import Inputs

_PLANS: Mapping[Route, Callable[[Inputs[Any]], Plan[Any]]] = {
    "cluster": ClusterPlan,
    "reduce": ReducePlan,
    "evaluate": EvaluatePlan,
    "select_k": SelectKPlan,
    "predict": PredictPlan,
    "transform": TransformPlan,
    "drift": DriftPlan,
}


def plan_for(inputs: Inputs[Any]) -> Plan[Any]:
    with inputs.explained():
        return _PLANS[inputs.route](inputs)
