"""Saved models, and the requests that use them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from app.service.schemas.base import Integers, Matrix, Model, OrArray, Result, RowsRequest, Vector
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


class ModelSummary(ModelReference):
    """A saved model, in brief."""

    kind: Literal["cluster", "reduce"] = Field(
        description="A `cluster` model predicts, and a `reduce` model transforms."
    )
    method: str = Field(description="The method that was fitted.")
    created_at: datetime = Field(description="When this version was saved.")
    n_samples: int = Field(description="The number of rows that it was fitted on.")
    versions: list[int] = Field(description="All the versions under this name.")


class ModelDescription(ModelSummary):
    """A saved model."""

    columns: list[str] = Field(description="The columns that new rows must have.")
    features: list[str] = Field(description="The features made from those columns.")
    parameters: dict[str, Any] = Field(description="The fit's parameters.")
    cluster_ids: list[int] | None = Field(description="The labels that it can give.")


class ModelPage(Model):
    """One page of models."""

    items: list[ModelSummary] = Field(description="The newest version of each, by name.")
    next_cursor: str | None = Field(description="The `cursor` of the next page, if there is one.")


class NewRowsRequest(RowsRequest):
    """Rows for a saved model. Columns match by name, and extra ones are ignored."""


class PredictResult(Result):
    """New rows in a saved model's clusters."""

    kind: Literal["predict"] = Field(description="Tells the kinds of result apart.")
    model: ModelReference = Field(description="The version that was used.")
    labels: Integers = Field(description="The cluster of each row, or -1 for noise.")
    distances: Vector = Field(
        description="From each row to its cluster's centre, or to the nearest fitted row where "
        "clusters have no centre; after scaling."
    )
    outliers: Annotated[list[bool], OrArray] = Field(
        description="Whether each row lies further out than 99% of the fitted rows did."
    )


class TransformResult(Result):
    """New rows in a saved model's coordinates."""

    kind: Literal["transform"] = Field(description="Tells the kinds of result apart.")
    model: ModelReference = Field(description="The version that was used.")
    embedding: Matrix = Field(description="The coordinates of each row.")
