"""A child's entry: decode a body, check or run it, and encode the answer."""

import gc
import logging
from collections.abc import Mapping
from types import ModuleType

import msgspec
import numpy as np
from pydantic import BaseModel

from app.algorithms import parallel
from app.algorithms.progress import Progress
from app.errors import CoveyError, InternalError, TooLargeError, UnavailableError
from app.messages import LARGE_PAYLOAD, Endpoint, Limits, Reply, Task, Upload
from app.schemas import requests
from app.service import cluster, datasets, evaluate, reduce, select_k
from app.storage.store import Store, StoreError

_log = logging.getLogger(__name__)

SERVICES: Mapping[Endpoint, ModuleType] = {
    "reduce": reduce,
    "cluster": cluster,
    "evaluate": evaluate,
    "select_k": select_k,
}


def prepare_process(limits: Limits) -> None:
    parallel.use_threads(limits.threads)
    # Spares the collector from walking the libraries' objects again and again.
    gc.freeze()


def perform(task: Task | Upload, limits: Limits, progress: Progress) -> Reply:
    """Return the reply to a task, which is a problem if anything goes wrong."""
    try:
        content = _answer(task, limits, progress)
        if len(content) <= LARGE_PAYLOAD:
            return Reply(200, content)
        task.overflow.write_bytes(content)
        return Reply(200, task.overflow)
    except CoveyError as error:
        return Reply.refusing(error)
    except MemoryError:
        return Reply.refusing(TooLargeError("The work ran out of memory. Send less data."))
    except (OSError, StoreError):
        _log.exception("A task could not use the disk")
        return Reply.refusing(UnavailableError("Covey cannot use its storage. Try again later."))
    except Exception:
        _log.exception("A task failed")
        return Reply.refusing(InternalError())


def _answer(task: Task | Upload, limits: Limits, progress: Progress) -> bytes:
    if isinstance(task, Upload):
        return datasets.create(task, Store(task.data_dir), limits)
    if task.action == "choose_mode":
        return requests.default_mode(task.body).encode()
    service = SERVICES[task.endpoint]
    plan = service.check(requests.decode(task.endpoint, task.body), limits)
    if task.action == "check":
        return b""
    return msgspec.json.encode(service.run(plan, progress), enc_hook=_as_json)


def _as_json(value: object) -> object:
    if isinstance(value, BaseModel):
        return {name: part for name, part in vars(value).items() if name in value.model_fields_set}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(type(value))
