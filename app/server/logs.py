"""The log: one JSON object a line on standard error, with nothing of a caller's in it."""

import logging
import traceback
import warnings
from contextvars import ContextVar
from datetime import UTC, datetime

import msgspec

from app.errors import StartError
from app.server.caller import Caller
from app.storage import audit

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
"""The request being served, or the one that submitted the job being run."""

caller: ContextVar[Caller | None] = ContextVar("caller", default=None)
"""Of that request. It is for the log alone, and grants nothing."""

# These never see a caller's rows, and their words say what an operator must mend.
_QUOTED_PACKAGES = ("dbos", "obstore", "psycopg", "sqlalchemy", "sqlite3")


def configure(level: str) -> None:
    """Send everything that this process logs, its libraries' lines too, through one handler."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, _number(level)), force=True)
    for name in ("app", "uvicorn"):
        logging.getLogger(name).setLevel(_number(level))
    audit.LOG.setLevel(logging.INFO)
    for name in ("uvicorn", "uvicorn.access", "dbos"):
        # DBOS adds a handler of its own to a logger that has none.
        logging.getLogger(name).handlers = [logging.NullHandler()] if name == "dbos" else []
        # uvicorn's lines hold the whole URL. Ours hold only the route.
        logging.getLogger(name).propagate = name != "uvicorn.access"
    logging.getLogger("uvicorn.error").addFilter(_shorten_start_error)
    # Its warnings quote bytes of a caller's form, and the caller is told anyway.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    warnings.showwarning = _log_warning


def _shorten_start_error(record: logging.LogRecord) -> bool:
    """A failed start reaches uvicorn as the text of a traceback, which buries what to mend."""
    _, found, cause = str(record.msg).rpartition(f"{StartError.__module__}.{StartError.__name__}: ")
    if found:
        record.msg = cause.strip()
    return True


def fields(**values: object) -> dict[str, object]:
    """Return the `extra` that adds keys to a line."""
    return {"fields": values}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().encode(errors="replace").decode(),
            **getattr(record, "fields", {}),
        }
        if (request := request_id.get()) is not None:
            line["request_id"] = request
        if (who := caller.get()) and who.key_name:
            line |= {"key_name": who.key_name, "workspace": who.workspace}
        if record.exc_info and (error := record.exc_info[1]):
            line["exception"] = _describe(error)
        return msgspec.json.encode(line).decode()


def _describe(error: BaseException) -> str:
    """Return a traceback, less an error's own words if they might quote a caller's data."""
    kind = type(error)
    text = "".join(traceback.format_tb(error.__traceback__)) + kind.__qualname__
    if isinstance(error, OSError) or kind.__module__.partition(".")[0] in _QUOTED_PACKAGES:
        text += f": {str(error).encode(errors='replace').decode()}"
    return text


def _log_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: object = None,
) -> None:
    """Leave the message out: it may name a caller's column or value."""
    logging.getLogger("warnings").warning("%s at %s:%d", category.__name__, filename, lineno)


def _number(level: str) -> int:
    return logging.getLevelNamesMapping()[level.upper()]
