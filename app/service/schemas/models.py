"""Saved models, and the requests that use them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from app.service.schemas.base import (
    ON_A_SOURCE,
    Integers,
    Model,
    OrArray,
    Result,
    ResultWarning,
    RowLabels,
    RowsRequest,
    RowVectors,
)
from app.service.schemas.evaluate import Profile
from app.service.schemas.saving import ModelReference

ClusterNames = Annotated[
    dict[str, str], Field(description="The names that clusters have been given, by their numbers.")
]


class ModelSummary(ModelReference):
    """A saved model, in brief."""

    kind: Literal["cluster", "reduce"] = Field(
        description="A `cluster` model predicts, and a `reduce` model transforms."
    )
    method: str = Field(description="The method that was fitted.")
    created_at: datetime = Field(description="When this version was saved.")
    n_samples: int = Field(description="The number of rows that it was fitted on.")
    versions: list[int] = Field(description="All the versions under this name.")
    aliases: dict[str, int] = Field(description="The version that each alias names.")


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


class AliasRequest(Model):
    """The version that an alias is to name."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    version: int = Field(ge=1, description="Its number.")


class Split(Model):
    """A cluster to cut into parts."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    cluster: int = Field(description="Its number.")
    n_clusters: int | None = Field(
        None, ge=2, le=1_000, description="The number of parts. Default: as many as it shows."
    )


class EditRequest(RowsRequest):
    """One change to a model's clusters. A split needs rows, and a merge none."""

    merge: list[Annotated[list[int], Field(fail_fast=True)]] | None = Field(
        None,
        fail_fast=True,
        description="Lists of clusters. Each becomes one, under its first number.",
    )
    split: Split | None = Field(None, description="The parts get new numbers.")
    n_clusters: int | None = Field(None, ge=2, le=1_000, description="The same as in `split`.")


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
    labels: RowLabels | None = Field(
        description="The cluster of each row, -1 for noise, or `null` for a row that was dropped."
        + ON_A_SOURCE
    )
    distances: Annotated[list[float | None], OrArray] | None = Field(
        description="From each row to its cluster's centre, or to the nearest fitted row where "
        "clusters have no centre; after scaling."
    )
    outliers: Annotated[list[bool | None], OrArray] | None = Field(
        description="Whether each row lies further out than 99% of the fitted rows did."
    )
    cluster_names: ClusterNames = Field(default_factory=dict)
    cluster_ids: Integers = Field(
        default_factory=list, description="The labels that the model can give."
    )
    probabilities: RowVectors | None = Field(
        None, description="Mixtures: each row's probability for each of `cluster_ids`. On request."
    )


class TransformResult(Result):
    """New rows in a saved model's coordinates."""

    kind: Literal["transform"] = Field(description="Tells the kinds of result apart.")
    model: ModelReference = Field(description="The version that was used.")
    embedding: RowVectors | None = Field(
        description="The coordinates of each row, or `null` for one that was dropped." + ON_A_SOURCE
    )
