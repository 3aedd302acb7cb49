"""POST /select-k."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from app.core.parameters import (
    Count,
    Linkage,
)
from app.service.schemas.base import (
    DataRequest,
    FitRows,
    Matrix,
    MetricName,
    Model,
    Neighbors,
    Result,
    RowLabels,
    method_name,
)
from app.service.schemas.cluster import Swept
from app.service.schemas.clustering import Structure
from app.service.schemas.evaluate import DEFAULT_SAMPLE_SIZE, SampleSize

if TYPE_CHECKING:
    SizedMethod = str
else:
    SizedMethod = Literal[*map(method_name, Swept.__subclasses__())]
Criterion = Literal[
    "consensus",
    "elbow_ratio",
    "silhouette",
    "calinski_harabasz",
    "davies_bouldin",
    "gap",
    "bic",
    "stability",
]


class SelectKRequest(DataRequest):
    """Data to cluster at each k in a range."""

    method: SizedMethod = Field(
        "kmeans", description="The clustering method, which runs with its defaults."
    )
    linkage: Linkage | None = Field(None, description="For `agglomerative`. Default: `ward`.")
    metric: MetricName = Field(
        "euclidean", description="The distance between rows: one that the method takes in /cluster."
    )
    neighbors: Neighbors = "auto"
    k_min: Count = Field(1, description="The fewest clusters to try.")
    k_max: Count | None = Field(
        None,
        description="The most clusters to try. "
        "Default: 20 for `consensus` and 10 otherwise, widened while the best k lies at the edge.",
    )
    criterion: Criterion = Field(
        "consensus",
        description="What decides. `consensus` weighs the evidence for each border, and can "
        "find that there are no clusters.",
    )
    sample_size: SampleSize = DEFAULT_SAMPLE_SIZE


class CurvePoint(Model):
    """The criteria at one k, `null` where undefined. The last four come only when they decide."""

    k: int = Field(description="The number of clusters.")
    inertia: float = Field(description="J(k): the sum of squared distances to the centres.")
    elbow_ratio: float | None = Field(
        description="|J(k) - J(k+1)| / |J(k-1) - J(k)|. The least wins."
    )
    silhouette: float | None = Field(description="The mean silhouette. The greatest wins.")
    calinski_harabasz: float | None = Field(description="The variance ratio. The greatest wins.")
    davies_bouldin: float | None = Field(description="The clusters' overlap. The least wins.")
    consensus: float | None = Field(
        None,
        description="Its adjusted Rand index with the proven boundaries, or the mean of that "
        "with the voters of `auto`. The greatest wins.",
    )
    gap: float | None = Field(
        None,
        description="The gap statistic. The least k within two errors of the greatest wins.",
    )
    bic: float | None = Field(
        None, description="The Bayesian information criterion. The least wins."
    )
    stability: float | None = Field(
        None, description="The clusters' mean overlap with refits. The finest of the best wins."
    )


class SelectKResult(Result):
    """The best number of clusters, and the evidence."""

    kind: Literal["select_k"] = Field(description="Tells the kinds of result apart.")
    best_k: int = Field(description="The number of clusters that the criterion chose.")
    criterion: Criterion = Field(description="What decided.")
    structure: Structure | None = Field(
        None,
        description="With `consensus`: whether the groups are `clear`, `weak` or there are `none`.",
    )
    votes: dict[str, int | None] = Field(
        description="Each criterion's own k; `null` if it is undefined at every k."
    )
    curve: list[CurvePoint] = Field(description="One point for each k in the range.")
    centroids: Matrix | None = Field(
        description="The centres at `best_k`, in the data's units; `null` for precomputed input."
    )
    fit_rows: FitRows = None
    labels: RowLabels | None = Field(
        description="The cluster of each row at `best_k`, but for a dataset from a `uri`."
    )
