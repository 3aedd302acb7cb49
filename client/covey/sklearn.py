"""Covey as scikit-learn estimators. They need the extra `covey-client[sklearn]`.

A fitted estimator holds its own model, and leaves nothing on the service between calls.
"""

import functools
import os
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

from covey import options
from covey.clients import Client
from covey.errors import CoveyError
from covey.kinds import is_of

try:
    import numpy as np
    from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("covey.sklearn needs scikit-learn: install covey-client[sklearn].") from error

_starting = threading.Lock()


@functools.cache
def _local_client(_process_id: int) -> Client:
    """A forked child cannot share its parent's connections."""
    return Client.local()


class _Estimator(BaseEstimator):
    _fields: ClassVar[frozenset[str]]
    _options: dict[str, Any]
    client: Client | None
    result_: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(super().get_params(deep)) | self._options

    def set_params(self, **params: Any) -> Self:
        """Any field of the request may be set, and `fit` refuses a name that is none."""
        named = set(self._get_param_names())
        self._options = self._options | {k: v for k, v in params.items() if k not in named}
        super().set_params(**{k: v for k, v in params.items() if k in named})
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no address and no key."""
        return dict(super().__getstate__()) | {"client": None}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.input_tags.pairwise = self._is_pairwise
        return tags

    @property
    def _is_pairwise(self) -> bool:
        return "precomputed" in (self._options.get("metric"), self._options.get("affinity"))

    def _request(self) -> dict[str, Any]:
        """A parameter that is None takes the service's default."""
        given = {k: v for k, v in self.get_params(deep=False).items() if v is not None}
        given.pop("client", None)
        if self._is_pairwise:
            given["prepare"] = "none"
        if isinstance(seed := given.get("random_state"), np.random.RandomState):
            given["random_state"] = seed.randint(2**31)
        return given

    def _table(self, table: Any, *, is_fit: bool) -> Any:
        """A frame keeps its text and its dates, for Covey to prepare."""
        if not is_fit:
            check_is_fitted(self)
        is_frame = is_of(table, "pandas", "DataFrame") or is_of(table, "polars", "DataFrame")
        checks = {
            "accept_sparse": "csr",
            "ensure_all_finite": "allow-nan",
            "ensure_min_samples": 1 + is_fit,
        }
        return validate_data(self, table, reset=is_fit, skip_check_array=is_frame, **checks)

    def _fit(self, call: str, table: Any) -> Any:
        if unknown := sorted(self._options.keys() - (self._fields - {"save_as", "dataset"})):
            raise ValueError(f"Invalid parameter {unknown[0]!r} for {type(self).__name__}.")
        table, request = self._table(table, is_fit=True), self._request()
        with self._service() as (client, name, file):
            if self._is_pairwise:
                self._archive = None
                return getattr(client, call)(table, **request)
            result = getattr(client, call)(table, **request, save_as=name)
            try:
                client.export_model(name, file)
            finally:
                client.delete_model(name)
            self._archive = file.read_bytes()
        return result

    def _apply(self, call: str, table: Any) -> Any:
        table = self._table(table, is_fit=False)
        if self._archive is None:
            raise ValueError("A fit of a precomputed matrix cannot be applied to new rows.")
        with self._service() as (client, name, file):
            file.write_bytes(self._archive)
            client.import_model(name, file)
            try:
                return getattr(client, call)(name, table)
            finally:
                client.delete_model(name)

    @contextmanager
    def _service(self) -> Iterator[tuple[Client, str, Path]]:
        """Yield the client, a free name for a model, and a path for its archive."""
        with _starting:
            client = self.client or _local_client(os.getpid())
        with tempfile.TemporaryDirectory() as folder:
            try:
                yield client, f"sklearn-{uuid.uuid4().hex}", Path(folder, "model.covey")
            except CoveyError as error:
                if error.status == 422:
                    raise ValueError(error.detail) from error
                raise


class Clusterer(ClusterMixin, _Estimator):
    """Takes the fields of `/cluster`. With `client=None`, one local service is shared.

    Noise, and a row that could not be used, get the label -1.
    """

    _fields = frozenset(options.ClusterOptions.__annotations__)

    def __init__(
        self,
        method: str = "auto",
        *,
        n_clusters: int | None = None,
        prepare: str = "auto",
        random_state: Any = None,
        client: Client | None = None,
        **fields: Any,
    ) -> None:
        self.method, self.n_clusters, self.prepare = method, n_clusters, prepare
        self.random_state, self.client, self._options = random_state, client, fields

    def fit(self, X: Any, y: object = None) -> Self:
        self.result_ = self._fit("cluster", X)
        self.labels_, centers = _labels(self.result_), self.result_.centroids
        self.cluster_centers_ = None if centers is None else np.array(centers, float)
        return self

    def predict(self, X: Any) -> Any:
        return _labels(self._apply("predict", X))

    def score(self, X: Any, y: object = None) -> float:
        """Return the silhouette of the predicted labels, which is 0 for one cluster."""
        labels, table = self.predict(X), self._table(X, is_fit=False)
        shared = options.EvaluateOptions.__annotations__.keys() - {"include", "labels_true"}
        request = {k: v for k, v in self._request().items() if k in shared}
        if len(set(labels) - {-1}) < 2:
            return 0.0
        with self._service() as (client, _, _):
            return client.evaluate(table, labels, **request).scores["silhouette"] or 0.0


class Reducer(TransformerMixin, _Estimator):
    """Takes the fields of `/reduce`. With `client=None`, one local service is shared."""

    _fields = frozenset(options.ReduceOptions.__annotations__)

    def __init__(
        self,
        method: str = "pca",
        *,
        n_components: float | None = None,
        prepare: str = "auto",
        random_state: Any = None,
        client: Client | None = None,
        **fields: Any,
    ) -> None:
        self.method, self.n_components, self.prepare = method, n_components, prepare
        self.random_state, self.client, self._options = random_state, client, fields

    def fit(self, X: Any, y: object = None) -> Self:
        self.result_ = self._fit("reduce", X)
        self.n_components_ = len(next(filter(None, self.result_["embedding"])))
        self.embedding_ = self._coordinates(self.result_)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        return self.fit(X).embedding_.copy()

    def transform(self, X: Any) -> Any:
        return self._coordinates(self._apply("transform", X))

    def get_feature_names_out(self, input_features: object = None) -> Any:
        check_is_fitted(self)
        stem = "pc" if self.result_.method == "pca" else self.result_.method
        return np.array([f"{stem}{axis + 1}" for axis in range(self.n_components_)], object)

    def _coordinates(self, result: Any) -> Any:
        return np.array(
            [row or [np.nan] * self.n_components_ for row in result["embedding"]], float
        )


def _labels(result: Any) -> Any:
    return np.array([-1 if label is None else label for label in result["labels"]], np.int64)
