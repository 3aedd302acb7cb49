"""POST /reduce."""

from typing import Any

import numpy as np

from app.core.reduction.base import Embedding, Reducer
from app.core.reduction.pca import PcaEmbedding, degrees_of_freedom
from app.core.types import Floats, Progress
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service import labelling
from app.service.context import Context
from app.service.data import BYTES_PER_RESULT_NUMBER, Data
from app.service.models import saving
from app.service.plan import Plan, own_fields, resolved_by
from app.service.registry import METHODS
from app.service.schemas.reduce import BaseReduceRequest, FeatureVariance, PcaRequest, ReduceResult


class ReducePlan(Plan):
    request: BaseReduceRequest
    data: Data

    def __init__(self, request: BaseReduceRequest, table: Table, context: Context) -> None:
        self.request, self.table, self._context = request, table, context
        self.method = METHODS[request.method]
        if isinstance(request, PcaRequest) and request.pca is not None:
            raise InvalidRequestError(
                "`pca` reduces the data before another method. For PCA itself, use `n_components`.",
                at=["pca"],
            )
        if request.labels is not None:
            self.labels = labelling.read(request.labels, table, "labels")
        self.data = data = Data(request, table, context)
        if request.save_as is not None:
            saving.check(data)
        self.estimator: Reducer = self.method.build(request)
        self.estimator.check(data.points)

        n_rows, n_columns = data.points.values.shape
        sizes = {"covariance": n_columns**2, "reconstruction": n_rows * n_columns}
        self._included = set(request.include) if isinstance(request, PcaRequest) else set()
        n_bytes = BYTES_PER_RESULT_NUMBER * sum(sizes[part] for part in self._included)
        data.require_memory(
            lambda points: self.estimator.memory(points) + n_bytes,
            f"Method {request.method}",
            "Leave out `include`, or send less data." if self._included else "Send less data.",
        )

    def run(self, progress: Progress) -> ReduceResult:
        return self.result_of(self.estimator.fit(self.data.points, progress))

    def result_of(self, fit: Embedding) -> ReduceResult:
        request, data = self.request, self.data
        common = self.common(len(data.points), fit.notices, **resolved_by(fit, self.estimator))
        embedding, own = data.for_all_rows(fit.coordinates), own_fields(fit, ReduceResult)
        if isinstance(fit, PcaEmbedding):
            own |= self._in_callers_units(fit)
        if request.save_as is not None:
            own["model"] = saving.save(request.save_as, fit, data, common, self._context).model
        return ReduceResult(
            kind="reduce", method=request.method, embedding=embedding, **common, **own
        )

    def _in_callers_units(self, pca: PcaEmbedding) -> dict[str, Any]:
        features, projection = self.data.features, pca.projection
        preprocessor, weights = features.preprocessor, self.data.points.row_weights
        freedom = degrees_of_freedom(weights)

        def rebuilt() -> Floats:
            values = projection.inverse_transform(pca.coordinates)
            return preprocessor.inverse_transform(values, features.raw)

        if preprocessor.is_linear:
            mean, units = preprocessor.inverse_transform(projection.mean), preprocessor.scaler.units
            variances, errors = pca.column_variances * units**2, pca.column_errors * units**2
        else:
            mean = np.average(features.raw, axis=0, weights=weights)
            variances = weights @ np.square(features.raw - mean) / freedom
            errors = np.average(
                np.square((features.raw - rebuilt()).clip(-1e150, 1e150)), 0, weights
            )
        parts = {
            "mean": mean,
            "reconstruction_error": np.mean(errors),
            "feature_variances": [
                FeatureVariance(feature=features.names[column], variance=variances[column])
                for column in np.argsort(-variances, kind="stable").tolist()
            ],
        }
        if "covariance" in self._included:
            weighed = pca.points.row_weights
            offsets = pca.points.values - np.average(pca.points.values, axis=0, weights=weighed)
            offsets *= pca.points.unit * np.sqrt(weighed)[:, None]
            parts["covariance"] = offsets.T @ offsets / degrees_of_freedom(weighed)
        if "reconstruction" in self._included:
            parts["reconstruction"] = self.data.for_all_rows(rebuilt())
        return parts
