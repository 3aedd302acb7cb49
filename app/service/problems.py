"""The core's errors as problems that point into the request."""

from collections.abc import Iterator
from contextlib import contextmanager

from app.core.errors import DataError, ParameterError, TooFewRowsError
from app.errors import InvalidRequestError
from app.formats.table import Table


@contextmanager
def as_problems(table: Table | None) -> Iterator[None]:
    try:
        yield
    except ParameterError as error:
        raise InvalidRequestError(str(error), at=error.path) from None
    except DataError as error:
        path = table.path(error.row, error.column) if table else None
        raise InvalidRequestError(str(error), at=path) from None
    except TooFewRowsError as error:
        raise InvalidRequestError(str(error), at=["data"]) from None
