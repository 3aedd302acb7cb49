"""The road that every request takes: decode, validate, prepare, fit, answer."""

from collections.abc import Iterator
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
from app.service.endpoints import Endpoint, Mode, ModelUse
from app.service.evaluate import EvaluatePlan
from app.service.models import loading
from app.service.plan import Plan
from app.service.predict import PredictPlan
from app.service.reduce import ReducePlan
from app.service.registry import METHODS
from app.service.schemas.base import Result
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.evaluate import EvaluateRequest
from app.service.schemas.reduce import BaseReduceRequest
from app.service.schemas.requests import validate
from app.service.schemas.select_k import SelectKRequest
from app.service.select_k import SelectKPlan

# Loaded now, so that no request waits for a method's libraries.
_ESTIMATORS = [method.estimator for method in METHODS.values()]
_SHARE_OF_TEXT = 0.5


def default_mode(body: Payload) -> Mode:
    """Return the mode of a body that names none. A bad body is refused the same in either."""
    method = METHODS.get(document.peek_method(body))
    return method.mode if method else "sync"


def plan(target: Endpoint | ModelUse, body: Payload | dict[str, Any], context: Context) -> Plan:
    """Do all that comes before the fit, and refuse here whatever can be refused."""
    context = replace(context, progress=part_of(context.progress, 0, _SHARE_OF_TEXT))
    model = loading.find(target, context.models) if isinstance(target, ModelUse) else None
    decoded = body if isinstance(body, dict) else document.parse(body, context.limits)
    wanted = inputs.keep_known_columns(decoded, model) if model else None
    request = validate("new_rows" if isinstance(target, ModelUse) else target, decoded)
    with _as_problems(None):
        table = inputs.read_table(request, context, model, wanted)
    with _as_problems(table):
        if isinstance(request, EvaluateRequest):
            return EvaluatePlan(request, table, context)
        if table is None:
            message = 'There is no data. Give rows in `data`, or a `dataset` such as "iris".'
            raise InvalidRequestError(message, at=["data"])
        match request:
            case BaseClusterRequest():
                return ClusterPlan(request, table, context)
            case BaseReduceRequest():
                return ReducePlan(request, table, context)
            case SelectKRequest():
                return SelectKPlan(request, table, context)
        assert model is not None
        return PredictPlan(request, table, context, model)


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
