"""A child's entry: decode a body, check or run it, and encode or render the answer."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec
import numpy as np
from pydantic import BaseModel

from app.core import parallel
from app.core.points import Points
from app.core.progress import Progress, silent
from app.core.reduction.umap import Umap
from app.errors import CoveyError, InternalError, TooLargeError
from app.formats import pictures
from app.formats.payload import LARGE_PAYLOAD, read, size
from app.server.compute.messages import NOT_QUICK, STORAGE_FAILED, Reply, Task
from app.service import cluster, datasets, duration, evaluate, inputs, predict, reduce, select_k
from app.service.actions import MEDIA_TYPES, Checked, Export, ModelUse, Upload
from app.service.context import Context, NotQuickError
from app.service.export import choice, plots, tables
from app.service.export.scene import Scene, data_of
from app.service.schemas import requests
from app.settings import Settings
from app.storage.models import ModelStore
from app.storage.store import STORAGE_ERRORS, Store

_log = logging.getLogger(__name__)

SERVICES: Mapping[str, ModuleType] = {
    "reduce": reduce,
    "cluster": cluster,
    "evaluate": evaluate,
    "select_k": select_k,
}


def prepare_process(settings: Settings) -> Context:
    parallel.use_threads(settings.threads)
    store = Store.of(settings, in_child=True)
    return Context(settings.limits(), store, ModelStore(store, settings))


def compile_umap() -> None:
    """Fill umap-learn's cache. Covey's own kernels were compiled as this module was imported."""
    points = Points.of(np.random.default_rng(0).random((100, 4)), "euclidean")
    Umap(2, None, min_dist=0.1, metric="euclidean", random_state=0).fit(points, silent)


def perform(task: Task, context: Context, progress: Progress) -> Reply:
    """Return the reply to a task, which is a problem if anything goes wrong."""
    try:
        reply = _answer(task, replace(context, job=task.job, quick=task.quick), progress)
        if size(reply.body) <= LARGE_PAYLOAD:
            return reply
        overflow = Path(task.overflow)
        overflow.write_bytes(read(reply.body))
        return replace(reply, body=overflow)
    except NotQuickError:
        return NOT_QUICK
    except CoveyError as error:
        return Reply.refusing(error)
    except MemoryError:
        return Reply.refusing(
            TooLargeError(
                "The machine ran out of memory. Send less data, or lower COVEY_MEMORY_LIMIT_MB."
            )
        )
    except STORAGE_ERRORS:
        _log.exception("A task could not use the storage")
        return STORAGE_FAILED
    except Exception:
        _log.exception("A task failed")
        return Reply.refusing(InternalError())


def _answer(task: Task, context: Context, progress: Progress) -> Reply:
    if task.action == "choose_mode":
        return Reply(200, requests.default_mode(task.body).encode())
    if task.action == "describe":
        return Reply(200, datasets.describe_built_in(read(task.body).decode()))
    if isinstance(task.action, Upload):
        return Reply(200, datasets.create(task.action, task.body, context))
    if isinstance(task.action, ModelUse):
        return Reply(200, _encode(predict.place(task.body, task.action, context)))
    request: Any = requests.decode(task.endpoint, task.body, context.limits)
    service = SERVICES[task.endpoint]
    plan = service.check(request, context)
    if task.action == "check":
        dataset = inputs.dataset_files(request.dataset, context)
        saves_model = getattr(request, "save_as", None) is not None
        data = data_of(plan)
        is_short = duration.is_short(request, *(data[0].raw.shape if data else (1, 1)))
        return Reply(200, msgspec.json.encode(Checked(dataset, saves_model, is_short)))

    def run() -> bytes:
        return _encode(service.run(plan, context, progress))

    if isinstance(task.action, Export):
        return Reply(200, _export(task.action, plan, run), MEDIA_TYPES[task.action.format])
    return Reply(200, run(), method=getattr(request, "method", "none"))


def _export(export: Export, plan: Any, run: Callable[[], bytes]) -> bytes:
    def result() -> Any:
        return msgspec.json.decode(read(export.result) if export.result else run())

    if export.format == "csv":
        return tables.to_csv(plan, result())
    plot = choice.choose(plan, export.plot)
    return pictures.encode(plots.draw(plot, Scene(plan, result())), export.format)


def _encode(result: BaseModel) -> bytes:
    return msgspec.json.encode(result, enc_hook=_as_json)


def _as_json(value: object) -> object:
    if isinstance(value, BaseModel):
        given = value.model_fields_set
        return {name: part for name, part in vars(value).items() if name in given}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(type(value))
