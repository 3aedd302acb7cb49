"""The body of POST /cluster: a model for each method."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from app.core import parameters
from app.core.metrics import ADJACENCY, EUCLIDEAN, SIMILARITY
from app.core.metrics.base import Metric
from app.core.parameters import (
    Affinity,
    BatchSize,
    ClusterSize,
    Count,
    CovarianceType,
    Damping,
    DensityScale,
    Linkage,
    NonNegative,
    Positive,
    Regularization,
    Resolution,
    Several,
    Starts,
)
from app.service.schemas.base import (
    Labels,
    MethodRequest,
    MetricWithMean,
    Neighbors,
    RowMetric,
    StopAtFirstFault,
)
from app.service.schemas.clustering import Part
from app.service.schemas.evaluate import DEFAULT_SAMPLE_SIZE, LabelsTrue, SampleSize
from app.service.schemas.saving import SaveAs

NClusters = Annotated[Count, Field(description="The number of clusters to make.")]
Centers = Annotated[list[Annotated[list[float], StopAtFirstFault]], StopAtFirstFault]
CenterMetric = Annotated[
    MetricWithMean,
    Field(
        description="With `cosine`, rows are compared by direction, whatever their length. "
        "`haversine` takes a latitude and a longitude in degrees, and measures in km."
    ),
]
AutoMetric = Annotated[
    Literal["euclidean", "cosine", "haversine", "dtw"],
    Field(
        description="`cosine` compares directions, `haversine` places in degrees, and `dtw` series "
        "that may be shifted and stretched in time."
    ),
]
Trim = Annotated[
    parameters.Trim,
    Field(description="With `outliers`, the few wild rows get a label but have no say in the fit."),
]
KnownLabels = Annotated[
    Labels | str | None,
    Field(
        description="The labels that are known: the name of a column, or a list that is mostly "
        "`null`. Rows with one label end in one cluster of that name, and guide the others."
    ),
]


class Swept:
    """Marks the request of a method that /select-k can try at each number of clusters."""


class BaseClusterRequest(MethodRequest):
    labels_true: LabelsTrue = None
    save_as: SaveAs = None
    refit: Literal["continue", "fresh"] = Field(
        "continue",
        description="With `save_as` of a name that exists: `continue` keeps the live version's "
        "clusters under `auto`, `ensemble` and k-means, moved to fit the new rows, unless the rows "
        "plainly call for others. `fresh` starts again.",
    )
    scores: bool = Field(True, description="`false` skips the scores, which take time.")
    sample_size: SampleSize = DEFAULT_SAMPLE_SIZE
    include: list[Part] = Field(
        [],
        fail_fast=True,
        description="Costly parts to add to the result. `probabilities` are the mixtures', "
        "`strengths` are HDBSCAN's, and `levels` are `auto`'s.",
    )
    max_rules: int | None = Field(
        None, ge=2, le=200, description="The most `rules`. Default: three for each cluster."
    )


class KMeansRequest(BaseClusterRequest, Swept):
    """k-means: round clusters of about one spread."""

    method: Literal["kmeans"] = Field("kmeans", description="The method.")
    n_clusters: NClusters
    init: Literal["k-means++", "random"] | Centers = Field(
        "k-means++",
        description="How to choose the starting centres, or the centres, in the data's units.",
    )
    n_init: Starts | None = Field(
        None,
        description="The number of starts. "
        "Default: 10; 2 on large input with `refine`; 1 when `init` gives the centres.",
    )
    restarts: Literal["best", "average"] = Field(
        "best",
        description="Keep the start with the least inertia, or match the starts' centres one to "
        "one and average them.",
    )
    refine: bool | None = Field(
        None,
        description="Move centres out of local minima. "
        "Default: true, unless `init` gives the centres or `restarts` is `average`.",
    )
    max_iter: Count = Field(300, description="The most iterations of one start.")
    tol: NonNegative = Field(
        1e-4,
        description="Stop when the centres' squared shift is at most this times the columns' mean "
        "variance.",
    )
    min_size: ClusterSize | None = Field(
        None, description="The fewest rows in a cluster, or with `sample_weight` the least weight."
    )
    max_size: ClusterSize | None = Field(
        None, description="The most rows in a cluster, or with `sample_weight` the most weight."
    )
    trim: Trim = "none"
    metric: CenterMetric = "euclidean"
    known_labels: KnownLabels = None


class MiniBatchKMeansRequest(BaseClusterRequest, Swept):
    """Mini-batch k-means: a little worse than k-means, and quicker on many rows."""

    method: Literal["minibatch_kmeans"] = Field(description="The method.")
    n_clusters: NClusters
    batch_size: BatchSize = Field(1024, description="The rows drawn for each step.")
    n_init: Starts = Field(3, description="The number of starts tried on a sample of the rows.")
    max_iter: Count = Field(100, description="The most passes over the data.")
    metric: CenterMetric = "euclidean"


class AffinityPropagationRequest(BaseClusterRequest):
    """Affinity propagation: rows elect examples among themselves. It often makes many clusters."""

    method: Literal["affinity_propagation"] = Field(description="The method.")
    damping: Damping | None = Field(
        None,
        description="The share of each message kept from one iteration to the next. "
        "Default: 0.5, raised if the messages do not settle.",
    )
    preference: float | Annotated[list[float], StopAtFirstFault] | None = Field(
        None,
        description="How readily a row becomes an exemplar: one value, or one for each row. "
        "Higher gives more clusters. Default: the median similarity.",
    )
    max_iter: Count = Field(200, description="The most iterations at one damping.")
    convergence_iter: Count = Field(
        15, description="Stop when the exemplars have stood for this many iterations."
    )
    affinity: Literal["euclidean", "precomputed"] = Field(
        "euclidean",
        description="`euclidean` is the negative squared distance. "
        "With `precomputed`, `data` is the matrix of similarities.",
    )

    def point_metric(self) -> Metric:
        return SIMILARITY if self.affinity == "precomputed" else EUCLIDEAN


class GraphRequest(BaseClusterRequest):
    def point_metric(self) -> Metric:
        # With another `metric`, the method refuses the two together.
        is_graph = (vars(self)["affinity"], vars(self)["metric"]) == ("precomputed", "euclidean")
        return ADJACENCY if is_graph else super().point_metric()


class SpectralRequest(GraphRequest, Swept):
    """Spectral: follows chains of neighbours, so clusters may have any shape."""

    method: Literal["spectral"] = Field(description="The method.")
    n_clusters: NClusters
    affinity: Affinity = Field(
        "adaptive",
        description="The graph. `adaptive` is a neighbour graph with locally scaled weights. "
        "With `precomputed`, `data` is the adjacency matrix.",
    )
    n_neighbors: Several | None = Field(
        None, description="For the two neighbour graphs. Default: 10, or fewer on few rows."
    )
    gamma: Positive | None = Field(
        None,
        description="For `rbf`, whose weights are exp(-gamma * distance²). "
        "Default: from the distances between neighbours.",
    )
    neighbors: Neighbors = "auto"
    metric: CenterMetric = "euclidean"


class LeidenRequest(GraphRequest):
    """Leiden: the communities of the graph of neighbours. It suits embeddings and text."""

    method: Literal["leiden"] = Field(description="The method.")
    resolution: Resolution | None = Field(
        None,
        description="Higher gives more clusters. Give this, `n_clusters` or neither. "
        "Default: the one whose clusters stand apart best, or 1 for a given graph.",
    )
    n_clusters: Count | None = Field(None, description="The number of clusters to make.")
    n_neighbors: Count | None = Field(
        None,
        description="The other rows that each is linked to. Default: 15, or fewer on few rows.",
    )
    affinity: Literal["nearest_neighbors", "precomputed"] = Field(
        "nearest_neighbors",
        description="The graph. With `precomputed`, `data` is the adjacency matrix.",
    )
    neighbors: Neighbors = "auto"
    metric: RowMetric = "euclidean"


class AgglomerativeRequest(BaseClusterRequest, Swept):
    """Agglomerative: merges the nearest rows, again and again, into a tree."""

    method: Literal["agglomerative"] = Field(description="The method.")
    n_clusters: Count | None = Field(
        None, description="The number of clusters to make. Give this or `distance_threshold`."
    )
    distance_threshold: NonNegative | None = Field(
        None, description="Clusters this far apart, or further, are not merged."
    )
    linkage: Linkage = Field(
        "ward",
        description="The distance between two clusters. `ward` and `centroid` are Euclidean only.",
    )
    metric: RowMetric = "euclidean"


class GaussianMixtureRequest(BaseClusterRequest, Swept):
    """Gaussian mixture: stretched or overlapping clusters, each with its own spread."""

    method: Literal["gaussian_mixture"] = Field(description="The method.")
    n_clusters: NClusters
    covariance_type: CovarianceType = Field(
        "full",
        description="Each cluster's shape: its own (`full`), one for all (`tied`), along the "
        "columns (`diag`), or round (`spherical`).",
    )
    n_init: Starts = Field(1, description="The number of starts. The first is from k-means.")
    max_iter: Count = Field(100, description="The most iterations of one start.")
    tol: NonNegative = Field(
        1e-3, description="Stop when the mean log-likelihood gains less than this."
    )
    reg_covar: Regularization = Field(
        1e-6,
        description="Added to each cluster's variances, as a share of each column's spread².",
    )
    trim: Trim = "none"
    metric: CenterMetric = "euclidean"


class KMedoidsRequest(BaseClusterRequest, Swept):
    """k-medoids: each cluster has a real row as its centre, under any distance."""

    method: Literal["kmedoids"] = Field(description="The method.")
    n_clusters: NClusters
    n_init: Starts | None = Field(
        None, description="The number of starts. Default: 10 on 1,000 rows, and fewer on more."
    )
    max_iter: Count = Field(100, description="The most passes over the rows in one start.")
    metric: RowMetric = "euclidean"


class LatentClassRequest(BaseClusterRequest, Swept):
    """Latent classes: a mixture over numbers and categories, in which a gap is no value."""

    method: Literal["latent_class"] = Field(description="The method.")
    n_clusters: NClusters
    n_init: Starts = Field(5, description="The number of starts. The first is from k-means.")
    max_iter: Count = Field(500, description="The most iterations of one start.")
    tol: NonNegative = Field(
        1e-5, description="Stop when the mean log-likelihood gains less than this."
    )
    trim: Trim = "none"


class DbscanRequest(BaseClusterRequest):
    """DBSCAN: joins rows that lie within one radius, and leaves the rest as noise."""

    method: Literal["dbscan"] = Field(description="The method.")
    eps: Positive | None = Field(
        None,
        description="Rows this close are neighbours. "
        "Default: the knee of the sorted radii that hold twice `min_samples` rows.",
    )
    min_samples: Count | None = Field(
        None,
        description="The neighbours, itself included, that make a row the core of a cluster. "
        "Default: 5, or fewer on few rows. With no `eps`, more where most rows repeat.",
    )
    neighbors: Neighbors = "exact"
    metric: RowMetric = "euclidean"


class HdbscanRequest(BaseClusterRequest):
    """HDBSCAN: finds dense regions, and leaves stray rows out as noise."""

    method: Literal["hdbscan"] = Field(description="The method.")
    min_cluster_size: Several | None = Field(
        None,
        description="The fewest rows in a cluster. Default: 5, or fewer on few rows, or more "
        "where most rows repeat.",
    )
    min_samples: Count | None = Field(
        None,
        description="The neighbours, itself included, that measure a row's density. More makes "
        "more noise. Default: `min_cluster_size`.",
    )
    cluster_selection_method: Literal["eom", "leaf"] = Field(
        "eom", description="Keep the most lasting clusters (`eom`), or the finest (`leaf`)."
    )
    allow_single_cluster: bool = Field(False, description="Let all the rows be one cluster.")
    neighbors: Neighbors = "exact"
    metric: RowMetric = "euclidean"


class ValleysRequest(BaseClusterRequest):
    """Density valleys: parts the rows where they thin out, into clusters of any shape."""

    method: Literal["valleys"] = Field(description="The method.")
    n_neighbors: DensityScale | None = Field(
        None,
        description="The rows that measure density. Fewer see narrower gaps, and more see through "
        "noise. Default: 16, or fewer on few rows.",
    )
    neighbors: Neighbors = "auto"
    metric: CenterMetric = "euclidean"


class EnsembleRequest(BaseClusterRequest):
    """Ensemble: the vote of many fits of k-means and Leiden, or boundaries that are proven."""

    method: Literal["ensemble"] = Field(description="The method.")
    n_clusters: NClusters
    neighbors: Neighbors = "auto"
    metric: AutoMetric = "euclidean"


class AutoRequest(BaseClusterRequest):
    """Automatic: tries several methods, and tests whether there are clusters at all."""

    # A body with `n_clusters` and no `method` is one for k-means.
    model_config = ConfigDict(json_schema_extra={"dependentRequired": {"n_clusters": ["method"]}})

    method: Literal["auto"] = Field(
        "auto", description="The method. With neither it nor `n_clusters`, `prepare` is `auto` too."
    )
    n_clusters: Count | None = Field(
        None, description="The number of clusters to make. Default: what the evidence favours."
    )
    k_min: Count | None = Field(None, description="The fewest clusters to make.")
    k_max: Count | None = Field(None, description="The most clusters to make.")
    neighbors: Neighbors = "auto"
    metric: AutoMetric = "euclidean"
    known_labels: KnownLabels = None
