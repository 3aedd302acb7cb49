"""An optional parameter that a route reads for itself.

FastAPI inspects a parameter's type again on every call, which is a twentieth of a small analysis.
"""

from typing import Any, Literal

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter, ValidationError


class Parameter:
    def __init__(
        self, location: Literal["query", "header"], name: str, kind: Any, description: str
    ) -> None:
        self._location, self._name = location, name
        self._adapter: TypeAdapter[Any] = TypeAdapter(kind | None)
        schema = self._adapter.json_schema() | {"description": description, "title": name.title()}
        self.documented = {
            "name": name,
            "in": location,
            "required": False,
            "schema": schema,
            "description": description,
        }

    def read(self, request: Request) -> Any:
        given = request.query_params if self._location == "query" else request.headers
        if (text := given.get(self._name)) is None:
            return None
        try:
            return self._adapter.validate_python(text)
        except ValidationError as error:
            fault = {**error.errors()[0], "loc": (self._location, self._name)}
            raise RequestValidationError([fault]) from None
