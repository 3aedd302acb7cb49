"""A job as callers see it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from app.service.schemas.base import Model
from app.service.schemas.problem import Problem

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class JobProgress(Model):
    """How far a job has come."""

    fraction: float = Field(description="The share of the work that is done, from 0 to 1.")
    stage: str = Field(description="What is being done now, in a few words.")


class Job(Model):
    """A request that runs in the background."""

    kind: Literal["job"] = Field(description="Tells a job from a result.")
    id: str = Field(description="Names the job in the `/jobs` routes.")
    status: JobStatus = Field(description="The last three states are final.")
    progress: JobProgress = Field(description="How far the job has come.")
    submitted_by: str | None = Field(description="The name of the key, if the service has keys.")
    save_as: str | None = Field(description="The model that it saves, if any.")
    created_at: datetime = Field(description="When the job was accepted.")
    started_at: datetime | None = Field(description="When its latest run began.")
    finished_at: datetime | None = Field(description="When it reached a final state.")
    expires_at: datetime | None = Field(
        description="When the job and its result are removed. An unfinished job never is."
    )
    error: Problem | None = Field(description="Why the job failed.")


class JobPage(Model):
    """One page of jobs."""

    items: list[Job] = Field(description="The jobs, newest first.")
    next_cursor: str | None = Field(description="The `cursor` of the next page, if there is one.")


Cell = float | str | bool | None


class RowsColumn(Model):
    """One of the caller's columns."""

    name: str = Field(description="Its name.")
    values: list[Cell] = Field(description="Its cell in each of the rows, as it was read.")


class JobRows(Model):
    """A job's rows with its answer for each, or a random sample of them in their own order."""

    n_rows: int = Field(description="The number of all the rows.")
    numbers: list[int] | None = Field(
        description="Those of these rows, from 0; `null` for a `uri`."
    )
    axes: list[str] | None = Field(
        description="The two columns that show the clusters best, among few."
    )
    columns: list[RowsColumn] = Field(description="The first 200 columns that are no vectors.")
    added: dict[str, list[Cell]] = Field(
        description="The columns that an export adds, such as `cluster`, `umap1` and `umap2`."
    )
