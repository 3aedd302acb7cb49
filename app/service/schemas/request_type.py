"""Choosing the model for a body by its `method`."""

import functools
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, get_args

from pydantic import Discriminator, Tag, TypeAdapter
from typing_extensions import TypeAliasType

from app.service.schemas.base import RowsRequest


@dataclass(frozen=True)
class RequestType:
    """An endpoint's body: one model, or one for each method, of which the first is the default."""

    name: str
    models: tuple[type[RowsRequest], ...]

    @functools.cached_property
    def by_method(self) -> Mapping[str, type[RowsRequest]]:
        if len(self.models) == 1:
            return {}
        return {get_args(m.model_fields["method"].annotation)[0]: m for m in self.models}

    @functools.cached_property
    def adapter(self) -> TypeAdapter[RowsRequest]:
        if not self.by_method:
            return TypeAdapter(self.models[0])
        tagged = (Annotated[model, Tag(method)] for method, model in self.by_method.items())
        # A callable, because `Field(discriminator=...)` refuses a body that leaves `method` out.
        choice: Any = Annotated[
            functools.reduce(operator.or_, tagged), Discriminator(self.method_of)
        ]
        named: Any = TypeAliasType(self.name, choice)
        return TypeAdapter(named)

    def method_of(self, document: dict[str, Any]) -> Any:
        return document.get("method", next(iter(self.by_method)))
