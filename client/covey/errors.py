"""A refusal by the service."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import httpx


class CoveyError(Exception):
    """`code` is a fixed word for a program, and `detail` names the cause and the way out.

    Where they apply, it has the `column` and the `row`, and a `remedy` of keyword arguments.
    """

    column: str | None = None
    row: int | None = None
    remedy: dict[str, Any] | None = None

    def __init__(
        self, status: int, code: str, detail: str, errors: Sequence[Mapping[str, str]] = ()
    ) -> None:
        super().__init__(status, code, detail, errors)
        self.status, self.code, self.detail, self.errors = status, code, detail, list(errors)

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.code})"

    @classmethod
    def of_problem(cls, problem: Mapping[str, Any]) -> Self:
        error = cls(problem["status"], problem["code"], problem["detail"], problem["errors"])
        error.column, error.row, error.remedy = map(problem.get, ("column", "row", "remedy"))
        return error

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
