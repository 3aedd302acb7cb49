"""What a caller can do about a task that waited or ran too long."""

from app.server.compute.messages import Task
from app.service.actions import Export, ModelUse, Upload


def when_busy(task: Task) -> str:
    return "Try again, or use mode=async." if task.action == "run" else "Try again."


def when_timed_out(task: Task) -> str:
    match task.action:
        case "run" if task.job is None:
            return "That is the limit for mode=sync: use mode=async."
        case "run":
            return "Send fewer rows, or raise the limit."
        case Upload():
            return "Send fewer rows, or Parquet, which is quicker to read."
        case Export(result=None):
            return "Run the request as a job, and export that with GET /jobs/{id}/export."
        case Export():
            return "Ask for another format or plot, or run the job on fewer rows."
        case ModelUse():
            return "Send the rows in smaller batches."
        case _:
            return "It was still being checked. Send fewer rows, or upload them as a dataset."
