"""Naming a saved model, in a request and in its result."""

from typing import Annotated

from pydantic import Field

from app.service.schemas.base import Model
from app.storage.models import NAME_PATTERN

SaveAs = Annotated[
    Annotated[str, Field(pattern=NAME_PATTERN)] | None,
    Field(
        description="Stores the fit under this name, of up to 100 letters, digits, dots, dashes "
        "and underscores. Saving under it again adds a version."
    ),
]


class ModelReference(Model):
    """One version of a saved model."""

    name: str = Field(description="The name that it was saved under.")
    version: int = Field(description="Its version, counted from 1.")


SavedAs = Annotated[ModelReference | None, Field(description="The model that `save_as` stored.")]
