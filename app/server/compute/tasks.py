"""A child's entry: hand a task to the service, and encode what comes back."""

import functools
import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from app.core import parallel
from app.core.text.sentences import use_model
from app.core.types import Progress
from app.errors import CoveyError, InternalError, StorageFailedError, TooLargeError
from app.formats.payload import LARGE_PAYLOAD, read, size, spool
from app.server.caller import Caller
from app.server.compute.messages import (
    ARCHIVE,
    JSON,
    MEDIA_TYPES,
    AddModel,
    Check,
    Checked,
    ChooseMode,
    Describe,
    EditModel,
    Export,
    PackModel,
    Register,
    Reply,
    Run,
    Select,
    Task,
    Upload,
)
from app.service import answer, datasets, duration, pipeline, warm_up
from app.service.context import Context, NotQuickError
from app.service.editing import versions
from app.service.export import rendering
from app.service.inputs import tables
from app.service.models import catalog, importing
from app.service.schemas.datasets import read_form, read_source
from app.settings import Settings
from app.storage import text_model
from app.storage.disk import Disk
from app.storage.sources.access import Access
from app.storage.store import STORAGE_ERRORS
from app.storage.workspaces import Workspaces

_log = logging.getLogger(__name__)

warm_up.load_everything()


def prepare_process(settings: Settings) -> Callable[[Caller], Context]:
    """Return what gives a caller's context, which reaches only its own workspace."""
    parallel.use_threads(settings.threads)
    if settings.text_model:
        use_model(text_model.load(settings.text_model, may_fetch=False))
    workspaces, limits = Workspaces(settings, in_child=True), settings.limits()
    disk = Disk(settings.data_dir, settings.min_free_disk_mb)

    @functools.lru_cache
    def context_of(caller: Caller) -> Context:
        own = workspaces[caller.workspace]
        sources = Access.of(settings, caller.workspace, caller.sources)
        context = Context(limits, own.store, own.models, disk, sources, settings.dask_scheduler)
        return replace(context, inline_only=caller.role == "predict")

    return context_of


def perform(
    task: Task[Any],
    context_of: Callable[[Caller], Context],
    progress: Progress,
    enter_stage: Callable[[str], None],
) -> object:
    """Return the answer to a task, or the error that the server should raise."""
    try:
        context = replace(
            context_of(task.caller),
            job=task.job,
            quick=task.quick,
            progress=progress,
            enter_stage=enter_stage,
        )
        return _answer(task, context)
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
            model, has_source = plan.inputs.model, plan.inputs.is_of_a_source
            # Work on Dask may have to wait for workers.
            may_wait = has_source and context.scheduler is not None
            return Checked(
                tables.dataset_files(plan.request.dataset, context),
                save_as=getattr(plan.request, "save_as", None),
                is_short=duration.is_short(plan.request, *plan.shape) and not may_wait,
                model=model.version if model else None,
                has_source=has_source,
            )
        case Run(target, fields):
            context.enter_stage("preparing")
            plan = pipeline.plan(target, task.body, context)
            context.enter_stage("fitting" if task.analysis else "predicting")
            pieces = answer.encode(pipeline.run(plan, context.progress), fields)
            context.enter_stage("answering")
            method = plan.inputs.method.name if plan.inputs.method else "none"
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
        case EditModel(use, key):
            edited = versions.add(use, task.body, key, context)
            return reply(edited.model_dump_json(exclude_unset=True).encode())
    raise NotImplementedError(task.action)
