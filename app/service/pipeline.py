"""The road that every request takes: decode, validate, prepare, fit, answer."""

from dataclasses import replace
from typing import Any

from app.core.types import Progress, part_of, silent
from app.formats.json import document
from app.formats.payload import Payload
from app.service import inputs, planning
from app.service.context import Context
from app.service.endpoints import Mode, ModelUse, Target, route_of
from app.service.models import loading
from app.service.plan import Plan
from app.service.problems import as_problems
from app.service.registry import METHODS
from app.service.schemas.base import Result
from app.service.schemas.requests import validate
from app.service.streaming.plan import SourcePlan

_SHARE_OF_TEXT = 0.5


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
    with as_problems(None):
        parts = inputs.read(request, context, model, wanted)
    if parts and parts.first.is_source:
        with as_problems(parts.first):
            return SourcePlan(route_of(target), request, parts.first, context, model)
    return planning.plan_on(route_of(target), request, parts, context, model)


def run(planned: Plan, progress: Progress = silent) -> Result:
    if planned.data and planned.data.preparation.encoder.of_text.any():
        progress = part_of(progress, _SHARE_OF_TEXT, 1)
    with as_problems(planned.table):
        return planned.run(progress)
