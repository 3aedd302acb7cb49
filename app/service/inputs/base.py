"""A request with all that it refers to. A plan works on this, and so does an export."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

from app.core.errors import Notice
from app.core.preprocessing.decisions import RESOLVED
from app.errors import InvalidRequestError
from app.formats.parts import Parts
from app.formats.table import Table
from app.service.context import Context
from app.service.endpoints import Route
from app.service.inputs import labelling, logs, new_rows
from app.service.inputs.data import Data
from app.service.inputs.labelling import Labelling
from app.service.inputs.options import grouping_of, label_columns
from app.service.inputs.problems import as_problems, with_remedies
from app.service.models.loading import SavedModel
from app.service.registry import METHODS, Method
from app.service.schemas.base import DataRequest, RowsRequest

Request = TypeVar("Request", bound=RowsRequest, covariant=True)


@dataclass(frozen=True)
class Inputs(Generic[Request]):
    """The labels and the features are made when they are first wanted."""

    route: Route
    request: Request
    context: Context
    model: SavedModel | None
    given: Parts | None = None
    """Only /evaluate can do without rows."""
    notices: Sequence[Notice] = ()

    def on(self, parts: Parts) -> Self:
        """Return the same request on these rows."""
        request, limits = self.request, self.context.limits
        with with_remedies(request), as_problems(parts.first):
            if self.model is not None:
                parts, notices = new_rows.matched(request, parts, self.model, limits)
                return replace(self, given=parts, notices=notices)
            if isinstance(request, DataRequest) and request.group_by is not None:
                parts = Parts.of(
                    logs.grouped(parts.first, grouping_of(request, parts.first), limits)
                )
        return replace(self, given=parts)

    def as_resolved(self, parameters: Mapping[str, Any]) -> Self:
        """Return the request with what its result says was chosen, by whichever release."""
        if not isinstance(self.request, DataRequest):
            return self
        chosen = {name: parameters[name] for name in RESOLVED if parameters.get(name) is not None}
        chosen = {"na_values": {}} | chosen if self.request.prepare == "auto" else chosen
        valid = DataRequest.model_validate(chosen)
        request = self.request.model_copy(update={name: vars(valid)[name] for name in chosen})
        return replace(self, request=request)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Have a refusal point into the request, and offer a remedy that fits it."""
        with with_remedies(self.request), as_problems(self.given.first if self.given else None):
            yield

    @property
    def parts(self) -> Parts:
        if self.given is None:
            message = 'There is no data. Give rows in `data`, or a `dataset` such as "iris".'
            raise InvalidRequestError(message, at=["data"])
        return self.given

    @property
    def table(self) -> Table:
        """For a model, this is the first part alone."""
        return self.parts.first

    @property
    def is_of_a_source(self) -> bool:
        """Whether the table is only the first rows of files that lie elsewhere."""
        return self.given is not None and self.table.is_source

    @property
    def method(self) -> Method | None:
        return METHODS.get(getattr(self.request, "method", ""))

    @functools.cached_property
    def labels(self) -> Labelling | None:
        return self._labelling("labels")

    @functools.cached_property
    def truth(self) -> Labelling | None:
        return self._labelling("labels_true")

    @functools.cached_property
    def known_labels(self) -> Labelling | None:
        return self._labelling("known_labels")

    @property
    def has_features(self) -> bool:
        request = self.request
        if not isinstance(request, DataRequest) or self.route != "evaluate":
            return isinstance(request, DataRequest)
        if self.given is None:
            return False
        others = set(self.table.names) - label_columns(request).keys() - {self.table.id_column}
        return bool(others) or request.features is not None or request.sample_weight is not None

    @functools.cached_property
    def data(self) -> Data:
        assert isinstance(self.request, DataRequest)
        return Data.of(self.request, self.table, self.context)

    def _labelling(self, field: str) -> Labelling | None:
        if (given := getattr(self.request, field, None)) is None:
            return None
        return labelling.read(given, self.given.first if self.given else None, field)
