"""A child's entry: hand a task to the service, and encode what comes back."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from app.core import parallel
from app.core.text.sentences import use_model
from app.core.types import Progress
from app.errors import CoveyError, InternalError, StorageFailedError, TooLargeError
from app.formats.payload import LARGE_PAYLOAD, read, size, spool
from app.server.compute.messages import (
    ARCHIVE,
    JSON,
    MEDIA_TYPES,
    AddModel,
    Check,
    Checked,
    ChooseMode,
    Describe,
    Export,
    PackModel,
    Register,
    Reply,
    Run,
    Select,
    Task,
    Upload,
)
from app.service import answer, datasets, duration, inputs, pipeline, warm_up
from app.service.context import Context, NotQuickError
from app.service.export import rendering
from app.service.models import catalog, importing
from app.service.new_rows import NewRowsPlan
from app.service.schemas.datasets import read_form, read_source
from app.service.streaming.plan import SourcePlan
from app.settings import Settings
from app.storage import text_model
from app.storage.models import ModelStore
from app.storage.sources.access import Access
from app.storage.store import STORAGE_ERRORS, Store

_log = logging.getLogger(__name__)

warm_up.load_everything()


def prepare_process(settings: Settings) -> Context:
    parallel.use_threads(settings.threads)
    if settings.text_model:
        use_model(text_model.load(settings.text_model, may_fetch=False))
    store = Store.of(settings, in_child=True)
    models, sources = ModelStore(store, settings), Access.of(settings)
    return Context(settings.limits(), store, models, sources, settings.dask_scheduler)


def perform(task: Task[Any], context: Context, progress: Progress) -> object:
    """Return the answer to a task, or the error that the server should raise."""
    try:
        return _answer(task, replace(context, job=task.job, quick=task.quick, progress=progress))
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
    def reply(content: bytes, media_type: str = JSON, status: int = 200) -> Reply:
        return Reply(spool([content], Path(task.overflow)), media_type, status)

    match task.action:
        case ChooseMode():
            return pipeline.default_mode(task.body)
        case Check(target):
            plan = pipeline.plan(target, task.body, replace(context, dry_run=True))
            dataset = inputs.dataset_files(plan.request.dataset, context)
            saves_model = getattr(plan.request, "save_as", None) is not None
            model = plan.model if isinstance(plan, NewRowsPlan | SourcePlan) else None
            is_short, has_source = (
                duration.is_short(plan.request, *plan.shape),
                isinstance(plan, SourcePlan),
            )
            # Work on Dask may have to wait for workers.
            is_short &= not (has_source and context.scheduler)
            return Checked(
                dataset, saves_model, is_short, model.version if model else None, has_source
            )
        case Run(target, fields):
            plan = pipeline.plan(target, task.body, context)
            pieces = answer.encode(pipeline.run(plan, context.progress), fields)
            method = plan.method.name if plan.method else "none"
            return Reply(spool(pieces, Path(task.overflow)), method=method)
        case Select(fields):
            return reply(answer.select(read(task.body), fields))
        case Export(target, output, stored, is_piped):
            file = Path(task.overflow)
            rendering.render(target, task.body, stored, output, file, context)
            is_small = not is_piped and size(file) <= LARGE_PAYLOAD
            return Reply(read(file) if is_small else file, MEDIA_TYPES.get(output.format, JSON))
        case Upload(dataset_id, content_type):
            form = read_form(read(task.body), content_type)
            return reply(datasets.create(dataset_id, *form, context))
        case Register(dataset_id):
            return reply(datasets.register(dataset_id, read_source(read(task.body)), context))
        case Describe(name):
            return reply(datasets.describe_built_in(name))
        case PackModel(name, version):
            return reply(catalog.archive(context.models, name, version), ARCHIVE)
        case AddModel(name, key):
            added = importing.add(context.models, name, read(task.body), key)
            return reply(added.model_dump_json(exclude_unset=True).encode(), status=201)
    raise NotImplementedError(task.action)
