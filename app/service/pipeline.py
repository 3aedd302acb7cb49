"""The road that every request takes: decode, validate, prepare, fit, answer."""

from dataclasses import replace
from typing import Any

from app.core.types import Progress, part_of, silent
from app.formats.json import document
from app.formats.payload import Payload
from app.service.analyses.plan import Plan
from app.service.analyses.routes import plan_for
from app.service.context import Context
from app.service.endpoints import Mode, ModelUse, Target, route_of
from app.service.inputs import tables
from app.service.inputs.base import Inputs
from app.service.models import loading
from app.service.registry import METHODS
from app.service.requests import validate
from app.service.schemas.base import Result, RowsRequest
from app.service.streaming.plan import SourcePlan

_SHARE_OF_TEXT = 0.5


def default_mode(body: Payload) -> Mode:
    """Return the mode of a body that names none. A bad body is refused the same in either."""
    method = METHODS.get(document.peek_method(body))
    return method.mode if method else "sync"


def read(
    target: Target, body: Payload | dict[str, Any], context: Context, *, for_export: bool = False
) -> Inputs[Any]:
    """Validate a request, and find its rows and its model."""
    context = replace(context, progress=part_of(context.progress, 0, _SHARE_OF_TEXT))
    model = loading.find(target, context) if isinstance(target, ModelUse) else None
    decoded = body if isinstance(body, dict) else document.parse(body, context.limits)
    # A split describes its parts by other columns too, and a merge reads no rows.
    is_edit = route_of(target) == "edit"
    if is_edit and decoded.get("split") is None:
        decoded = {
            name: part for name, part in decoded.items() if name not in RowsRequest.model_fields
        }
    wanted = (
        tables.keep_known_columns(decoded, model) if model and not (for_export or is_edit) else None
    )
    inputs = Inputs(route_of(target), validate(route_of(target), decoded), context, model)
    with inputs.explained():
        parts = tables.read(inputs.request, context, model, wanted)
    return inputs.on(parts) if parts else inputs


def plan(target: Target, body: Payload | dict[str, Any], context: Context) -> Plan[Any]:
    """Do all that comes before the fit, and refuse here whatever can be refused."""
    inputs = read(target, body, context)
    if not inputs.is_of_a_source:
        return plan_for(inputs)
    with inputs.explained():
        return SourcePlan(inputs)


def run(planned: Plan[Any], progress: Progress = silent) -> Result:
    inputs = planned.inputs
    if inputs.has_features and not inputs.is_of_a_source and inputs.data.decisions.encoder.texts:
        progress = part_of(progress, _SHARE_OF_TEXT, 1)
    with inputs.explained():
        return planned.run(progress)
