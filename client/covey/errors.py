"""A refusal by the service."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import httpx


class CoveyError(Exception):
    """`code` is a fixed word for a program, and `detail` names the cause and the way out."""

    def __init__(
        self, status: int, code: str, detail: str, errors: Sequence[Mapping[str, str]] = ()
    ) -> None:
        super().__init__(status, code, detail, errors)
        self.status, self.code, self.detail, self.errors = status, code, detail, list(errors)

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.code})"

    @classmethod
    def of_problem(cls, problem: Mapping[str, Any]) -> Self:
        return cls(problem["status"], problem["code"], problem["detail"], problem["errors"])

    @classmethod
    def of_response(cls, response: httpx.Response) -> Self:
        try:
            return cls.of_problem(response.json())
        except (ValueError, LookupError, TypeError):
            detail = (
                f"{response.url.host} answered {response.reason_phrase or 'with an error'}, and "
                "not as Covey does. Check the URL, and any proxy on the way."
            )
            return cls(response.status_code, "unexpected_answer", detail)
