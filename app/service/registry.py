"""Every method, and what it can do. Whatever lists, refuses or runs methods reads this."""

import functools
import pkgutil
from dataclasses import dataclass, fields
from typing import Any, Literal

from app.service.endpoints import Mode
from app.service.schemas import cluster, reduce
from app.service.schemas.base import MethodRequest, method_name


@dataclass(frozen=True)
class Method:
    schema: type[MethodRequest]
    path: str
    """Its estimator's module in `app.core`, and class. The server's process never imports it."""
    title: str
    """Its name within a sentence."""
    cost: Literal["linear", "quadratic"] = "quadratic"
    """How its time grows with the rows, which decides the queue that a job joins."""
    mode: Mode = "sync"
    extras: tuple[str, ...] = ()
    """What it alone offers, as `include` or as a plot."""

    @property
    def name(self) -> str:
        return method_name(self.schema)

    @property
    def select_k(self) -> bool:
        return issubclass(self.schema, cluster.Swept)

    @functools.cached_property
    def estimator(self) -> Any:
        return pkgutil.resolve_name(f"app.core.{self.path}")

    def build(self, request: MethodRequest) -> Any:
        """Return the estimator, with each parameter from the request's field of that name."""
        names = (parameter.name for parameter in fields(self.estimator))
        return self.estimator(**{name: getattr(request, name) for name in names})


# The first of each is its endpoint's default.
CLUSTERERS = (
    Method(cluster.KMeansRequest, "cluster.kmeans:KMeans", "k-means", cost="linear"),
    Method(
        cluster.MiniBatchKMeansRequest,
        "cluster.minibatch_kmeans:MiniBatchKMeans",
        "mini-batch k-means",
        cost="linear",
    ),
    Method(
        cluster.AffinityPropagationRequest,
        "cluster.affinity_propagation:AffinityPropagation",
        "affinity propagation",
    ),
    Method(cluster.SpectralRequest, "cluster.spectral:Spectral", "spectral"),
    Method(
        cluster.AgglomerativeRequest,
        "cluster.agglomerative:Agglomerative",
        "agglomerative",
        extras=("dendrogram",),
    ),
    Method(
        cluster.GaussianMixtureRequest,
        "cluster.gaussian_mixture:GaussianMixture",
        "Gaussian mixture",
        extras=("probabilities",),
    ),
    Method(cluster.KMedoidsRequest, "cluster.kmedoids:KMedoids", "k-medoids"),
    Method(
        cluster.LatentClassRequest,
        "cluster.latent_class:LatentClass",
        "latent classes",
        extras=("probabilities",),
    ),
    Method(cluster.DbscanRequest, "cluster.dbscan:Dbscan", "DBSCAN"),
    Method(cluster.HdbscanRequest, "cluster.hdbscan:Hdbscan", "HDBSCAN", extras=("strengths",)),
    Method(cluster.LeidenRequest, "cluster.leiden:Leiden", "Leiden"),
    Method(cluster.ValleysRequest, "cluster.valleys:Valleys", "valleys"),
    Method(cluster.EnsembleRequest, "selection.auto:Ensemble", "ensemble"),
    Method(cluster.AutoRequest, "selection.auto:Auto", "auto", extras=("levels",)),
)
REDUCERS = (
    Method(reduce.PcaRequest, "reduction.pca:Pca", "PCA", cost="linear", extras=("scree",)),
    Method(reduce.TsneRequest, "reduction.tsne:Tsne", "t-SNE", mode="async"),
    Method(reduce.UmapRequest, "reduction.umap:Umap", "UMAP", mode="async"),
)
METHODS = {method.name: method for method in (*CLUSTERERS, *REDUCERS)}
