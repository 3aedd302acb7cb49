"""The result of POST /cluster."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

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
    Vector,
)
from app.service.schemas.evaluate import Breakdowns, Profiles, Scores, SilhouetteSamples
from app.service.schemas.rules import Rules
from app.service.schemas.saving import SavedAs

Structure = Literal["clear", "weak", "none"]
Part = Literal[
    "silhouette_samples",
    "profiles",
    "breakdowns",
    "rules",
    "stability",
    "probabilities",
    "outliers",
    "levels",
    "strengths",
    "map",
]
"""The fields of the result that `include` can ask for."""


class Verdict(Model):
    """What a result comes to, for someone who did not make the request."""

    headline: str = Field(description="One line, with no full stop.")
    sentences: list[str] = Field(description="What to know beside it.")


class Candidate(Model):
    """One of the answers that `auto` weighed."""

    method: str = Field(description="Its method in /cluster.")
    parameters: dict[str, int | str] = Field(description="The fields to send with `method`.")
    n_clusters: int = Field(description="The number of clusters that it made.")
    score: float = Field(
        description="Its support, up to 1: the mean adjusted Rand index of the voters with it, "
        "or that of the proven boundaries."
    )


class Level(Model):
    """Another good clustering that `auto` found."""

    n_clusters: int = Field(description="Its number of clusters.")
    method: str = Field(description="Its method in /cluster.")
    parameters: dict[str, int | str] = Field(description="The fields to send with `method`.")
    labels: RowLabels | None = Field(description="The cluster of each row, but for a `uri`.")


class Move(Model):
    """Rows that two versions of a model put in different clusters."""

    model_config = ConfigDict(serialize_by_alias=True)

    from_: int = Field(alias="from", description="Their cluster under the old version.")
    to: int = Field(description="Their cluster under the new version.")
    rows: int = Field(description="Their number.")


class Changes(Model):
    """How a refit's rows are labelled otherwise than the version before would label them."""

    moved_share: float = Field(description="The share of the rows whose cluster has changed.")
    moves: list[Move] = Field(description="The largest first, and at most 1,000.")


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
    confidence: float | None = Field(
        None,
        description="Auto: from 0 to 1, the adjusted Rand index to expect between this answer and "
        "that on another sample of the same population. `null` for one cluster.",
    )
    firmness: Vector | None = Field(
        None,
        description="Auto: for each of `cluster_ids`, from 0 to 1, its Jaccard overlap with its "
        "best match in answers on other rows. A cluster is firm from 0.75.",
    )
    verdict: Verdict | None = Field(None, description="The result in plain words.")
    candidates: list[Candidate] | None = Field(
        None,
        description="Auto: the answers with most support. The labels are the first one's.",
    )
    stability: list[float | None] | None = Field(
        None,
        description="For each of `cluster_ids`, the mean Jaccard overlap with its best match over "
        "resampled fits. Under 0.6, do not trust the cluster. On request.",
    )
    model: SavedAs = None
    cluster_names: dict[str, str] = Field(
        default_factory=dict,
        description="By their numbers: the clusters' `known_labels`, and the names that "
        "they keep from an earlier version.",
    )
    changes: Changes | None = Field(
        None, description="With `save_as` of a name that exists, if that model can take these rows."
    )
    profiles: Profiles = None
    breakdowns: Breakdowns = None
    rules: Rules | None = Field(
        None, description="A few plain rules that repeat the clusters. On request."
    )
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
