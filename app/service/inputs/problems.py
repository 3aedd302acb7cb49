"""The core's errors and warnings in terms of the request that they are about."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from pydantic_core import to_jsonable_python

from app.core.errors import DataError, Message, MessageError, ParameterError, TooFewRowsError
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service.schemas.base import RowsRequest

Said = TypeVar("Said", bound=Message)


@contextmanager
def as_problems(table: Table | None) -> Iterator[None]:
    try:
        yield
    except ParameterError as error:
        raise InvalidRequestError(error.message, at=error.path) from None
    except DataError as error:
        path = table.path(error.message.row, error.message.column) if table else None
        raise InvalidRequestError(error.message, at=path) from None
    except TooFewRowsError as error:
        raise InvalidRequestError(error.message, at=["data"]) from None


@contextmanager
def with_remedies(request: RowsRequest) -> Iterator[None]:
    try:
        yield
    except MessageError as error:
        error.message = for_request(error.message, request)
        raise


def for_request(message: Said, request: RowsRequest) -> Said:
    """Complete the remedy with what the request has, or drop one that it cannot take."""
    if message.remedy is None:
        return message
    given, remedy = vars(request), dict(message.remedy)
    if not remedy.keys() <= given.keys():
        return replace(message, remedy=None)
    if remedy.get("exclude"):
        names = map(str, [*(given["exclude"] or ()), *remedy["exclude"]])
        remedy["exclude"] = list(dict.fromkeys(names))
    return replace(message, remedy=to_jsonable_python(remedy))
