"""All that a request can reach of what is stored or computed, limited to its caller's workspace."""

from contextlib import suppress
from dataclasses import replace

from app.errors import ForbiddenError
from app.server.caller import Caller
from app.server.compute.messages import (
    Answer,
    Check,
    ChooseMode,
    Describe,
    Export,
    Run,
    Select,
    Task,
)
from app.server.compute.pool import Pool, PoolName
from app.server.jobs.queue import JobQueue
from app.server.jobs.record import Record
from app.server.jobs.watcher import JobWatcher
from app.service.context import NotQuickError
from app.storage.workspaces import Workspace


class Tenant:
    def __init__(
        self,
        caller: Caller,
        workspace: Workspace,
        jobs: JobQueue,
        watcher: JobWatcher,
        pools: dict[PoolName, Pool],
    ) -> None:
        self.caller, self.store, self.models = caller, workspace.store, workspace.models
        self._jobs, self._watcher, self._pools = jobs, watcher, pools

    @property
    def jobs(self) -> JobQueue:
        if self.caller.role == "predict":
            raise ForbiddenError("This key has the role `predict`, and has no jobs. Use mode=sync.")
        return self._jobs

    async def wait(self, job_id: str, seconds: float) -> Record:
        return await self._watcher.wait(self.jobs, job_id, seconds)

    async def perform(self, task: Task[Answer]) -> Answer:
        """Have a child answer a caller. No check, and no small prediction, waits behind a fit."""
        task = replace(task, caller=self.caller)
        if isinstance(task.action, Export) and task.action.is_piped and "exports" in self._pools:
            return await self._pools["exports"].perform(task)
        is_check = isinstance(task.action, ChooseMode | Check | Describe | Select)
        is_prediction = isinstance(task.action, Run) and not task.analysis
        if (is_check or is_prediction) and isinstance(task.body, bytes):
            with suppress(NotQuickError):
                return await self._pools["quick"].perform(replace(task, quick=True))
        return await self._pools["checks" if is_check else "sync"].perform(task)
