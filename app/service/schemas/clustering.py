"""The result of POST /cluster."""

from typing import Annotated, Literal

from pydantic import Field

from app.service.schemas.base import (
    ON_A_SOURCE,
    FitRows,
    Integers,
    Matrix,
    Model,
    OrArray,
    Result,
    RowLabels,
    RowVectors,
)
from app.service.schemas.evaluate import Profiles, Scores, SilhouetteSamples
from app.service.schemas.models import SavedAs

Structure = Literal["clear", "weak", "none"]


class Candidate(Model):
    """The best clustering of one family that `auto` tried."""

    method: str = Field(description="Its method in /cluster.")
    parameters: dict[str, int | str] = Field(description="The fields to send with `method`.")
    n_clusters: int = Field(description="The number of clusters that it made.")
    score: float = Field(
        description="The share of pairs of rows that it parts with evidence, less twice the "
        "share that it parts without."
    )


class Level(Model):
    """Another good clustering that `auto` found."""

    n_clusters: int = Field(description="Its number of clusters.")
    method: str = Field(description="Its method in /cluster.")
    parameters: dict[str, int | str] = Field(description="The fields to send with `method`.")
    labels: RowLabels | None = Field(description="The cluster of each row, but for a `uri`.")


class ClusterResult(Result):
    """A clustering. A field that names a method comes from that method alone."""

    kind: Literal["cluster"] = Field(description="Tells the kinds of result apart.")
    method: str = Field(description="The method used.")
    n_clusters: int = Field(description="The number of clusters.")
    cluster_ids: Integers = Field(description="The order of `sizes` and `centroids`.")
    sizes: Integers = Field(description="The number of rows in each cluster.")
    centroids: Matrix | None = Field(
        description="Each cluster's centre, in the data's units; `null` for precomputed input."
    )
    scores: Scores | None = Field(description="As /evaluate gives them; `null` if skipped.")
    n_iter: int | None = Field(None, description="The iterations that an iterative method made.")
    converged: bool | None = Field(None, description="Whether it settled within `max_iter`.")
    inertia: float | None = Field(
        None,
        description="k-means: the sum of squared distances to the centres, after scaling. "
        "k-medoids: the sum of the distances to the medoids.",
    )
    medoids: Integers | None = Field(
        None, description="k-medoids: the number of each cluster's central row."
    )
    exemplars: Integers | None = Field(
        None, description="Affinity propagation: the number of each cluster's exemplar row."
    )
    normalized_cut: float | None = Field(
        None,
        description="Spectral: the sum over clusters of the share of their edges' weight that "
        "leaves them.",
    )
    modularity: float | None = Field(
        None,
        description="Leiden: the share of the graph's weight within clusters, less what chance "
        "would put there.",
    )
    bic: float | None = Field(
        None, description="Mixtures: the Bayesian information criterion. Less is better."
    )
    n_noise: int | None = Field(None, description="DBSCAN and HDBSCAN: the rows labelled -1.")
    structure: Structure | None = Field(
        None, description="Auto: whether the groups are `clear`, `weak` or there are `none`."
    )
    candidates: list[Candidate] | None = Field(
        None, description="Auto: what it tried, best first. The labels are the first one's."
    )
    stability: list[float | None] | None = Field(
        None,
        description="For each of `cluster_ids`, the mean Jaccard overlap with its best match over "
        "resampled fits. Under 0.6, do not trust the cluster. On request.",
    )
    model: SavedAs = None
    cluster_names: dict[str, str] | None = Field(
        None, description="With `save_as`: the names that clusters have kept, by their numbers."
    )
    profiles: Profiles = None
    fit_rows: FitRows = None
    labels: RowLabels | None = Field(
        description="The cluster of each row: -1 for noise, `null` for a dropped row. Clusters are "
        "numbered from 0 as they first appear, but a saved model's later versions keep their "
        "numbers." + ON_A_SOURCE
    )
    linkage_matrix: Matrix | None = Field(
        None,
        description="Agglomerative: the whole tree in SciPy's format. Each merge has its two "
        "clusters, their distance, and the size of the result.",
    )
    silhouette_samples: SilhouetteSamples = None
    probabilities: RowVectors | None = Field(
        None,
        description="Mixtures: each row's probability for each of `cluster_ids`. On request.",
    )
    strengths: Annotated[list[float | None], OrArray] | None = Field(
        None,
        description="HDBSCAN: how firmly each row belongs to its cluster, from 0 for noise to 1. "
        "On request.",
    )
    map: RowVectors | None = Field(
        None, description="Each row's place on a UMAP map in two dimensions. On request."
    )
    outliers: Annotated[list[bool | None], OrArray] | None = Field(
        None, description="Whether each row lies far from all but a few others. On request."
    )
    levels: list[Level] | None = Field(
        None, description="Auto: the other good clusterings, from coarse to fine. On request."
    )
