"""POST /reduce."""

from typing import Annotated, Literal

from pydantic import Field

from app.core.parameters import (
    Exaggeration,
    LearningRate,
    MinDist,
    Perplexity,
    Several,
    TsneComponents,
    TsneIterations,
    UmapComponents,
)
from app.service.schemas.base import (
    ON_A_SOURCE,
    CountOrShare,
    Expected,
    FitRows,
    Labels,
    Matrix,
    MethodRequest,
    Model,
    Neighbors,
    Result,
    RowMetric,
    RowVectors,
    Vector,
)
from app.service.schemas.saving import SaveAs, SavedAs


class BaseReduceRequest(MethodRequest):
    labels: Labels | str | None = Field(
        None, description="Colours the scatter in an export: a list, or the name of a column."
    )
    save_as: SaveAs = None


class PcaRequest(BaseReduceRequest):
    """Principal component analysis: the directions of greatest variance."""

    method: Literal["pca"] = Field("pca", description="The method.")
    n_components: CountOrShare = Field(
        None,
        description="A number of components, or a share of the variance below 1. "
        "Default: 2, or 1 for one column.",
    )
    whiten: bool = Field(False, description="Scale each coordinate to a variance of 1.")
    include: list[Literal["covariance", "reconstruction"]] = Field(
        [], fail_fast=True, description="Costly parts to add to the result."
    )


class TsneRequest(BaseReduceRequest):
    """t-SNE: a map that keeps neighbours together. It runs as a job by default."""

    method: Literal["tsne"] = Field(description="The method.")
    n_components: TsneComponents = Field(2, description="The dimensions of the map.")
    perplexity: Perplexity | None = Field(
        None,
        description="About how many neighbours each row attends to; fewer than the rows. "
        "Default: 30, or a third of the other rows if that is less.",
    )
    max_iter: TsneIterations = Field(1000, description="The iterations to make.")
    learning_rate: Annotated[
        LearningRate | Literal["auto"],
        Expected('a number above 0 and at most 10,000,000, or "auto"'),
    ] = Field("auto", description="The size of a step. `auto` grows with the number of rows.")
    early_exaggeration: Exaggeration = Field(
        12, description="How much harder neighbours pull in the first iterations."
    )
    init: Literal["pca", "random"] | None = Field(
        None, description="The first map. Default: `pca`, or `random` for precomputed distances."
    )
    neighbors: Neighbors = "auto"
    metric: RowMetric = "euclidean"


class UmapRequest(BaseReduceRequest):
    """UMAP: a map that keeps neighbours together. It runs as a job by default."""

    method: Literal["umap"] = Field(description="The method.")
    n_components: UmapComponents = Field(2, description="The dimensions of the map.")
    n_neighbors: Several | None = Field(
        None,
        description="How many neighbours each row attends to, itself included. "
        "Default: 15, or half the distinct rows if that is less.",
    )
    min_dist: MinDist = Field(0.1, description="How tightly the map may pack rows.")
    neighbors: Neighbors = "auto"
    metric: RowMetric = "euclidean"


class FeatureVariance(Model):
    """The variance of one column."""

    feature: str = Field(description="The column's name.")
    variance: float = Field(description="Its variance in the data's units, divided by n - 1.")


class ReduceResult(Result):
    """An embedding. A field that names a method comes from that method alone."""

    kind: Literal["reduce"] = Field(description="Tells the kinds of result apart.")
    method: str = Field(description="The method used.")
    explained_variance: Vector | None = Field(
        None, description="PCA: the variance along each component, divided by n - 1."
    )
    explained_variance_ratio: list[float | None] | None = Field(
        None, description="PCA: each component's share of all the variance."
    )
    reconstruction_error: float | None = Field(
        None, description="PCA: the mean over cells of the squared error, in the data's units."
    )
    components: Matrix | None = Field(
        None, description="PCA: a unit vector for each component; its largest loading is positive."
    )
    mean: Vector | None = Field(None, description="PCA: each column's mean.")
    feature_variances: list[FeatureVariance] | None = Field(
        None, description="PCA: the columns, largest variance first."
    )
    kl_divergence: float | None = Field(
        None, description="t-SNE: how far the map's neighbourhoods are from the data's."
    )
    n_iter: int | None = Field(None, description="t-SNE: the iterations made.")
    trustworthiness: float | None = Field(
        None,
        description="t-SNE and UMAP: 1 when each row's five nearest in the map are so in the data.",
    )
    model: SavedAs = None
    fit_rows: FitRows = None
    embedding: RowVectors | None = Field(
        description="Each row's coordinates; `null` for a dropped one." + ON_A_SOURCE
    )
    covariance: Matrix | None = Field(
        None, description="PCA: the covariance matrix that was decomposed. On request."
    )
    reconstruction: RowVectors | None = Field(
        None, description="PCA: the rows rebuilt from `embedding`, in the data's units. On request."
    )
