"""What /predict, /transform and /drift share: rows for a saved model, a part at a time."""

from collections.abc import Callable
from typing import Any

from app.core.cluster.predictor import Predictor
from app.core.errors import Message, renumbering
from app.core.preprocessing.features import Features
from app.core.preprocessing.substitutions import Substitutions
from app.core.types import Progress
from app.errors import InvalidRequestError
from app.formats.table import Name
from app.service.analyses.plan import Plan
from app.service.context import NotQuickError
from app.service.inputs.base import Inputs
from app.service.schemas.models import NewRowsRequest
from app.service.summaries.common import Common, without_features

_QUICK_TEXTS = 100


class NewRowsPlan(Plan[NewRowsRequest]):
    step: Callable[[Features], Any]
    """What it finds in one part's rows. This can be pickled."""

    def __init__(self, inputs: Inputs[NewRowsRequest]) -> None:
        super().__init__(inputs)
        assert inputs.model is not None
        self.model, self._parts = inputs.model, inputs.parts
        has_text = self.model.preprocessor.encoder.of_text.any()
        if inputs.context.quick and self._parts.n_rows > _QUICK_TEXTS and has_text:
            raise NotQuickError
        if self.request.include and inputs.route != "predict":
            cause = "Only `/predict` has `probabilities`."
            message = Message(cause, "Remove `include`.", remedy={"include": []})
            raise InvalidRequestError(message, at=["include"])

    @property
    def shape(self) -> tuple[int, ...]:
        return self._parts.n_rows, len(self.model.preprocessor.encoder.names)

    def each_part(
        self, work: Callable[[slice, Features], object], progress: Progress, stage: str
    ) -> Common:
        """Give the work each part with its place, and return the result's common fields."""
        (n_rows, width), substitutions = self.shape, Substitutions()
        if isinstance(self.model.fit, Predictor) and self.model.fit.mixture is not None:
            width = max(width, len(self.model.cluster_ids))
        index: list[Name] = []
        for rows, part in self._parts.split(width):
            progress(rows.start / n_rows, stage)
            with renumbering(rows.start.__add__):
                work(rows, features := self.model.features(part))
            substitutions += features.substitutions
            index += part.index or ()
        common = self.common(n_rows, substitutions)
        if index:
            common["index"] = index
        return common

    def common(self, n_rows: int, substitutions: Substitutions) -> Common:
        fitted, header = self.model.preprocessor, self.model.header
        of_rows = substitutions.notices(fitted.encoder, fitted.metric, are_new=True)
        n_used = n_rows - substitutions.n_dropped
        common = without_features(self.request, n_used, [*self.inputs.notices, *of_rows])
        common["features"], common["parameters"] = header.features, header.parameters
        return common
