"""POST /reduce."""

from typing import Any, NamedTuple

import numpy as np

from app.core.errors import Message
from app.core.reduction.base import Embedding, Reducer
from app.core.reduction.pca import PcaEmbedding, degrees_of_freedom
from app.core.types import Floats, Progress
from app.errors import InvalidRequestError
from app.service.analyses import method_memory
from app.service.analyses.plan import Plan, require_savable
from app.service.inputs.base import Inputs
from app.service.inputs.budget import BYTES_PER_RESULT_NUMBER
from app.service.inputs.data import Data
from app.service.models import saving
from app.service.registry import METHODS
from app.service.schemas.reduce import BaseReduceRequest, FeatureVariance, PcaRequest, ReduceResult
from app.service.summaries.common import common_fields, model_facts, own_fields, resolved_by
from app.service.summaries.summary import RowSummary


class Spread(NamedTuple):
    """Of each feature, in the caller's units."""

    mean: Floats
    variances: Floats
    errors: Floats
    """The mean square of what the components leave out."""


class ReducePlan(Plan[BaseReduceRequest]):
    def __init__(self, inputs: Inputs[BaseReduceRequest]) -> None:
        super().__init__(inputs)
        request, method = self.request, METHODS[self.request.method]
        if isinstance(request, PcaRequest) and request.pca is not None:
            message = Message(
                "`pca` reduces the data before another method.",
                "For PCA itself, use `n_components`.",
                remedy={"pca": None, "n_components": request.pca},
            )
            raise InvalidRequestError(message, at=["pca"])
        # Only an export uses the labels, but bad ones are refused now.
        _, data = inputs.labels, inputs.data
        if request.save_as is not None:
            require_savable(data)
        self.estimator: Reducer = method.build(request)
        self._fit = self.estimator.bind(data.points)

        (n_rows, n_columns), budget = data.points.values.shape, data.budget(inputs.context)
        sizes = {"covariance": n_columns**2, "reconstruction": n_rows * n_columns}
        self._included = set(request.include) if isinstance(request, PcaRequest) else set()
        n_bytes = BYTES_PER_RESULT_NUMBER * sum(sizes[part] for part in self._included)
        method_memory.require(budget, method, self.estimator, request)
        budget.require(
            lambda points: self.estimator.memory(points) + n_bytes,
            "`include`",
            "Leave it out.",
            {"include": []},
        )

    def run(self, progress: Progress) -> ReduceResult:
        return self.answer(self._fit(progress), RowSummary.of(self.inputs.data))

    def answer(
        self, fit: Embedding, rows: RowSummary, spread: Spread | None = None
    ) -> ReduceResult:
        """With no `spread`, it is found from the fit and the rows at hand."""
        request, data = self.request, rows.data
        common = common_fields(request, rows, fit.notices, **resolved_by(fit, self.estimator))
        embedding, own = data.for_all_rows(fit.coordinates), own_fields(fit, ReduceResult)
        if isinstance(fit, PcaEmbedding):
            own |= self._of_pca(fit, data, spread or _spread(fit, data))
        if (name := request.save_as) is not None:
            facts, context = model_facts(common, rows) | {"kind": "reduce"}, self.inputs.context
            own["model"] = saving.save(name, fit, data.table, data.features, facts, context).model
        return ReduceResult(
            kind="reduce", method=request.method, embedding=embedding, **common, **own
        )

    def _of_pca(self, pca: PcaEmbedding, data: Data, spread: Spread) -> dict[str, Any]:
        names, variances = data.features.names, spread.variances
        parts = {
            "mean": spread.mean,
            "reconstruction_error": np.mean(spread.errors),
            "feature_variances": [
                FeatureVariance(feature=names[column], variance=variances[column])
                for column in np.argsort(-variances, kind="stable").tolist()
            ],
        }
        if "covariance" in self._included:
            weighed = pca.points.row_weights
            offsets = pca.points.values - np.average(pca.points.values, axis=0, weights=weighed)
            offsets *= pca.points.unit * np.sqrt(weighed)[:, None]
            parts["covariance"] = offsets.T @ offsets / degrees_of_freedom(weighed)
        if "reconstruction" in self._included:
            parts["reconstruction"] = data.for_all_rows(_rebuilt(pca, data))
        return parts


def _spread(pca: PcaEmbedding, data: Data) -> Spread:
    raw, preprocessor, weights = (
        data.features.raw,
        data.features.preprocessor,
        data.points.row_weights,
    )
    if preprocessor.is_linear:
        mean, units = preprocessor.inverse_transform(pca.projection.mean), preprocessor.scaler.units
        return Spread(mean, pca.column_variances * units**2, pca.column_errors * units**2)
    mean = np.average(raw, axis=0, weights=weights)
    variances = weights @ np.square(raw - mean) / degrees_of_freedom(weights)
    errors = np.square((raw - _rebuilt(pca, data)).clip(-1e150, 1e150))
    return Spread(mean, variances, np.average(errors, 0, weights))


def _rebuilt(pca: PcaEmbedding, data: Data) -> Floats:
    values = pca.projection.inverse_transform(pca.coordinates)
    return data.features.preprocessor.inverse_transform(values, data.features.raw)
