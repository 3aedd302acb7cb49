"""The road that every request takes: decode, validate, prepare, fit, answer."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from app.core.errors import DataError, ParameterError, TooFewRowsError
from app.core.types import Progress, part_of, silent
from app.errors import InvalidRequestError
from app.formats.json import document
from app.formats.payload import Payload
from app.formats.table import Table
from app.service import inputs
from app.service.cluster import ClusterPlan
from app.service.context import Context
from app.service.drift import DriftPlan
from app.service.endpoints import Mode, ModelUse, Route, Target, route_of
from app.service.evaluate import EvaluatePlan
from app.service.models import loading
from app.service.new_rows import NewRowsPlan
from app.service.plan import Plan
from app.service.predict import PredictPlan, TransformPlan
from app.service.reduce import ReducePlan
from app.service.registry import METHODS
from app.service.schemas.base import Result
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.evaluate import EvaluateRequest
from app.service.schemas.models import NewRowsRequest
from app.service.schemas.reduce import BaseReduceRequest
from app.service.schemas.requests import validate
from app.service.schemas.select_k import SelectKRequest
from app.service.select_k import SelectKPlan

_SHARE_OF_TEXT = 0.5
_MODEL_PLANS: Mapping[Route, type[NewRowsPlan]] = {
    "predict": PredictPlan,
    "transform": TransformPlan,
    "drift": DriftPlan,
}


def default_mode(body: Payload) -> Mode:
    """Return the mode of a body that names none. A bad body is refused the same in either."""
    method = METHODS.get(document.peek_method(body))
    return method.mode if method else "sync"


def plan(
    target: Target, body: Payload | dict[str, Any], context: Context, *, for_export: bool = False
) -> Plan:
    """Do all that comes before the fit, and refuse here whatever can be refused."""
    context = replace(context, progress=part_of(context.progress, 0, _SHARE_OF_TEXT))
    model = loading.find(target, context) if isinstance(target, ModelUse) else None
    decoded = body if isinstance(body, dict) else document.parse(body, context.limits)
    wanted = inputs.keep_known_columns(decoded, model) if model and not for_export else None
    request = validate(route_of(target), decoded)
    with _as_problems(None):
        parts = inputs.read(request, context, model, wanted)
    with _as_problems(parts.first if parts else None):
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
        return _MODEL_PLANS[route_of(target)](request, parts, context, model)


def run(planned: Plan, progress: Progress = silent) -> Result:
    if planned.data and planned.data.preparation.encoder.of_text.any():
        progress = part_of(progress, _SHARE_OF_TEXT, 1)
    with _as_problems(planned.table):
        return planned.run(progress)


@contextmanager
def _as_problems(table: Table | None) -> Iterator[None]:
    """Turn the core's errors into problems that point into the request."""
    try:
        yield
    except ParameterError as error:
        raise InvalidRequestError(str(error), at=error.path) from None
    except DataError as error:
        path = table.path(error.row, error.column) if table else None
        raise InvalidRequestError(str(error), at=path) from None
    except TooFewRowsError as error:
        raise InvalidRequestError(str(error), at=["data"]) from None
