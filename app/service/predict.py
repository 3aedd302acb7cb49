"""POST /models/{name}/predict and /transform."""

from typing import Any

import numpy as np

from app.core.cluster.predictor import NOISE, Predictor
from app.core.errors import quote
from app.core.points import require_measurable
from app.core.preprocessing.preprocessor import Prepared
from app.core.reduction.transformers import NeighborMap, Projection
from app.core.types import Progress
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service.new_rows import NewRowsPlan
from app.service.schemas.models import PredictResult, TransformResult, if_named


class PredictPlan(NewRowsPlan):
    @property
    def _predictor(self) -> Predictor:
        assert isinstance(self.model.fit, Predictor)
        return self.model.fit

    def _check(self) -> None:
        if self.request.include and self._predictor.mixture is None:
            raise InvalidRequestError(
                f"Model {quote(self.model.version.name)} is no mixture, so it has no "
                "`probabilities`. Remove them, or fit gaussian_mixture or latent_class.",
                at=["include"],
            )
        self._require_room(3 + len(self.model.cluster_ids) * bool(self.request.include))

    def run(self, progress: Progress) -> PredictResult:
        model, predictor, n_rows = self.model, self._predictor, self.rows().n_rows
        labels, distances = np.empty(n_rows, np.int64), np.empty(n_rows)
        outliers, numbers = np.empty(n_rows, bool), np.append(model.cluster_ids, NOISE)
        optional: dict[str, Any] = {}
        if self.request.include:
            optional["cluster_ids"] = model.cluster_ids
            optional["probabilities"] = np.empty((n_rows, len(model.cluster_ids)))

        def predict(rows: slice, _: Table, prepared: Prepared) -> None:
            values, gaps, _substitutions = prepared
            found = predictor.predict(values, gaps)
            labels[rows], distances[rows] = numbers[found.clusters], found.distances
            outliers[rows] = found.outliers
            if optional:
                optional["probabilities"][rows] = predictor.probabilities(values, gaps)

        common = self.each_part(predict, progress, "predicting")
        return PredictResult(
            kind="predict",
            model=model.reference,
            labels=labels,
            distances=distances,
            outliers=outliers,
            **if_named(model.cluster_names),
            **common,
            **optional,
        )


class TransformPlan(NewRowsPlan):
    @property
    def _width(self) -> int:
        fit = self.model.fit
        assert isinstance(fit, Projection | NeighborMap)
        return len(fit.forward) if isinstance(fit, Projection) else int(fit.coordinates.shape[1])

    def _check(self) -> None:
        super()._check()
        self._require_room(self._width)

    def run(self, progress: Progress) -> TransformResult:
        fit, embedding = self.model.fit, np.empty((self.rows().n_rows, self._width))
        assert isinstance(fit, Projection | NeighborMap)

        def transform(rows: slice, _: Table, prepared: Prepared) -> None:
            values = prepared.values
            embedding[rows] = fit.transform(
                require_measurable(values) if isinstance(fit, Projection) else values
            )

        common = self.each_part(transform, progress, "transforming")
        return TransformResult(
            kind="transform", model=self.model.reference, embedding=embedding, **common
        )
