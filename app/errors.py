"""What can go wrong, in the words that a caller gets: each error's status and code."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, ClassVar
from urllib.parse import quote

from app.core.errors import Message, MessageError

MAX_FAULTS = 10
_MAX_FAULT_BYTES = 1_500
_MAX_DETAIL_BYTES = 5_000
_MAX_STEP = 500

# Written out because `http.HTTPStatus` words some of these differently in each Python.
_TITLES = {
    400: "Bad Request",
    401: "Unauthorized",
    403: "Forbidden",
    404: "Not Found",
    405: "Method Not Allowed",
    408: "Request Timeout",
    409: "Conflict",
    413: "Content Too Large",
    415: "Unsupported Media Type",
    422: "Unprocessable Content",
    500: "Internal Server Error",
    503: "Service Unavailable",
    504: "Gateway Timeout",
}


@dataclass(frozen=True)
class Fault:
    """One thing wrong with a request, and the JSON pointer to it."""

    pointer: str
    detail: str


class StartError(Exception):
    """What a setting points at cannot be used."""


class CoveyError(MessageError):
    """An error that the caller is told about, as an RFC 9457 problem."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal_error"

    def __init__(
        self,
        message: Message | str,
        *,
        at: Sequence[str | int] | None = None,
        faults: Sequence[Fault] = (),
    ) -> None:
        super().__init__(message)
        self.at, self._faults = at, faults

    @property
    def detail(self) -> str:
        return self.message.message

    @property
    def faults(self) -> Sequence[Fault]:
        return self._faults if self.at is None else [Fault(pointer(self.at), self.detail)]

    def problem(self) -> dict[str, Any]:
        faults = [vars(fault) for fault in self.faults[:MAX_FAULTS]]
        while len(faults) > 1 and len(json.dumps(faults)) > _MAX_FAULT_BYTES:
            faults.pop()
        details = self.message.details()
        return {
            "type": "about:blank",
            "title": _TITLES[self.status],
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            "errors": faults,
            # A caller's name may be of any length, and half of one would mislead.
            **{k: v for k, v in details.items() if len(json.dumps(v)) <= _MAX_DETAIL_BYTES},
        }


class InternalError(CoveyError):
    def __init__(self) -> None:
        super().__init__("Covey has a fault of its own. The service's log has the details.")


class MalformedJsonError(CoveyError):
    status, code = 400, "malformed_json"


class MalformedGzipError(CoveyError):
    status, code = 400, "malformed_gzip"

    def __init__(self) -> None:
        super().__init__(
            "The body is not gzip, or is damaged or cut short. Compress it again, or send it with "
            "no Content-Encoding."
        )


class UnauthorizedError(CoveyError):
    status, code = 401, "unauthorized"


class ForbiddenError(CoveyError):
    status, code = 403, "forbidden"


class NotFoundError(CoveyError):
    status, code = 404, "not_found"


class DatasetGoneError(NotFoundError):
    def __init__(self) -> None:
        super().__init__(
            "The dataset has just been deleted, or has expired. Upload it again.", at=["dataset"]
        )


class MethodNotAllowedError(CoveyError):
    status, code = 405, "method_not_allowed"


class BodyTimedOutError(CoveyError):
    status, code = 408, "body_timed_out"


class JobUnfinishedError(CoveyError):
    status, code = 409, "job_unfinished"


class JobCancelledError(CoveyError):
    status, code = 409, "job_cancelled"

    def __init__(self) -> None:
        super().__init__("The job was cancelled, so it has no result. Submit it again.")


class HasAliasError(CoveyError):
    status, code = 409, "has_alias"


class SourceChangedError(CoveyError):
    status, code = 409, "source_changed"

    def __init__(self, file: str, change: str = "has changed") -> None:
        super().__init__(
            f"File {json.dumps(file[-200:], ensure_ascii=False)} {change} since the source was "
            "registered. Register it again with `POST /datasets`.",
            at=["dataset"],
        )


class BodyTooLargeError(CoveyError):
    status, code = 413, "body_too_large"


class UnsupportedMediaTypeError(CoveyError):
    status, code = 415, "unsupported_media_type"


class InvalidRequestError(CoveyError):
    status, code = 422, "invalid_request"


class UnknownCursorError(InvalidRequestError):
    def __init__(self) -> None:
        super().__init__(
            "The cursor is not one that Covey gave. Pass a page's next_cursor unchanged."
        )


class TooLargeError(CoveyError):
    status, code = 422, "too_large"


class KeyReusedError(CoveyError):
    status, code = 422, "idempotency_key_reused"


class BusyError(CoveyError):
    status, code = 503, "busy"


class QueueFullError(CoveyError):
    status, code = 503, "queue_full"


class DiskFullError(CoveyError):
    status, code = 503, "disk_full"


class CrashedError(CoveyError):
    status, code = 503, "computation_crashed"


class UnavailableError(CoveyError):
    status, code = 503, "unavailable"


class StorageFailedError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("Covey cannot use its storage. Try again later.")


class TimedOutError(CoveyError):
    status, code = 504, "timed_out"


def pointer(path: Sequence[str | int]) -> str:
    """Return the JSON pointer to a place in the request's body, as a URI fragment (RFC 6901).

    A name that is too long to repeat ends it at the parent, since half a name points nowhere.
    """
    names = (str(step)[: _MAX_STEP + 1].replace("~", "~0").replace("/", "~1") for step in path)
    steps = (quote(name, safe="!$&'()*+,;=:@?", errors="replace") for name in names)
    return "/".join(["#", *takewhile(lambda step: len(step) <= _MAX_STEP, steps)])
