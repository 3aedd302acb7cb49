"""The keyword arguments of each call, which are the fields of the service's requests."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

Names = Iterable[Hashable]
PerRow = str | int | Iterable[Any]
"""The name of a column, or a value for each row, in the rows' order."""
Metric = Literal[
    "euclidean", "manhattan", "cosine", "precomputed", "chebyshev", "gower", "haversine", "dtw"
]
Linkage = Literal["ward", "single", "complete", "average", "centroid"]
Neighbors = Literal["auto", "exact", "approximate"]
ColumnType = str | Mapping[str, Sequence[Any]]
"""The name of a type, or `{"ordinal": levels}`."""


class FileOptions(TypedDict, total=False):
    """How to read a file, where that is not to be detected."""

    delimiter: str
    decimal: Literal[".", ","]
    header: bool
    encoding: str
    sheet: str
    na_values: str | float | Iterable[str | float] | Mapping[Any, Iterable[str | float]]
    """For a file. A fit also takes them by column, for data of any kind."""


class RowsOptions(FileOptions, total=False):
    columns: Names | None
    dataset: str | None
    id_column: Hashable


class PredictOptions(RowsOptions, total=False):
    include: Sequence[Literal["probabilities"]]


class DataOptions(RowsOptions, total=False):
    prepare: Literal["none", "auto"]
    features: Names | None
    exclude: Names | None
    types: Mapping[Any, ColumnType] | None
    transforms: Mapping[Any, Literal["none", "log", "quantile"]] | None
    column_weights: Mapping[Any, float] | None
    sample_weight: PerRow | None
    describe: Names | None
    text_encoder: Literal["tfidf", "model"] | None
    stop_words: Iterable[str] | None
    group_by: Hashable
    pivot: Mapping[str, Hashable] | None
    window: float | None
    missing: Literal["error", "drop", "mean", "median", "impute", "keep"]
    scale: Literal["none", "standard", "minmax", "robust", "rows", "balanced", "counts"]
    pca: float | None
    random_state: int


class ClusterOptions(DataOptions, total=False):
    method: Literal[
        "auto",
        "kmeans",
        "minibatch_kmeans",
        "affinity_propagation",
        "spectral",
        "agglomerative",
        "gaussian_mixture",
        "kmedoids",
        "latent_class",
        "dbscan",
        "hdbscan",
        "leiden",
        "valleys",
        "ensemble",
    ]
    n_clusters: int | None
    k_min: int | None
    k_max: int | None
    metric: Metric
    save_as: str | None
    refit: Literal["continue", "fresh"]
    labels_true: PerRow | None
    known_labels: PerRow | None
    max_rules: int | None
    scores: bool
    sample_size: int | None
    include: Sequence[str]
    """The names of the result's fields that are computed on request."""
    affinity: Literal["euclidean", "precomputed", "nearest_neighbors", "adaptive", "rbf"]
    allow_single_cluster: bool
    batch_size: int
    cluster_selection_method: Literal["eom", "leaf"]
    convergence_iter: int
    covariance_type: Literal["full", "tied", "diag", "spherical"]
    damping: float | None
    distance_threshold: float | None
    eps: float | None
    gamma: float | None
    init: Literal["k-means++", "random"] | Iterable[Iterable[float]]
    linkage: Linkage
    max_iter: int
    max_size: float | None
    min_cluster_size: int | None
    min_samples: int | None
    min_size: float | None
    n_init: int | None
    n_neighbors: int | None
    neighbors: Neighbors
    preference: float | Iterable[float] | None
    refine: bool | None
    reg_covar: float
    resolution: float | None
    restarts: Literal["best", "average"]
    tol: float
    trim: Literal["none", "outliers"]


class ReduceOptions(DataOptions, total=False):
    method: Literal["pca", "tsne", "umap"]
    n_components: float | None
    metric: Metric
    save_as: str | None
    labels: PerRow | None
    include: Sequence[Literal["covariance", "reconstruction"]]
    early_exaggeration: float
    init: Literal["pca", "random"] | None
    learning_rate: float | Literal["auto"]
    max_iter: int
    min_dist: float
    n_neighbors: int | None
    neighbors: Neighbors
    perplexity: float | None
    whiten: bool


class SelectKOptions(DataOptions, total=False):
    method: Literal[
        "kmeans",
        "minibatch_kmeans",
        "spectral",
        "agglomerative",
        "gaussian_mixture",
        "kmedoids",
        "latent_class",
    ]
    k_min: int
    k_max: int | None
    criterion: Literal[
        "consensus",
        "elbow_ratio",
        "silhouette",
        "calinski_harabasz",
        "davies_bouldin",
        "gap",
        "bic",
        "stability",
    ]
    metric: Metric
    linkage: Linkage | None
    neighbors: Neighbors
    sample_size: int | None


class EvaluateOptions(DataOptions, total=False):
    labels_true: PerRow | None
    metric: Metric
    save_as: str | None
    noise_label: int | str | None
    sample_size: int | None
    include: Sequence[Literal["silhouette_samples", "contingency", "profiles", "breakdowns"]]
