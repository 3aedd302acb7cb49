"""POST /models/{name}/predict and /transform."""

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from app.core.cluster.predictor import NOISE, Predictor
from app.core.errors import Message, quote, renumbering
from app.core.points import require_measurable
from app.core.preprocessing.features import Features
from app.core.reduction.transformers import NeighborMap, Projection
from app.core.types import Ints, Progress
from app.errors import InvalidRequestError
from app.service.analyses.new_rows import NewRowsPlan
from app.service.inputs.base import Inputs
from app.service.schemas.base import Result
from app.service.schemas.models import NewRowsRequest, PredictResult, TransformResult
from app.service.summaries.common import Common

PerRow = dict[str, Any]
"""A result's fields that are arrays with an entry for each row."""


class PerRowPlan(NewRowsPlan):
    stage: str
    width: int
    """The numbers that its step gives for a row."""

    def run(self, progress: Progress) -> Result:
        return self.answer(*self.for_each_row(progress))

    @abstractmethod
    def answer(self, per_row: PerRow, common: Common) -> Result: ...

    def for_each_row(self, progress: Progress) -> tuple[PerRow, Common]:
        """A row that is dropped gets None."""
        whole: PerRow = {}
        is_answered = np.zeros(self._parts.n_rows, bool)

        def fill(rows: slice, features: Features) -> None:
            kept = features.table_rows(slice(None))
            is_answered[rows][kept] = True
            for name, part in self.step(features).items():
                if name not in whole:
                    whole[name] = np.empty((self._parts.n_rows, *part.shape[1:]), part.dtype)
                whole[name][rows][kept] = part

        common = self.each_part(fill, progress, self.stage)
        dropped = np.flatnonzero(~is_answered).tolist()
        for name in whole if dropped else ():
            whole[name] = values = whole[name].tolist()
            for row in dropped:
                values[row] = None
        return whole, common

    def _require_room(self) -> None:
        """Of all that the work needs, only its answer grows with the rows."""
        n_rows, at = self._parts.n_rows, self.inputs.table.path()
        work, hint = f"The answer for {n_rows:,} rows", "Send the rows in smaller batches."
        self.inputs.context.limits.require_memory(8 * self.width * n_rows, work, hint, at)


class PredictPlan(PerRowPlan):
    stage = "predicting"

    def __init__(self, inputs: Inputs[NewRowsRequest]) -> None:
        super().__init__(inputs)
        predictor, ids, has_odds = (
            self.model.fit,
            self.model.cluster_ids,
            bool(self.request.include),
        )
        assert isinstance(predictor, Predictor)
        if has_odds and predictor.mixture is None:
            message = Message(
                f"Model {quote(self.model.version.name)} is no mixture, so it has no "
                "`probabilities`.",
                "Remove them, or fit gaussian_mixture or latent_class.",
                remedy={"include": []},
            )
            raise InvalidRequestError(message, at=["include"])
        self.step, self.width = (
            partial(predicted, predictor, ids, has_odds),
            3 + len(ids) * has_odds,
        )
        self._require_room()

    def answer(self, per_row: PerRow, common: Common) -> PredictResult:
        model = self.model
        return PredictResult(
            kind="predict",
            model=model.reference,
            **per_row,
            **common,
            cluster_names=model.cluster_names,
            cluster_ids=model.cluster_ids,
        )


def predicted(predictor: Predictor, ids: Ints, with_probabilities: bool, rows: Features) -> PerRow:
    if not len(rows.values):
        none = {"labels": ids[:0], "distances": np.empty(0), "outliers": np.empty(0, bool)}
        return none | ({"probabilities": np.empty((0, len(ids)))} if with_probabilities else {})
    values, gaps = rows.for_metric(), rows.gaps_in_values
    undated = None if rows.undated is None else rows.for_metric(rows.undated)
    with renumbering(rows.table_rows):
        found = predictor.predict(values, gaps, undated)
    labels = np.append(ids, NOISE)[found.clusters]
    answer: PerRow = {"labels": labels, "distances": found.distances, "outliers": found.outliers}
    if with_probabilities:
        answer["probabilities"] = predictor.probabilities(values, gaps)
    return answer


class TransformPlan(PerRowPlan):
    stage = "transforming"

    def __init__(self, inputs: Inputs[NewRowsRequest]) -> None:
        super().__init__(inputs)
        fit = self.model.fit
        assert isinstance(fit, Projection | NeighborMap)
        self.step, self.width = partial(placed, fit), n_axes(fit)
        self._require_room()

    def answer(self, per_row: PerRow, common: Common) -> TransformResult:
        return TransformResult(kind="transform", model=self.model.reference, **per_row, **common)


def n_axes(fit: Projection | NeighborMap) -> int:
    return len(fit.forward) if isinstance(fit, Projection) else int(fit.coordinates.shape[1])


def placed(fit: Projection | NeighborMap, rows: Features) -> PerRow:
    if not len(rows.values):
        return {"embedding": np.empty((0, n_axes(fit)))}
    values = rows.for_metric()
    with renumbering(rows.table_rows):
        measurable = require_measurable(values) if isinstance(fit, Projection) else values
        return {"embedding": fit.transform(measurable)}
