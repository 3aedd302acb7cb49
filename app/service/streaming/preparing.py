"""Preparing a source's blocks as its sample was, and the account of what that did to them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from app.core.errors import Notice, name_some
from app.core.points import Points
from app.core.preprocessing import missing
from app.core.preprocessing.detection import gaps_of
from app.core.preprocessing.features import Features, constant_columns
from app.core.preprocessing.preprocessor import Preprocessor
from app.core.reduction.pca import Pca
from app.core.streaming import methods, preparation
from app.core.streaming.sums import Additive, Pass
from app.formats.table import Table
from app.service.data import Data
from app.service.preparation import sample_weight
from app.service.schemas.base import DataRequest
from app.service.streaming.passes import Passes, Scan
from app.service.streaming.work import Block

Total = TypeVar("Total")

_COUNTED = ("rows_dropped", "gaps_filled")


@dataclass(frozen=True)
class BlockPreparer:
    preprocessor: Preprocessor
    missing: str
    weight_column: str | None

    @classmethod
    def of(cls, data: Data, request: DataRequest) -> "BlockPreparer":
        assert isinstance(request.sample_weight, str | None)
        return cls(
            data.features.preprocessor, data.preparation.steps.missing, request.sample_weight
        )

    def features(self, table: Table) -> Features:
        weights = sample_weight(self.weight_column, table)
        return Features.like(table, self.preprocessor, self.missing, weights)

    def scan(self, *more: str, width: int = 0) -> Scan:
        encoder = self.preprocessor.encoder
        columns = *self.preprocessor.columns, *filter(None, [self.weight_column]), *more
        return Scan(columns, max(len(encoder.names), width), bool(encoder.of_text.any()))

    def over(self, passes: Passes, width: int = 0) -> Pass[Features]:
        def run(step: Callable[[Features], Total], stage: str) -> Total:
            return passes.total(self.scan(width=width), partial(_on_features, self, step), stage)

        return run

    def over_points(self, passes: Passes, sample: Points, width: int = 0) -> Pass[Points]:
        frame = sample.with_values(sample.values[:0])

        def run(step: Callable[[Points], Total], stage: str) -> Total:
            return self.over(passes, width)(partial(_on_points, frame, step), stage)

        return run


def _on_features(
    preparer: BlockPreparer, step: Callable[[Features], Total], block: Block
) -> Total | None:
    features = preparer.features(block.table)
    return step(features) if len(features.values) else None


def _on_points(frame: Points, step: Callable[[Points], Total], features: Features) -> Total:
    return step(features.points_like(frame))


def refit(data: Data, request: DataRequest, passes: Passes) -> BlockPreparer:
    """Give a sample's data the preprocessor of all the rows."""
    preparer, notices = BlockPreparer.of(data, request), data.features.notices
    fitted, constant = preparation.refitted(
        data.features,
        data.preparation.steps,
        lambda preprocessor: replace(preparer, preprocessor=preprocessor).over(passes),
    )
    notices = [each for each in notices if each.code not in (*_COUNTED, "constant_column")]
    notices += [] if constant is None else constant_columns(fitted.encoder, constant)
    preparer = replace(preparer, preprocessor=fitted)
    features = replace(preparer.features(data.table), notices=notices)
    if request.pca is not None:
        points = features.points()
        alike = methods.same_scatter(points, preparer.over_points(passes, points))
        features = features.with_pca(Pca(request.pca), alike)
    data.use(features)
    return BlockPreparer.of(data, request)


@dataclass(frozen=True)
class MissingCounts(Additive):
    """The rows that were dropped, and the gaps that were filled."""

    n_dropped: int
    n_unmeasurable: int
    gaps: Counter[str]
    filled: missing.Filled

    @classmethod
    def of(cls, features: Features) -> "MissingCounts":
        table, preprocessor, filled = features.table, features.preprocessor, missing.Filled()
        is_clean = features.kept is None and features.gaps is None
        # A gap in text or among categories may be a value of its own.
        names = [n for n in preprocessor.columns if n in table.texts or not is_clean]
        gaps = Counter({name: int(gaps_of(table, name).sum()) for name in names})
        if features.gaps is not None and not preprocessor.ignores_gaps:
            filled = missing.Filled.of(features.gaps, preprocessor.encoder)
        return cls(table.n_rows - len(features.values), features.n_unmeasurable, +gaps, filled)

    def report_in(self, data: Data) -> None:
        features, notices = data.features, list[Notice]()
        if n_rows := self.n_dropped - self.n_unmeasurable:
            strategy = data.preparation.steps.missing
            notices.append(missing.dropping(n_rows, strategy, name_some(list(self.gaps))))
        notices += self.filled.notices(features.preprocessor.encoder)
        notices += [features.unmeasurable(self.n_unmeasurable)] if self.n_unmeasurable else []
        data.features = replace(features, notices=[*features.notices, *notices])
        data.preparation.n_gaps = self.gaps
