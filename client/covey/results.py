"""The service's answers. Each field is an attribute, and `raw` is the JSON as it came.

A field with a value for each row is of the table's own kind: on a pandas frame's index, a Polars
series or frame, a NumPy array, or else a list. A field that the answer lacks is None.
"""

import inspect
from collections import Counter
from typing import Any

from covey.display import View
from covey.kinds import Kind

Json = dict[str, Any]
Matrix = list[list[float]]

_COLUMNS = {
    "labels": ("cluster", int),
    "distances": ("distance", float),
    "outliers": ("outlier", bool),
    "silhouette_samples": ("silhouette", float),
    "strengths": ("strength", float),
}
_MATRICES = ("embedding", "map", "probabilities", "reconstruction")


class Answer:
    warnings: list[Json]

    def __init__(self, raw: Json, kind: Kind | None = None) -> None:
        self.raw, kind = raw, kind or Kind()
        declared = (name for base in type(self).__mro__ for name in inspect.get_annotations(base))
        fields = dict.fromkeys(declared) | raw
        for name in _COLUMNS.keys() & raw.keys():
            fields[name] = raw[name] and kind.column(raw[name], *_COLUMNS[name])
        for name in raw.keys() & set(_MATRICES):
            fields[name] = raw[name] and kind.matrix(raw[name], self._column_names(name))
        if "cluster_names" in fields:
            names = fields["cluster_names"] or {}
            fields["cluster_names"] = {int(number): name for number, name in names.items()}
        vars(self).update(fields)

    def __getitem__(self, name: str) -> Any:
        return self.raw[name]

    def __repr__(self) -> str:
        return self._view().as_text(self._messages())

    def _repr_html_(self) -> str:
        return self._view().as_html(self._messages())

    def _view(self) -> View:
        raise NotImplementedError

    def _messages(self) -> list[str]:
        return [warning["message"] for warning in self.warnings or ()]

    def _column_names(self, field: str) -> list[Any]:
        if field in ("probabilities", "reconstruction"):
            return list(self.raw["cluster_ids" if field == "probabilities" else "features"])
        method = "umap" if field == "map" else self.raw["parameters"]["method"]
        width = len(next(filter(None, self.raw[field]), ()))
        return [f"{'pc' if method == 'pca' else method}{axis + 1}" for axis in range(width)]

    def _clusters(self, headline: str, sizes: dict[int, int | None]) -> View:
        names, total = self.raw.get("cluster_names") or {}, sum(filter(None, sizes.values()))
        words = {
            each["cluster"]: each.get("traits", "") + "." for each in self.raw.get("profiles") or ()
        }
        rows = [
            (
                n,
                names.get(str(n)),
                size,
                size and f"{size / total:.0%}",
                words.get(n, ""),
            )
            for n, size in sorted(sizes.items())
        ]
        return View(headline, ("cluster", "name", "rows", "share", "what sets it apart"), rows)


class Result(Answer):
    kind: str
    n_samples: int
    features: list[str]
    index: list[int | str] | None
    parameters: Json
    preparation: list[Json] | None

    job_id: str | None = None
    """The job that computed it, if one did."""
    _request: Any = None

    def __getstate__(self) -> Json:
        """The request holds the caller's whole table."""
        return vars(self) | {"_request": None}


class ClusterResult(Result):
    labels: Any
    method: str
    fit_rows: int | None
    n_clusters: int
    cluster_ids: list[int]
    cluster_names: dict[int, str]
    sizes: list[int]
    centroids: Matrix | None
    scores: dict[str, float | None] | None
    structure: str | None
    confidence: float | None
    firmness: list[float] | None
    verdict: Json | None
    changes: Json | None
    rules: Json | None
    breakdowns: list[Json] | None
    profiles: list[Json] | None
    model: Json | None
    candidates: list[Json] | None
    levels: list[Json] | None
    n_iter: int | None
    converged: bool | None
    inertia: float | None
    bic: float | None
    modularity: float | None
    normalized_cut: float | None
    n_noise: int | None
    medoids: list[int] | None
    exemplars: list[int] | None
    stability: list[float | None] | None
    linkage_matrix: Matrix | None
    silhouette_samples: Any
    probabilities: Any
    strengths: Any
    outliers: Any
    map: Any

    def _view(self) -> View:
        headline = f"{self.n_clusters:,} clusters in {self.n_samples:,} rows, by {self.method}"
        headline += f"; structure: {self.structure}" if self.structure else ""
        sizes: dict[int, int | None] = dict(zip(self.cluster_ids, self.sizes, strict=True))
        return self._clusters(headline, sizes | ({-1: self.n_noise} if self.n_noise else {}))


class SelectKResult(Result):
    best_k: int
    fit_rows: int | None
    labels: Any
    criterion: str
    structure: str | None
    votes: Json
    curve: list[Json]
    centroids: Matrix | None

    def _view(self) -> View:
        headline = f"Best k: {self.best_k}, by {self.criterion}"
        headline += f"; structure: {self.structure}" if self.structure else ""
        names = list(self.curve[0])
        return View(headline, names, [[point.get(n) for n in names] for point in self.curve])


class EvaluateResult(Result):
    scores: dict[str, float | None]
    profiles: list[Json] | None
    breakdowns: list[Json] | None
    contingency: Json | None
    model: Json | None
    cluster_names: dict[int, str]
    silhouette_samples: Any

    def _view(self) -> View:
        return View(
            f"Scores of {self.n_samples:,} rows", ("score", "value"), [*self.scores.items()]
        )


class _Embedded(Result):
    embedding: Any

    def _view(self) -> View:
        if self.raw["embedding"] is None:
            return View(f"{self.n_samples:,} rows were placed. `export` has them.", (), ())
        names = self._column_names("embedding")
        rows = [row or [None] * len(names) for row in self.raw["embedding"][:5]]
        return View(
            f"{self.n_samples:,} rows in {len(names):,} dimensions. The first:", names, rows
        )


class ReduceResult(_Embedded):
    fit_rows: int | None
    method: str
    model: Json | None
    explained_variance: list[float] | None
    explained_variance_ratio: list[float | None] | None
    components: Matrix | None
    mean: list[float] | None
    feature_variances: list[Json] | None
    covariance: Matrix | None
    reconstruction: Any
    reconstruction_error: float | None
    kl_divergence: float | None
    trustworthiness: float | None
    n_iter: int | None


class TransformResult(_Embedded):
    model: Json


class PredictResult(Result):
    labels: Any
    distances: Any
    outliers: Any
    probabilities: Any
    cluster_ids: list[int]
    cluster_names: dict[int, str]
    model: Json

    def _view(self) -> View:
        headline = (
            f"{self.n_samples:,} rows by {self.model['name']}, version {self.model['version']}"
        )
        sizes = Counter(self.raw.get("labels") or ())
        if unlabelled := sizes.pop(None, 0):
            headline += f"; {unlabelled:,} with no label"
        return self._clusters(headline, dict(sizes))


class DriftResult(Result):
    drifted: bool
    summary: str
    clusters: list[Json]
    cluster_names: dict[int, str]
    feature_drift: list[Json]
    outlier_share: float | None
    model: Json

    def _view(self) -> View:
        names = "feature", "score", "drifted", "change"
        return View(self.summary, names, [[each[n] for n in names] for each in self.feature_drift])


class Model(Answer):
    """One version of a saved model."""

    name: str
    version: int
    versions: list[int]
    aliases: dict[str, int]
    kind: str
    method: str
    created_at: str
    n_samples: int
    columns: list[str]
    features: list[str]
    parameters: Json
    cluster_ids: list[int] | None
    cluster_names: dict[int, str]
    sizes: list[int] | None
    centroids: Matrix | None
    profiles: list[Json] | None

    def _view(self) -> View:
        headline = f"{self.name}, version {self.version}: {self.method} on {self.n_samples:,} rows"
        ids = self.cluster_ids or []
        sizes: list[Any] = self.sizes or [None for _ in ids]
        return self._clusters(headline, dict(zip(ids, sizes, strict=True)))
