"""A child's entry: hand a task to the service, and encode what comes back."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from pydantic import BaseModel

from app.core import parallel
from app.core.text.sentences import use_model
from app.core.types import Progress
from app.errors import CoveyError, InternalError, StorageFailedError, TooLargeError
from app.formats.payload import LARGE_PAYLOAD, read, size
from app.server.compute.messages import (
    MEDIA_TYPES,
    Check,
    Checked,
    ChooseMode,
    Describe,
    Export,
    Reply,
    Run,
    Task,
    Upload,
)
from app.service import datasets, duration, export, inputs, pipeline
from app.service.context import Context, NotQuickError
from app.settings import Settings
from app.storage import text_model
from app.storage.models import ModelStore
from app.storage.store import STORAGE_ERRORS, Store

_log = logging.getLogger(__name__)


def prepare_process(settings: Settings) -> Context:
    parallel.use_threads(settings.threads)
    if settings.text_model:
        use_model(text_model.load(settings.text_model, may_fetch=False))
    store = Store.of(settings, in_child=True)
    return Context(settings.limits(), store, ModelStore(store, settings))


def perform(task: Task[Any], context: Context, progress: Progress) -> object:
    """Return the answer to a task, or the error that the server should raise."""
    try:
        answer = _answer(task, replace(context, job=task.job, quick=task.quick, progress=progress))
        if not isinstance(answer, Reply) or size(answer.body) <= LARGE_PAYLOAD:
            return answer
        overflow = Path(task.overflow)
        overflow.write_bytes(read(answer.body))
        return replace(answer, body=overflow)
    except (CoveyError, NotQuickError) as error:
        return error
    except MemoryError:
        return TooLargeError(
            "The machine ran out of memory. Send less data, or lower COVEY_MEMORY_LIMIT_MB."
        )
    except STORAGE_ERRORS:
        _log.exception("A task could not use the storage")
        return StorageFailedError()
    except Exception:
        _log.exception("A task failed")
        return InternalError()


def _answer(task: Task[Any], context: Context) -> object:
    match task.action:
        case ChooseMode():
            return pipeline.default_mode(task.body)
        case Check(endpoint):
            plan = pipeline.plan(endpoint, task.body, replace(context, dry_run=True))
            request, shape = plan.request, plan.data.features.raw.shape if plan.data else (1, 1)
            dataset = inputs.dataset_files(request.dataset, context)
            saves_model = getattr(request, "save_as", None) is not None
            return Checked(dataset, saves_model, duration.is_short(request, *shape))
        case Run(target):
            plan = pipeline.plan(target, task.body, context)
            method = plan.method.name if plan.method else "none"
            return Reply(_encode(pipeline.run(plan, context.progress)), method=method)
        case Export(endpoint, output, plot, stored):
            content = export.render(endpoint, task.body, stored, output, plot, context)
            return Reply(content, MEDIA_TYPES[output])
        case Upload(dataset_id, content_type):
            return Reply(datasets.create(dataset_id, task.body, content_type, context))
        case Describe(name):
            return Reply(datasets.describe_built_in(name))
    raise NotImplementedError(task.action)


def _encode(result: BaseModel) -> bytes:
    return msgspec.json.encode(result, enc_hook=_as_json)


def _as_json(value: object) -> object:
    if isinstance(value, BaseModel):
        given = value.model_fields_set
        return {name: part for name, part in vars(value).items() if name in given}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(type(value))
