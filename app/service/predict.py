"""POST /models/{name}/predict and /transform."""

from functools import partial

import numpy as np

from app.core.cluster.predictor import NOISE, Predictor
from app.core.errors import quote
from app.core.points import require_measurable
from app.core.preprocessing.preprocessor import Prepared
from app.core.reduction.transformers import NeighborMap, Projection
from app.core.types import Progress
from app.errors import InvalidRequestError
from app.service.models.loading import SavedModel
from app.service.new_rows import NewRowsPlan, PerRow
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
        model, include = self.model, self.request.include
        per_row, common = self.for_each_row(
            partial(predicted, model, bool(include)), progress, "predicting"
        )
        return PredictResult(
            kind="predict",
            model=model.reference,
            **per_row,
            **common,
            **if_named(model.cluster_names),
            **({"cluster_ids": model.cluster_ids} if include else {}),
        )


def predicted(model: SavedModel, with_probabilities: bool, prepared: Prepared) -> PerRow:
    predictor, (values, gaps, _) = model.fit, prepared
    assert isinstance(predictor, Predictor)
    found = predictor.predict(values, gaps)
    labels = np.append(model.cluster_ids, NOISE)[found.clusters]
    answer: PerRow = {"labels": labels, "distances": found.distances, "outliers": found.outliers}
    if with_probabilities:
        answer["probabilities"] = predictor.probabilities(values, gaps)
    return answer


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
        per_row, common = self.for_each_row(
            partial(transformed, self.model), progress, "transforming"
        )
        return TransformResult(kind="transform", model=self.model.reference, **per_row, **common)


def transformed(model: SavedModel, prepared: Prepared) -> PerRow:
    fit, values = model.fit, prepared.values
    assert isinstance(fit, Projection | NeighborMap)
    measurable = require_measurable(values) if isinstance(fit, Projection) else values
    return {"embedding": fit.transform(measurable)}
