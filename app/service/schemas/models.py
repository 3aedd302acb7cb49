"""Saved models, and the requests that use them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from app.service.schemas.base import (
    ON_A_SOURCE,
    Integers,
    Matrix,
    Model,
    OrArray,
    Result,
    ResultWarning,
    RowsRequest,
    Vector,
)
from app.service.schemas.evaluate import Profile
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
ClusterNames = Annotated[
    dict[str, str], Field(description="The names that clusters have been given, by their numbers.")
]


def if_named(names: dict[str, str]) -> dict[str, Any]:
    """The first release's schemas of results are closed, so a new field is sent only when used."""
    return {"cluster_names": names} if names else {}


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
    cluster_names: ClusterNames
    sizes: list[int] | None = Field(
        description="The number of fitted rows in each of `cluster_ids`."
    )
    centroids: list[list[float]] | None = Field(
        description="The centre of each of `cluster_ids`, aligned with `features`."
    )
    profiles: list[Profile] | None = Field(
        description="What each cluster was in the fit, if there are at most 1,000."
    )
    warnings: list[ResultWarning] = Field(description="What this version cannot do, and why.")


class RenameRequest(Model):
    """Names for a model's clusters. Those that are not mentioned keep theirs."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    cluster_names: dict[str, Annotated[str, Field(max_length=200)] | None] = Field(
        description="By the cluster's number: a name, or `null` to take its name away."
    )


class ModelPage(Model):
    """One page of models."""

    items: list[ModelSummary] = Field(description="The newest version of each, by name.")
    next_cursor: str | None = Field(description="The `cursor` of the next page, if there is one.")


class NewRowsRequest(RowsRequest):
    """Rows for a saved model. Columns match by name, and extra ones are ignored."""

    include: list[Literal["probabilities"]] = Field(
        [], fail_fast=True, description="For /predict: `probabilities`, from a mixture."
    )


class PredictResult(Result):
    """New rows in a saved model's clusters."""

    kind: Literal["predict"] = Field(description="Tells the kinds of result apart.")
    model: ModelReference = Field(description="The version that was used.")
    labels: Integers | None = Field(
        description="The cluster of each row, or -1 for noise." + ON_A_SOURCE
    )
    distances: Vector | None = Field(
        description="From each row to its cluster's centre, or to the nearest fitted row where "
        "clusters have no centre; after scaling."
    )
    outliers: Annotated[list[bool], OrArray] | None = Field(
        description="Whether each row lies further out than 99% of the fitted rows did."
    )
    cluster_names: dict[str, str] | None = Field(
        None, description="The names of the clusters by their numbers, once any has one."
    )
    cluster_ids: Integers | None = Field(None, description="The order of `probabilities`.")
    probabilities: Matrix | None = Field(
        None, description="Mixtures: each row's probability for each of `cluster_ids`. On request."
    )


class TransformResult(Result):
    """New rows in a saved model's coordinates."""

    kind: Literal["transform"] = Field(description="Tells the kinds of result apart.")
    model: ModelReference = Field(description="The version that was used.")
    embedding: Matrix | None = Field(description="The coordinates of each row." + ON_A_SOURCE)
